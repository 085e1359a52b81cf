"""Tables typed or pasted into text: Markdown, a database client's output, and rows divided by tabs."""

import re
from collections.abc import Iterable, Iterator

from scrubgate.parser.formats.table.layout import starts_another_table
from scrubgate.parser.formats.text.cells import Cell, Part, label_of
from scrubgate.v1.common_pb2 import ROLE_FIELD
from scrubgate.wire import Hint

_MAX_ROW_CHARS = 1 << 16
_QUOTING = re.compile(r"(?: *+>|(?!))*+")
_RULER = re.compile(r"[\s>|+:]*+[-=][\s|+:=-]*+")
_DIVIDERS = {"|": re.compile(r"((?<!\\)\|)"), "\t": re.compile(r"(\t)")}
_COPY = re.compile(r"COPY [\w.\"]++ \(([^()]++)\) FROM stdin", re.IGNORECASE)
_EMPHASIS = " \t\r\n*`"


def with_tables(lines: Iterable[Part]) -> Iterator[Part]:
    """The same text, with the rows under a header cut into cells. The header itself stays text."""
    header: list[str] = []
    divider = previous = ""
    for line in lines:
        if not isinstance(line, str) or len(line) > _MAX_ROW_CHARS:
            header, previous = [], ""
            yield line
            continue
        if ("|" in previous or header) and _RULER.fullmatch(line):
            if not header and ("|" in line or "+" in line):
                header, divider = _values(previous, "|"), "|"
            yield line
        elif header and divider in line and (names := _names_over(line, header, divider)):
            yield from _row(line, names, divider)
        else:
            header, divider = _tabbed_header(line), "\t"
            yield line
        previous = line


def _tabbed_header(line: str) -> list[str]:
    if copy := _COPY.match(line):
        return [name.strip(' "') for name in copy[1].split(",")]
    names = _values(line, "\t") if "\t" in line else []
    # `Name:<tab>Oriel` is a form, which the rules read as it stands.
    is_header = starts_another_table(names) and not any(name.endswith(":") for name in names)
    return names if is_header else []


def _names_over(line: str, header: list[str], divider: str) -> list[str]:
    """Columns lined up by eye have runs of tabs, so there only the filled cells count."""
    if divider == "|":
        return header
    values = _values(line.rstrip(), divider)
    if all(header) and len(values) <= len(header):
        return header
    names = list(filter(None, header))
    if sum(map(bool, values)) != len(names):
        return header if len(values) == len(header) else []
    return [names.pop(0) if value else "" for value in values]


def _split(line: str, divider: str) -> tuple[str, list[str]]:
    """What opens the row, then cells and dividers in turn."""
    start = len(line) - len(_QUOTING.sub("", line, count=1))
    if divider == "|" and line[start:].lstrip().startswith("|"):
        start = line.index("|") + 1
    return line[:start], _DIVIDERS[divider].split(line[start:])


def _values(line: str, divider: str) -> list[str]:
    values = [cell.strip(_EMPHASIS) for cell in _split(line, divider)[1][::2]]
    return values[:-1] if divider == "|" and not values[-1] else values


def _row(line: str, header: list[str], divider: str) -> Iterator[Cell]:
    marks, pieces = _split(line, divider)
    left = ""
    for index, piece in enumerate(pieces):
        value = piece.strip(_EMPHASIS)
        if index % 2 or value == r"\N" or not value:
            marks += piece
            continue
        before, _, after = piece.partition(value)
        label = label_of(header, index // 2, left)
        yield Cell(marks + before)
        yield Cell(value, Hint(ROLE_FIELD, label, label or f"#{index // 2 + 1}"))
        marks, left = after, value
    yield Cell(marks)
