"""Files written into text as base64, hex or a data: URL. No detector can read those, so they are parts."""

import base64
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from scrubgate.parser.walk import Edit, Inner, Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE
from scrubgate.wire import Hint

# Shorter runs are keys, hashes and encoded words, which the rules and the decoded view read.
_MIN_BLOB_CHARS = 200
_MIN_LONE_BLOB_CHARS = 100
_EMPTY_DATA_URL = "data:,"

_B64 = "[A-Za-z0-9+/]"
_DATA_PREFIX = r"(?i:data:)(?P<type>[\w.+-]{1,40}/[\w.+-]{1,80})?(?P<parameters>(?:;[^;,\s\"']{1,200}){0,8}),"
_WHOLE_DATA_URL = re.compile(rf"\s*{_DATA_PREFIX}(?P<payload>.*)", re.DOTALL)
_BLOB = re.compile(
    rf"""
    (?<!{_B64})
    (?:
        {_DATA_PREFIX}(?<=(?i:;base64),)(?P<payload>(?:[A-Za-z0-9+/=%]++|\s++(?={_B64}{{40}}|{_B64}++[="')])|(?!))*+)
      | {_B64}{{60,}}+ (?:[\s>]++{_B64}{{60,}}+|(?!))*+
        (?:
            ={{1,2}}
          | (?:\r?\n[ \t>]*+|[ ]) (?:{_B64}{{4}})*+
            (?:{_B64}{{2}}==|{_B64}{{3}}=|(?<={_B64})(?=[ \t]*+(?:[\r\n]|\Z)))
        )?
    )
    """,
    re.VERBOSE,
)
_LONG_RUN = re.compile(rf"{_B64}{{60}}|;(?i:base64),")
_CHARSET = re.compile(r";charset=([\w-]+)", re.IGNORECASE)
_PLAIN_PARAMETERS = re.compile(r"(?:;(?:charset=)?(?:utf-?8|us-ascii))?", re.IGNORECASE)
_HEX = re.compile(r"(?:[0-9A-Fa-f]{2})++")


class Splice(NamedTuple):
    """A stretch of a text that is not shown to the detectors, and what to write in its place."""

    start: int
    end: int
    replacement: str


def lenient_base64(encoded: bytes) -> bytes:
    """Also reads missing padding, and padding in the middle, where `b64decode` would stop."""
    pieces = re.sub(rb"[^A-Za-z0-9+/=]", b"", encoded).split(b"=")
    return b"".join(base64.b64decode(piece[: len(piece) - (len(piece) % 4 == 1)] + b"==") for piece in pieces)


def clean_part(
    data: bytes, visitor: Visitor, *, name: str = "", media_type: str = "", charset: str = ""
) -> bytes | None:
    chunks = visitor.part([data], name=name, media_type=media_type, charset=charset)
    return None if chunks is None else b"".join(chunks)


def edits_around(text: str, splices: Iterable[Splice], hint: Hint, visitor: Visitor) -> list[Edit]:
    """The visitor's edits for the text between the splices, and the splices that change something."""
    edits: list[Edit] = []
    position = 0
    for start, end, replacement in (*splices, Splice(len(text), len(text), "")):
        if (between := text[position:start]).strip():
            found = visitor.edits(between, hint)
            edits += (Edit(position + low, position + high, new) for low, high, new in found)
        if replacement != text[start:end]:
            edits.append(Edit(start, end, replacement))
        position = end
    return edits


def edits_with_blobs(text: str, hint: Hint, visitor: Visitor) -> list[Edit]:
    if url := _WHOLE_DATA_URL.fullmatch(text):
        return edits_around(text, [_data_url(url, visitor)], hint, visitor)
    return edits_around(text, blob_splices(text, visitor, when_held=""), hint, visitor)


def blob_splices(text: str, visitor: Visitor, *, when_held: str) -> Iterator[Splice]:
    if not _LONG_RUN.search(text):
        return
    whole = len(text.strip())
    for found in _BLOB.finditer(text):
        if found["payload"] is not None:
            yield _data_url(found, visitor)
        elif _is_credential(text, *found.span()):
            continue
        elif len(found[0]) >= (_MIN_LONE_BLOB_CHARS if len(found[0]) == whole else _MIN_BLOB_CHARS):
            yield Splice(*found.span(), _bare_blob(found[0], visitor, when_held))


def _is_credential(text: str, start: int, end: int) -> bool:
    """A private key or a piece of a token, which the rules only know when they see all of it."""
    before = text[max(start - 160, 0) : start]
    return bool(re.search(r"PRIVATE KEY-----|\w[._-]\Z", before) or re.match(r"[._-]\w", text[end : end + 2]))


def _bare_blob(blob: str, visitor: Visitor, when_held: str) -> str:
    lines = re.split(r"[\s>]+", blob)
    packed = "".join(lines)
    is_hex = _HEX.fullmatch(packed)
    is_list_of_hashes = is_hex and len(lines) > 1 and len(lines[0]) in (64, 128)
    if is_list_of_hashes or len(set(packed)) == 1:
        return visitor.text(blob, Hint(ROLE_CODE))
    data = bytes.fromhex(packed) if is_hex else lenient_base64(packed.encode())
    clean = clean_part(data, visitor)
    if clean is None:
        return when_held
    if clean == data:
        return blob
    encoded = clean.hex() if is_hex else base64.b64encode(clean).decode()
    if len(lines) == 1:
        return encoded
    width = len(lines[0])
    line_break = blob[width : blob.index(lines[1], width)]
    return line_break.join(encoded[start : start + width] for start in range(0, len(encoded), width))


def _data_url(url: re.Match[str], visitor: Visitor) -> Splice:
    data = unquote_to_bytes(url["payload"])
    if url["parameters"].lower().endswith(";base64"):
        data = lenient_base64(data)
    if not data:
        return Splice(*url.span(), _EMPTY_DATA_URL)
    media_type = url["type"] or ""
    charset = _CHARSET.search(url["parameters"])
    part = visitor.hand_over(Inner([data], "", media_type.lower(), charset[1] if charset else ""))
    if part.chunks is None:
        return Splice(*url.span(), _EMPTY_DATA_URL)
    clean = b"".join(part.chunks)
    media_type = "image/png" if part.extension == "png" else media_type
    if clean == data and _PLAIN_PARAMETERS.fullmatch(url["parameters"]):
        return Splice(*url.span(), url[0])
    # Other parameters, such as a file's name, are left out.
    prefix = f"data:{media_type}{charset[0] if charset else ''};base64,"
    return Splice(*url.span(), prefix + base64.b64encode(clean).decode())
