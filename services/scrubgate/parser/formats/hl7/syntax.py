"""Delimiters, escapes, character sets, and the cutting of a file into segments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import IO

from scrubgate.field_text import field_text
from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.hl7.types import SEGMENTS
from scrubgate.parser.walk import Source
from scrubgate.text_files import TextFile
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

MAX_MESSAGE_CHARS = 256 << 20

_HEADER = re.compile(r"(?i)(?:MSH|FHS|BHS)([^\w\s])([^\w\s]{0,6}?)(?:amp;)?(?:\1|\Z)")
_NAME = re.compile(r"[A-Z][A-Z0-9]{2}|[a-z][a-z0-9]{2}")
_FRAMED = re.compile(r"[\x0b\x1c]|[^\x0b\x1c]+")  # MLLP's marks need no line of their own.
_LEAD = " \t\ufeff\0\x1a"
_CHARSET = re.compile(rb"MSH([^\w\s])(?:(?:(?!\1)[^\r\n]|(?!))*+\1){16}([\w /-]+)")
_CHARSETS = {"GB 18030-2000": "gb18030", "KS X 1001": "euc_kr", "BIG-5": "big5"}
_JAPANESE = "iso2022_jp_2"


class Syntax:
    def __init__(self, field_mark: str = "|", marks: str = "^~\\&", charset: str = "") -> None:
        # A delimiter that a header leaves out is a character that no text has.
        five = [*dict.fromkeys(marks.replace("˜", "~"))][:5]
        self.component, self.repeat, self._escape, self.subcomponent, cut = (
            *five,
            *"\ud800\ud801\ud802\ud803\ud804"[len(five) :],
        )
        self.field, self.charset = field_mark, charset
        delimiters = (field_mark, self.component, self.subcomponent, self.repeat, self._escape, cut)
        self._meanings = dict(zip("FSTREP", delimiters, strict=True))
        spellings = {**{mark: name for name, mark in self._meanings.items()}, "\n": ".br"}
        self._spellings = {
            ord(mark): f"{self._escape}{name}{self._escape}" if len(five) > 2 else " "
            for mark, name in spellings.items()
        } | {ord("\r"): ""}
        mark = re.escape(self._escape)
        self.escapes = re.compile(
            rf"(?:{mark}X(?:[0-9A-Fa-f]{{2}})++{mark}|(?!))++"
            rf"|{mark}(?:[FSTREHN{'P' * (len(five) > 4)}]|\.[A-Za-z]{{2}} ?[-+]?\d{{0,3}}"
            rf"|M2[0-9A-F]{{3,5}}){mark}"
        )

    def escape(self, text: str) -> str:
        return text.translate(self._spellings)

    def unescape(self, escape: str) -> str:
        name = escape[1:-1]
        if name[0] == "M":  # Bytes of another character set follow, which no detector could read.
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
        if name[0] == "X":
            return field_text(bytes.fromhex(name.replace(self._escape, "").replace("X", "")), self.charset)
        if name[0] == ".":
            return {"br": "\n", "sp": "\n", "ce": "\n", "sk": " "}.get(name[1:3].lower(), "")
        return self._meanings.get(name, "")

    def decoded(self, raw: str) -> str:
        return self.escapes.sub(lambda found: self.unescape(found[0]), raw) if self._escape in raw else raw


_syntax = lru_cache(16)(Syntax)


@dataclass(repr=False)
class Segment:
    """`fields[3]` is the third field, in a header too. Text outside any segment has no name."""

    name: str
    syntax: Syntax
    lead: str
    fields: list[str]
    tail: str = ""
    is_header: bool = False
    is_japanese: bool = False

    def __getitem__(self, number: int) -> str:
        return self.fields[number] if number < len(self.fields) else ""

    def written(self) -> str:
        text = self.syntax.field.join(self.fields[:1] + self.fields[1 + self.is_header :])
        return self.lead + (text.encode(_JAPANESE).decode() if self.is_japanese else text) + self.tail


def opened(source: Source) -> tuple[TextFile, str]:
    """The file in the character set that its first MSH-18 names, unless it is valid Unicode."""
    source.file.seek(0)
    found = _CHARSET.search(source.file.read(1 << 16))
    name = found[2].decode().strip().upper() if found else ""
    part = re.fullmatch(r"(?:ISO[ -]?)?8859[/-]([2-9]|15)", name)
    charset = f"iso8859_{part[1]}" if part else _CHARSETS.get(name, "")
    return open_text(replace(source, charset=charset or source.charset)), charset


def segments_of(reader: IO[str], charset: str) -> Iterator[Segment]:
    """A line that starts no segment continues the one before, as an ADD segment does."""
    syntax, name, is_header, is_japanese = _syntax(charset=charset), "", False, False
    lead, gap, size = "", "", 0
    pieces: list[str] = []

    def finished(tail: str) -> Segment:
        text = "".join(pieces)
        fields = (
            _header_fields(text, syntax.field) if is_header else text.split(syntax.field) if name else [text]
        )
        return Segment(name, syntax, lead, fields, tail, is_header, is_japanese)

    for line in _lines(reader):
        body = line.rstrip("\r\n\x0b\x1c\0\x1a")
        if not (text := body.lstrip(_LEAD)):
            gap += line
            continue
        if has_japanese := "\x1b$" in text:
            text = text.encode().decode(_JAPANESE)
        indent, header = body[: len(body) - len(body.lstrip(_LEAD))], _HEADER.match(text)
        starts = header or text in SEGMENTS or (text[3:4] == syntax.field and _NAME.fullmatch(text[:3]))
        may_continue = pieces and not re.search("[\x0b\x1c]", gap)
        if may_continue and name and not is_header and text.startswith(f"ADD{syntax.field}"):
            pieces.append(text[4:])
        elif may_continue and not starts and not (name and text.startswith(("#", "//"))):
            pieces += (gap, indent, text)
        else:
            tail, opening, rest = gap.partition("\x0b") if pieces else ("", "", gap)
            if pieces:
                yield finished(tail)
            syntax = _syntax(header[1], header[2], charset) if header else syntax
            name, is_header = text[:3].upper() if starts else "", header is not None
            lead, pieces, size, is_japanese = opening + rest + indent, [text], 0, False
        gap, size, is_japanese = line[len(body) :], size + len(line), is_japanese or has_japanese
        if size > MAX_MESSAGE_CHARS:
            raise FileFailure(FAILURE_LIMIT_SIZE)
    if pieces:
        yield finished(gap)


def _header_fields(text: str, mark: str) -> list[str]:
    name, *fields = text.split(mark)
    if len(fields) > 30 and f"PID{mark}" in text:  # A whole message that has lost its line ends.
        raise FileFailure(FAILURE_MALFORMED)
    return [name, mark, *fields]


def _lines(reader: IO[str]) -> Iterator[str]:
    while line := reader.readline(MAX_MESSAGE_CHARS + 1):
        if "\0" in line.strip("\0\r\n\x0b\x1c"):  # Raw bytes, which no detector could read.
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
        yield from _FRAMED.findall(line)
