"""Messages and mailboxes: every header, every part, and the text between the parts."""

import binascii
import email
import io
import re
from collections.abc import Iterator
from email.errors import InvalidHeaderDefect
from email.message import Message
from itertools import chain, pairwise
from typing import cast

from scrubgate.recheck.readers.mail_headers import STANDARD_NAME, decoded_words, read_header, unescaped
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import (
    MAX_WHOLE_CHARS,
    ReadInner,
    Source,
    lines_of,
    refuse_binary,
    whole,
)
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment

_FIELD = re.compile(r"([!-9;-~]+):")
_BASE64_LINES = re.compile(rb"(?:\s*+[A-Za-z0-9+/]++(?=[ \t]*+(?:[\r\n=]|\Z))|(?!))*+[\s=]*+")
_UUENCODED = re.compile(
    r"(?m)^(?P<quote>[> \t]*+)begin [0-7]{3,4} (?P<name>[^\r\n]++)"
    r"(?P<lines>(?:\r?\n(?P=quote)[!-`]++|(?!))++)\r?\n(?P=quote)end\b"
)
_UTF8_MARK = "\xef\xbb\xbf"
_OPAQUE_PREFIX = "x-"
_MAX_MIME_HEADER_CHARS = 1 << 16


class _Part(Message):
    def set_raw(self, name: str, value: str) -> None:
        # The email package takes quadratic time to split parameters.
        if len(value) > _MAX_MIME_HEADER_CHARS and name.lower().startswith("content-"):
            raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
        super().set_raw(name, value)

    def get_content_type(self) -> str:
        """Keeps the parser out of attached messages, which it would open before decoding them."""
        media_type = super().get_content_type()
        return _OPAQUE_PREFIX + media_type if media_type.startswith("message/") else media_type


def resembles(source: Source) -> bool:
    lines = source.head.lstrip("\r\n").splitlines()
    has_envelope = bool(lines) and lines[0].startswith("From ")
    names: list[str] = []
    for line in lines[has_envelope:]:
        if field := _FIELD.match(line):
            names.append(field[1].lower())
        elif not (names and line.startswith((" ", "\t"))):
            break
    if has_envelope or source.media_type == "message/rfc822" or source.extension in ("eml", "mbox", "mht"):
        return bool(names)
    standard = {name for name in names if STANDARD_NAME.fullmatch(name)}
    return len(standard) >= 2 and not standard.isdisjoint(("from", "received", "message-id", "mime-version"))


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    for record, data in enumerate(_messages(source), 1):
        yield from _read_part(email.message_from_bytes(data, _Part), source, read_inner, record)


def _messages(source: Source) -> Iterator[bytes]:
    # Latin-1 keeps each part's bytes as they are. A file saved in a wide encoding has no such parts.
    is_wide = len("aa".encode(source.encoding)) - len("a".encode(source.encoding)) > 1
    read_as, write_as = (source.encoding, "utf-8") if is_wide else ("latin-1", "latin-1")
    message = bytearray()
    with source.text(read_as) as text:
        for line, following in pairwise(chain(lines_of(text), [""])):
            if not message:
                line = line.removeprefix(_UTF8_MARK).lstrip("\r\n")
            elif message.startswith(b"From ") and line.startswith("From ") and _FIELD.match(following):
                yield bytes(message)
                message.clear()
            message += line.encode(write_as)
            if len(message) > MAX_WHOLE_CHARS:
                raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    yield bytes(message)


def _read_part(part: Message, mail: Source, read_inner: ReadInner, record: int) -> Iterator[Segment]:
    if any(isinstance(defect, InvalidHeaderDefect) for defect in part.defects):
        raise FileFailure(common_pb2.FAILURE_MALFORMED)  # The parser has dropped a line.
    yield from readings(unescaped(part.get_unixfrom() or "").removeprefix("From "), Hint(ROLE_FIELD), record)
    for name, value in part.raw_items():
        yield from read_header(name, value, record)
    for stray in (*(getattr(defect, "line", "") for defect in part.defects), part.preamble, part.epilogue):
        yield from readings(unescaped(stray or ""), Hint(ROLE_PROSE), record)
    if part.is_multipart():
        for child in cast(list[Message], part.get_payload()):
            yield from _read_part(child, mail, read_inner, record)
    else:
        for reading in _read_body(part, mail, read_inner):
            yield reading._replace(record=record)


def _read_body(part: Message, mail: Source, read_inner: ReadInner) -> Iterator[Segment]:
    content, footer = _content_and_footer(part)
    name = decoded_words(part.get_filename(""))
    media_type = part.get_content_type().removeprefix(_OPAQUE_PREFIX)
    body = mail.inner(io.BytesIO(content), name, media_type, part.get_content_charset(""))
    if media_type == "text/plain" and not name:
        refuse_binary(body)
        with body.text() as text:
            prose = whole(text)
        for block in _UUENCODED.finditer(prose):
            yield from read_inner(mail.inner(io.BytesIO(_uudecoded(block)), block["name"]))
        yield from readings(_UUENCODED.sub(r"\g<name>", prose), Hint(ROLE_PROSE))
    else:
        yield from read_inner(body)
    if footer:
        yield from read_inner(mail.inner(io.BytesIO(footer)))


def _uudecoded(block: re.Match[str]) -> bytes:
    lines = (line.removeprefix(block["quote"]) for line in block["lines"].splitlines()[1:])
    try:
        return b"".join(map(binascii.a2b_uu, lines))
    except binascii.Error:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None


def _content_and_footer(part: Message) -> tuple[bytes, bytes]:
    """A mailing list appends its footer after the base64, where a decoder would drop it."""
    encoding = str(part.get("content-transfer-encoding", "")).strip().lower()
    del part["content-transfer-encoding"]
    written = cast(bytes, part.get_payload(decode=True) or b"")
    if encoding == "quoted-printable":
        return binascii.a2b_qp(written), b""
    if encoding != "base64":
        if "uue" in encoding:
            raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        return written, b""
    end = cast(re.Match[bytes], _BASE64_LINES.match(written)).end()
    try:
        return binascii.a2b_base64(written[:end] + b"=="), written[end:]
    except binascii.Error:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
