"""Content-Transfer-Encoding, in both directions."""

import base64
import binascii
import re
from typing import NamedTuple

from scrubgate.parser.formats.mail.fields import LINE_END, MAX_LINE, line_ending
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

BASE64 = "base64"
QUOTED_PRINTABLE = "quoted-printable"
UUENCODE = "x-uuencode"

_SPELLINGS = {
    **dict.fromkeys(("", "7bit", "7bits", "plain", "none", "usascii"), "7bit"),
    **dict.fromkeys(("8bit", "8bits", "utf8"), "8bit"),
    **dict.fromkeys(("xuuencode", "uuencode", "xuue", "uue"), UUENCODE),
    "binary": "binary",
    "base64": BASE64,
    "quotedprintable": QUOTED_PRINTABLE,
}
_BASE64_LINES = re.compile(rb"(?:[ \t]*+[A-Za-z0-9+/=]*+[ \t]*+(?:\r\n|\r|\n|\Z)|(?!))*+")
# binascii.a2b_qp skips from a bare CR to the next LF, and that text would go unread.
_QP_ESCAPE = re.compile(rb"=(?:([0-9A-Fa-f]{2})|[ \t]*+(?:\r\n|\r|\n|\Z))")
_LONG_LINE = re.compile(rb"(?<![^\r\n])[^\r\n]{%d}" % (MAX_LINE + 1))


class Body(NamedTuple):
    encoding: str
    raw: bytes


def encoding_named(value: str) -> str:
    spelling = re.sub(r"\([^()]*+\)|[^a-z0-9]", "", value.lower())
    if spelling not in _SPELLINGS:
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    return _SPELLINGS[spelling]


def decode(body: Body, *, is_text: bool) -> bytes:
    if body.encoding == QUOTED_PRINTABLE:
        return _QP_ESCAPE.sub(lambda found: binascii.a2b_hex(found[1] or b""), body.raw)
    if body.encoding == UUENCODE:
        return uudecode(body.raw.splitlines())
    if body.encoding != BASE64:
        return body.raw
    # Lists add their footers after the base64, and some senders label plain text with it.
    lines = _BASE64_LINES.match(body.raw)
    end = lines.end() if lines else 0
    if end == len(body.raw):
        return lenient_base64(body.raw)
    end = end if re.search(rb"\S{40}|=", body.raw[:end]) else 0
    if is_text:
        return lenient_base64(body.raw[:end]) + body.raw[end:]
    return lenient_base64(body.raw[:end] or body.raw)


def uudecode(lines: list[bytes]) -> bytes:
    return b"".join(
        # Encoders pad their lines, and mail programs trim the spaces at their ends.
        binascii.a2b_uu(line[: 1 + (((line[0] - 32) % 64) * 4 + 2) // 3])
        for line in lines
        if re.fullmatch(rb"[!-M][ -`]*", line)
    )


def reencode(body: Body, original: bytes, clean: bytes, eol: bytes, *, is_text: bool) -> Body:
    """`clean`, in the encoding that `body` had if that can carry it."""
    eol = line_ending(body.raw) if LINE_END.search(body.raw) else eol
    if body.encoding in (BASE64, UUENCODE):
        encoded = _base64(clean, body.raw, eol)
        # Anything but exact base64 could carry bytes that were not read.
        return body if b"".join(encoded.split()) == b"".join(body.raw.split()) else Body(BASE64, encoded)
    if clean == original:
        return body
    if body.encoding != QUOTED_PRINTABLE:
        is_carried = body.encoding != "7bit" or clean.isascii() or not original.isascii()
        if is_carried and b"\0" not in clean and not _LONG_LINE.search(clean):
            return Body(body.encoding, clean)
    if not is_text or b"\0" in clean:
        return Body(BASE64, _base64(clean, body.raw, eol))
    return Body(
        QUOTED_PRINTABLE, b"".join(_quoted_line(line, eol) for line in clean.splitlines(keepends=True))
    )


def _base64(data: bytes, raw: bytes, eol: bytes) -> bytes:
    return base64.encodebytes(data).rstrip().replace(b"\n", eol) + raw[len(raw.rstrip(b"\r\n")) :]


def _quoted_line(line: bytes, eol: bytes) -> bytes:
    text = line.rstrip(b"\r\n")
    return binascii.b2a_qp(text, istext=False).replace(b"\n", eol) + line[len(text) :]
