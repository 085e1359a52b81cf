"""One XML part: paragraphs whole, cells under their headers, and every attribute."""

import base64
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NoReturn
from xml.parsers import expat

from scrubgate.recheck.readers.odf.attributes import VOCABULARY, attribute_readings, formula_readings, typed
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import MAX_WHOLE_CHARS, XML_DAMAGE, ReadInner, Source
from scrubgate.recheck.standins import has_stand_in
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment, chunks_of

_NAMESPACE = re.compile(
    r"urn:oasis:names:tc:opendocument:xmlns:([a-z3-]{2,20}):1\.[02]"
    r"|urn:(?:org:documentfoundation|openoffice):names:experimental:[a-z-]{4,20}:xmlns:([a-z]{4,7}):1\.0"
    r"|http://openoffice\.org/20\d\d/(office|calc|writer|table|chart|draw)"
    r"|http://www\.w3\.org/(?:1999/(xlink)|1998/Math/(MathML)|(XML)/1998/namespace|TR/(css3)-text/)"
    r"|http://purl\.org/(dc)/elements/1\.1/|http://schemas\.microsoft\.com/office/(excel)/formula"
)
_PLAIN_NAME = re.compile(r"[a-z][a-z\d]{0,19}(?:-[a-z\d]{1,20})*")
_PARAGRAPHS = ("text:p", "text:h")
_SPACES = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
_ASIDES = ("draw:", "dr3d:", "office:", "table:", "text:note", "text:ruby-text", "text:number")
_CELLS = ("table:table-cell", "table:covered-table-cell")
_LABELS = ("meta:name", "text:name", "text:column-name", "form:name")
_COLUMN_NAME = re.compile(r"(?!.*(?:@|\d{5}|\d[-/.:]\d))(?=.*[^\W\d]).{1,120}")
_SYNTAX = {
    "config:config-item": re.compile(r"true|false|-?\d{1,8}"),
    "meta:generator": re.compile(
        r"\w{0,10}Office(?:Dev|\.org)?/[\d.]{1,12}"
        r"(?:\$\w{1,16} \w+Office(?:\.org)?_project/\w+(?:\$Build-\d{1,5})?)?"
    ),
}
_MAX_NESTING = 1000
_PROSE = Hint(ROLE_PROSE)


def read_markup(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    reader = _Reader()
    try:
        for chunk in chunks_of(source.file):
            reader.parser.Parse(chunk)
            yield from reader.take()
            while reader.blobs:
                yield from read_inner(source.inner(io.BytesIO(reader.blobs.pop())))
        reader.parser.Parse(b"", True)
    except XML_DAMAGE:  # Or broken base64.
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    yield from reader.take()
    for blob in reader.blobs:
        yield from read_inner(source.inner(io.BytesIO(blob)))


@dataclass(slots=True)
class _Open:
    name: str
    hint: Hint
    text: list[str]
    is_inline: bool = False
    is_in_paragraph: bool = False


@dataclass
class _Table:
    name: str
    header: dict[int, Hint] = field(default_factory=dict)
    row: dict[int, str] = field(default_factory=dict)
    column: int = 0
    next_column: int = 0
    may_start: bool = True

    def end_row(self) -> None:
        names = self.row.values()
        is_header = self.may_start and all(_COLUMN_NAME.fullmatch(n) and not has_stand_in(n) for n in names)
        if is_header and not any(name.endswith(":") for name in names) and len(names) > bool(self.header):
            self.header = {column: labelled(ROLE_FIELD, name, name) for column, name in self.row.items()}
        # A title leaves the table still to start, and an empty row ends it.
        self.may_start = not names or (self.may_start and len(self.header) < 2)
        self.row, self.next_column = {}, 0


class _Reader:
    def __init__(self) -> None:
        self.blobs: list[bytes] = []
        self._found: list[Segment] = []
        self._open = [_Open("", _PROSE, [])]
        self._tables: list[_Table] = []
        self._characters = 0
        self._name = lru_cache(4096)(self._read_name)
        self._attribute = lru_cache(1 << 14)(self._read_attribute)
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text
        self.parser.StartNamespaceDeclHandler = self._declare
        self.parser.CommentHandler = _refuse
        self.parser.ProcessingInstructionHandler = _refuse
        self.parser.StartDoctypeDeclHandler = _refuse

    def take(self) -> list[Segment]:
        found, self._found = self._found, []
        return found

    def _declare(self, prefix: str | None, uri: str | None) -> None:
        _prefix_of(uri or "")
        self._read_name(prefix or "")

    def _read_name(self, qualified: str) -> str:
        uri, _, local = qualified.rpartition(" ")
        if not _PLAIN_NAME.fullmatch(local):
            self._found += readings(local, VOCABULARY)
        return f"{_prefix_of(uri)}:{local}" if uri else local

    def _read_attribute(self, owner: str, name: str, value: str, hint: Hint) -> None:
        for text, its_hint in attribute_readings(owner, name, value, hint):
            self._found += readings(text, its_hint)

    def _start(self, qualified: str, raw_attributes: dict[str, str]) -> None:
        if len(self._open) > _MAX_NESTING:
            raise FileFailure(common_pb2.FAILURE_LIMIT_DEPTH)
        name, parent = self._name(qualified), self._open[-1]
        attributes = {self._name(key): value for key, value in raw_attributes.items()}
        if any(key.endswith(":clip") and re.search("[1-9]", value) for key, value in attributes.items()):
            _refuse()  # A picture of which only a part is shown.
        hint = self._hint(name, attributes)
        for key, value in attributes.items():
            self._attribute(name, key, value, hint)
        if parent.is_in_paragraph and not name.startswith(_ASIDES):
            parent.text.append(_SPACES.get(name, ""))
            self._open.append(_Open(name, hint, parent.text, is_inline=True, is_in_paragraph=True))
        else:
            self._open.append(_Open(name, hint, [], is_in_paragraph=name in _PARAGRAPHS))

    def _hint(self, name: str, attributes: dict[str, str]) -> Hint:
        if name in _PARAGRAPHS:
            return self._open[-1].hint if self._open[-1].name in _CELLS else _PROSE
        if name in _CELLS and self._tables:
            table, repeats = self._tables[-1], attributes.get("table:number-columns-repeated", "1")
            table.column = table.next_column
            table.next_column += int(repeats) if repeats.isdecimal() and len(repeats) < 10 else 1
            if (left := next(reversed(table.row.values()), "")).endswith(":"):
                return labelled(ROLE_FIELD, left[:-1], left[:-1])
            return table.header.get(table.column) or Hint(
                ROLE_FIELD, path=f"{table.name[:99]}.#{table.column + 1}"
            )
        if name == "table:table":
            self._tables.append(_Table(attributes.get("table:name", "")))
        label = next((attributes[key] for key in _LABELS if key in attributes), "")
        return labelled(ROLE_FIELD, label, label) if label else _PROSE

    def _text(self, text: str) -> None:
        self._characters += len(text)
        if self._characters > MAX_WHOLE_CHARS:
            raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
        self._open[-1].text.append(text)

    def _end(self, _: str) -> None:
        element = self._open.pop()
        if element.name == "table:table":
            self._tables.pop()
        elif element.name == "table:table-row" and self._tables:
            self._tables[-1].end_row()
        if element.text and not element.is_inline:
            self._characters = 0
            self._read_text(element, "".join(element.text).strip())

    def _read_text(self, element: _Open, text: str) -> None:
        table = self._tables[-1] if self._tables else None
        if table and text and self._open[-1].name in _CELLS and element.is_in_paragraph:
            table.row.setdefault(table.column, text)
        if element.name == "office:binary-data":
            self.blobs.append(base64.b64decode("".join(text.split()), validate=True))
        elif element.name == "svg:desc" and table and table.name == "local-table":
            self._found += (each for reading in formula_readings(text) for each in readings(*reading))
        elif not (element.name in _SYNTAX and _SYNTAX[element.name].fullmatch(text)):
            self._found += readings(text if element.is_in_paragraph else typed(text), element.hint)


def _prefix_of(uri: str) -> str:
    if not (found := _NAMESPACE.fullmatch(uri)):
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    prefix = next(filter(None, found.groups()))
    return {"drawing": "draw", "svg-compatible": "svg"}.get(prefix, prefix)


def _refuse(*_: object) -> NoReturn:
    raise FileFailure(common_pb2.FAILURE_MALFORMED)
