"""Rows as raw cells. The standard reader is no use here: it forgets how a cell was quoted."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

_MAX_ROW_CHARS = 16 << 20
_INSIDE_QUOTES = r'[^"]*(?:""[^"]*)*'
_UP_TO_CLOSING_QUOTE = re.compile(_INSIDE_QUOTES)
_OPENING_QUOTE = re.compile(' *"')
_QUOTED = re.compile(rf'( *")({_INSIDE_QUOTES})(" *)')


class Row(NamedTuple):
    cells: list[str]
    ending: str
    is_wrapped: bool = False  # In one pair of quotes, as a spreadsheet saves a row that it did not divide.

    def written(self, cells: list[str], delimiter: str) -> str:
        line = delimiter.join(cells)
        return ('"{}"'.format(line.replace('"', '""')) if self.is_wrapped else line) + self.ending


def unquoted(cell: str) -> tuple[str, str, str]:
    """The opening quote, what is inside, and the closing quote. A bare cell has no quotes."""
    found = _QUOTED.fullmatch(cell) if '"' in cell else None
    return (found[1], found[2], found[3]) if found else ("", cell, "")


def value_of(cell: str) -> str:
    opening, inside, _ = unquoted(cell)
    return (inside.replace('""', '"') if opening else inside).strip()


def rows_of(reader: IO[str], delimiter: str) -> Iterator[Row]:
    while line := _line(reader):
        if '"' in line:
            yield _row_with_quotes(line, reader, delimiter)
        else:
            body = line.rstrip("\r\n")
            yield Row(body.split(delimiter), line[len(body) :])


def unwrapped(row: Row, delimiter: str) -> Row:
    """The row that is inside this row's only cell, if there is one."""
    opening, inside, closing = unquoted(row.cells[0])
    if len(row.cells) > 1 or (opening, closing) != ('"', '"') or delimiter not in inside:
        return row
    with suppress(FileFailure):
        inner, *more = rows_of(io.StringIO(inside.replace('""', '"'), newline=""), delimiter)
        # A space follows the comma of a title or of `Vance, Oriel`.
        if not (more or inner.ending or any(cell.startswith(" ") for cell in inner.cells)):
            return Row(inner.cells, row.ending, is_wrapped=True)
    return row


def _line(reader: IO[str]) -> str:
    line = reader.readline(_MAX_ROW_CHARS)
    if len(line) == _MAX_ROW_CHARS:
        raise FileFailure(FAILURE_MALFORMED)
    return line


def _row_with_quotes(line: str, reader: IO[str], delimiter: str) -> Row:
    cells: list[str] = []
    start = 0
    while True:
        earlier, position = "", start
        if opening := _OPENING_QUOTE.match(line, start):
            position = _closing_quote(line, opening.end())
            if position == len(line):
                earlier, line, position = _quoted_lines(line[start:], reader)
                start = 0
        end = line.find(delimiter, position)
        if end < 0:
            body = line.rstrip("\r\n")
            return Row([*cells, earlier + body[start:]], line[len(body) :])
        cells.append(earlier + line[start:end])
        start = end + 1


def _closing_quote(line: str, start: int) -> int:
    found = _UP_TO_CLOSING_QUOTE.match(line, start)
    return found.end() if found else start


def _quoted_lines(first: str, reader: IO[str]) -> tuple[str, str, int]:
    """A cell's lines but the last, the line that closes it, and the closing quote's place."""
    lines = [first]
    length = 0
    while length < _MAX_ROW_CHARS and (line := _line(reader)):
        position = _closing_quote(line, 0)
        if position < len(line):
            return "".join(lines), line, position
        lines.append(line)
        length += len(line)
    if len(lines) > 1:
        raise FileFailure(FAILURE_MALFORMED)
    # The file was cut off in its last cell.
    return "", first, len(first)
