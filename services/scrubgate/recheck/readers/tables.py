"""CSV and its relatives, with or without a header, and with any title above it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from scrubgate.recheck.readers.plain import labelled, readings, role_of, row_readings
from scrubgate.recheck.readers.source import OtherFormatError, Source, lines_of
from scrubgate.recheck.standins import has_stand_in
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint, Segment

_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
_MAX_CELL_CHARS = 16 << 20
_COLUMN_NAME = re.compile(r"(?!.*(?:@|\d{5}|\d[-/.:]\d))(?=.*[^\W\d]).{1,120}", re.DOTALL)


class _Layout(NamedTuple):
    regular_share: float
    width: int
    separator: str
    rows: list[list[str]]


def read(source: Source) -> Iterator[Segment]:
    csv.field_size_limit(_MAX_CELL_CHARS)
    layout = _layout_of(source)
    first_row = _first_full_row(layout)
    header = layout.rows[first_row] if _is_header(layout.rows[first_row]) else []
    hints = [
        labelled(ROLE_FIELD, name, name or f"#{place}")
        for place, name in enumerate(map(str.strip, header), 1)
    ]
    record = 0
    with source.text() as text:
        for number, row in enumerate(_filled_rows(lines_of(text), layout.separator)):
            if number < first_row or (header and row == header):
                hint = Hint(ROLE_PROSE if number < first_row else ROLE_KEY)
                for cell in row:
                    yield from readings(cell, hint)
                continue
            record += 1
            while len(hints) < len(row):
                hints.append(Hint(ROLE_FIELD, path=f"#{len(hints) + 1}"))
            yield from row_readings(list(map(str.strip, row)), hints, record)


def _layout_of(source: Source) -> _Layout:
    declared = source.extension in ("csv", "tsv", "tab", "psv") or source.media_type in (
        "text/csv",
        "text/tab-separated-values",
    )
    if not declared and (role_of(source) != ROLE_PROSE or source.extension in ("md", "markdown")):
        raise OtherFormatError
    layouts = (_layout_with(separator, source.head) for separator in _SEPARATORS)
    layout = max(layouts, key=lambda layout: (layout.width > 1, round(layout.regular_share, 1), layout.width))
    if not layout.rows or not (declared or _is_plainly_a_table(layout)):
        raise OtherFormatError
    return layout


def _layout_with(separator: str, head: str) -> _Layout:
    rows = list(islice(_filled_rows(io.StringIO(head, newline=""), separator), _SAMPLE_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
    return _Layout(count / max(len(rows), 1), width, separator, rows)


def _is_plainly_a_table(layout: _Layout) -> bool:
    """Sentences have commas too, but with a space after them, and indented text has tabs."""
    full_rows = [row for row in layout.rows if len(row) == layout.width]
    spaced = sum(not row[0] or row[1].startswith(" ") for row in full_rows if layout.width > 1)
    return len(full_rows) >= 3 and layout.regular_share >= 0.75 and spaced < len(full_rows) / 2


def _first_full_row(layout: _Layout) -> int:
    """A spreadsheet pads a title with empty cells."""
    needed = min(layout.width, max(2, layout.width // 2 + 1))
    full = (number for number, row in enumerate(layout.rows) if sum(map(bool, row)) >= needed)
    return next(full, 0)


def _is_header(row: list[str]) -> bool:
    names = [cell for cell in row if cell.strip()]
    return all(_COLUMN_NAME.fullmatch(name) and not has_stand_in(name) for name in names)


def _filled_rows(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    try:
        yield from (row for row in csv.reader(lines, delimiter=separator) if "".join(row).strip())
    except csv.Error:
        raise OtherFormatError from None
