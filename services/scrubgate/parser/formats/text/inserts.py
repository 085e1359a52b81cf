"""`INSERT` statements that are quoted in a text or a log, with their values under their columns' names."""

import re
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from itertools import groupby

from scrubgate.parser.formats.data.sql.tables import name_at, names_in, table_of
from scrubgate.parser.formats.data.sql.tokens import (
    Dialect,
    Token,
    items_in,
    respelled,
    string_value,
    tokens_of,
)
from scrubgate.parser.formats.text.cells import Cell, ColumnHints, EditsOf, Part
from scrubgate.parser.walk import edited
from scrubgate.v1.common_pb2 import ROLE_NUMBER
from scrubgate.wire import Hint

_MAX_ROW_CHARS = 1 << 16
_MAX_TABLES = 4096
_NAME = r"[\w.`\"\[\]$]{1,256}+"
_HEAD = re.compile(
    rf"(?i)\b(?:(?:INSERT|REPLACE)(?: [A-Z]{{2,8}}){{0,2}} INTO|INSERT(?= \[))\s++"
    rf"(?P<target>{_NAME}\s*+(?:\([^()']{{1,8192}}+\)\s*+)?)VALUES?\b"
    rf"|\bCREATE TABLE (?:IF NOT EXISTS )?{_NAME}"
)
_IN_EVERY_HEAD = (" into", "insert [", "create table")  # One of them is.


def _row_pattern(string: str) -> re.Pattern[str]:
    bracket = "(?!)"
    for _ in range(3):
        bracket = rf"\((?:[^'()]++|{string}|{bracket}|(?!))*+\)"
    return re.compile(rf"(?s)\s*+,?\s*+({bracket})")


_ROWS = {
    Dialect.MYSQL: _row_pattern(r"'(?:[^'\\]++|\\.)*+'"),
    Dialect.OTHER: _row_pattern(r"'[^']*+'"),
}


def opens_with_statements(head: str) -> bool:
    """Their rows have commas enough to pass for CSV."""
    return any(map(_HEAD.match, head.splitlines()[:20]))


def with_inserts(parts: Iterable[Part]) -> Iterator[Part]:
    """The same text, cut anywhere, with each inserted string and whole number as a cell."""
    statements = _Statements()
    for is_text, run in groupby(parts, key=lambda part: isinstance(part, str)):
        if is_text:
            yield from filter(None, statements.parts(map(str, run)))
        else:
            yield from run


class _Statements:
    def __init__(self) -> None:
        self._tables: dict[str, list[str]] = {}
        self._hints: ColumnHints | None = None  # While rows are being read.
        self._dialect = Dialect.OTHER

    def parts(self, pieces: Iterable[str]) -> Iterator[Part]:
        waiting: list[str] = []
        length = 0
        for piece in pieces:
            waiting.append(piece)
            length += len(piece)
            if length > 4 * _MAX_ROW_CHARS:
                rest = yield from self._cut("".join(waiting), length - 2 * _MAX_ROW_CHARS)
                waiting, length = [rest], len(rest)
        yield from self._cut("".join(waiting), length)
        self._hints = None

    def _cut(self, text: str, stop: int) -> Generator[Part, None, str]:
        """Returns the text that is left after whatever starts before `stop`."""
        at, may_have_a_head = 0, not text.isascii() or any(map(text.lower().__contains__, _IN_EVERY_HEAD))
        while at < stop:
            if self._hints and (row := self._row_at(text, at)):
                yield text[at : row.start(1)]
                yield from _cells(tokens_of(row[1], self._dialect), self._hints, self._dialect)
                at = row.end()
            else:
                head = _HEAD.search(text, at) if may_have_a_head else None
                head = head if head and head.start() < stop else None
                self._hints, end = (self._columns_after(head), head.end()) if head else (None, stop)
                yield text[at:end]
                at = end
        return text[at:]

    def _row_at(self, text: str, at: int) -> re.Match[str] | None:
        return _ROWS[self._dialect].match(text, at, at + _MAX_ROW_CHARS)

    def _columns_after(self, head: re.Match[str]) -> ColumnHints | None:
        self._dialect = Dialect.MYSQL if "`" in head[0] else Dialect.OTHER
        if head["target"]:
            tokens = tokens_of(head["target"], self._dialect)
            name, after = name_at(tokens, 0)
            columns = names_in(tokens, after) or self._tables.get(name.lower())
            return ColumnHints(name, columns) if columns else None
        body = len(self._tables) < _MAX_TABLES and self._row_at(head.string, head.end())
        if body and (table := table_of(tokens_of(head[0] + body[0], self._dialect))):
            self._tables[table.name.lower()] = [each.name for each in table.columns]
        return None


def _cells(row: list[Token], hints: ColumnHints, dialect: Dialect) -> Iterator[Part]:
    """Decimals stay in the running text, where the gates too take a pair of them for a place."""
    columns = {at: column for column, item in enumerate(items_in(row, 0)) for at in item}
    left = ""
    for at, token in enumerate(row):
        yield token.gap
        if at not in columns or not (token.kind == "string" or token.text.isdecimal()):
            yield token.text
            continue
        hint = hints.of(columns[at], left)
        if token.kind == "string":
            left = string_value(token.text, dialect)
            yield Cell(token.text, hint, partial(_string, dialect=dialect))
        else:
            left = ""
            yield Cell(token.text, Hint(ROLE_NUMBER, hint.label, hint.path), _number)


def _string(raw: str, edits_of: EditsOf, dialect: Dialect) -> str:
    value = string_value(raw, dialect)
    edits = edits_of(value)
    return respelled(raw, edited(value, edits), dialect) if edits else raw


def _number(raw: str, edits_of: EditsOf) -> str:
    clean = edited(raw, edits_of(raw))
    return clean if clean.isdecimal() or clean == "null" else respelled("''", clean, Dialect.OTHER)
