"""Header fields as bytes: splitting, decoding and writing. The stdlib's parser does not keep the bytes."""

import binascii
import re
from collections.abc import Iterator
from email.charset import Charset
from itertools import groupby, repeat
from typing import NamedTuple

from scrubgate.parser.formats.mail.charsets import header_text
from scrubgate.parser.formats.markup.blobs import lenient_base64

MAX_LINE = 998
_FOLD_AT = 78
_MAX_WORD = 700
_ENCODED_WORD_CHARS = 64

LINE_END = re.compile(rb"\r\n|\r|\n")
FIELD_START = re.compile(rb"([!-9;-~]{1,200})[ \t]*:")
COMMON_FIELD = re.compile(
    rb"(?:from|to|b?cc|subject|date|message-id|received|return-path|delivered-to|reply-to|sender|references"
    rb"|in-reply-to|mime-version|(?:x|content|list|arc|dkim)-[!-9;-~]{1,200})[ \t]*:",
    re.IGNORECASE,
)
_LINE = re.compile(rb"[^\r\n]++(?:\r\n|\r|\n)?")
ENCODED_WORD = r"=\?([^?\s]{1,60})\?([bBqQ])\?([^?]*+)\?="
_ENCODED_RUN = re.compile(rf"{ENCODED_WORD}(?:\s*+{ENCODED_WORD}|(?!))*+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
_NEEDS_ENCODING = re.compile(rf"[^\t -~]|=\?|(?<!\S)\S{{{_MAX_WORD}}}|(?<!\s)\s{{{_FOLD_AT}}}")


class Field(NamedTuple):
    name: str
    raw: bytes  # With the name and the line ending.

    def __repr__(self) -> str:
        return "Field()"

    @property
    def key(self) -> str:
        return self.name.lower()

    def value(self, charset: str = "") -> str:
        """Unfolded, with its encoded words still encoded."""
        data = LINE_END.sub(b"", self.raw.partition(b":")[2]).strip()
        if data.isascii():
            return header_text(data, "iso2022_jp") if b"\x1b$" in data else data.decode()
        try:
            return data.decode()
        except UnicodeDecodeError:
            return header_text(data, charset or "cp1252")


def line_ending(data: bytes) -> bytes:
    found = LINE_END.search(data)
    return found[0] if found else b"\n"


def split_head(data: bytes, eol: bytes) -> tuple[list[Field], bytes, bytes]:
    """The fields, the empty line and the body. A missing indent or empty line is supplied."""
    lines: list[bytes] = []
    position = 0
    while line := _LINE.match(data, position):
        lines.append(line[0])
        position = line.end()
    count = _head_length(lines)
    if count < len(lines):
        gap, body = eol, data[sum(map(len, lines[:count])) :]
    else:
        found = LINE_END.match(data, position)
        gap, body = (found[0], data[found.end() :]) if found else (b"", b"")
    groups: list[tuple[str, list[bytes]]] = []
    for text in lines[:count]:
        ended = text if text.endswith((b"\r", b"\n")) else text + eol
        if start := FIELD_START.match(text):
            groups.append((start[1].decode(), [start[1] + b":" + ended[start.end() :]]))
        else:
            groups[-1][1].append(ended if text[:1] in b" \t" else b" " + ended)
    return [Field(name, b"".join(group)) for name, group in groups], gap, body


def _head_length(lines: list[bytes]) -> int:
    if not lines or not FIELD_START.match(lines[0]):
        return 0
    last_sure = max((index for index, line in enumerate(lines) if COMMON_FIELD.match(line)), default=0)
    later = range(last_sure + 1, len(lines))
    strays = (
        index for index in later if lines[index][:1] not in b" \t" and not FIELD_START.match(lines[index])
    )
    return next(strays, len(lines))


def decode_words(text: str) -> str:
    return _ENCODED_RUN.sub(lambda run: "".join(_decoded_run(run[0])), text)


def _decoded_run(run: str) -> Iterator[str]:
    # A character's bytes may be split between neighbouring words.
    for charset, words in groupby(re.findall(ENCODED_WORD, run), key=lambda word: word[0].lower()):
        data = b"".join(
            lenient_base64(text.encode()) if scheme in "bB" else binascii.a2b_qp(text.encode(), header=True)
            for _, scheme, text in words
        )
        yield header_text(data, charset.partition("*")[0])


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def unstructured(text: str) -> str:
    text = one_line(text)
    return _encoded_words(text) if _NEEDS_ENCODING.search(text) else text


def phrase(text: str) -> str:
    """A display name, which is always quoted because a stand-in has brackets."""
    text = one_line(text)
    quoted = '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
    return _encoded_words(text) if _NEEDS_ENCODING.search(quoted) else quoted


def _encoded_words(text: str) -> str:
    return " ".join(filter(None, Charset("utf-8").header_encode_lines(text, repeat(_ENCODED_WORD_CHARS))))


def written(name: str, value: str, eol: bytes) -> Field:
    """A new field, folded at the value's own spaces."""
    lines = [f"{name}:"]
    for index, word in enumerate(re.findall(r"[ \t]++[^ \t]++", f" {one_line(value).strip()}")):
        if index and len(lines[-1]) + len(word) > _FOLD_AT:
            lines.append("")
        lines[-1] += word
    return Field(name, eol.join(line.encode() for line in lines) + eol)
