"""Rows and columns with no declared header: delimited text, and sheets."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.table.layout import (
    HEAD_CHARS,
    Layout,
    laid_out,
    layout_of,
    starts_another_table,
)
from scrubgate.parser.formats.table.rows import value_of
from scrubgate.parser.normalizing.values import Rows, Table, Untyped, Value, column_names, named
from scrubgate.parser.walk import Source

_HEAD_ROWS, _SAMPLED_CHARS = 200, 200
_TAG = re.compile(r"[A-Z_]{2,20}_(?=[0-9a-f]{10})")
_MARKED_AS_TEXT = re.compile(r'="([^"]*+)"')


def delimited_rows(source: Source) -> Rows:
    reader = open_text(source).reader
    layout = _layout(head := reader.read(HEAD_CHARS))
    reader.seek(0)
    rows = (list(map(_delimited_value, row.cells)) for row, _ in laid_out(reader, layout))
    if not layout.has_header:  # Nothing is then sure to be a title.
        layout = layout._replace(first_row=int(head.lstrip('"').lower().startswith("sep=")))
    return _under_headers(rows, layout, Table(may_group_by_dots=layout.delimiter == ";"))


def _layout(head: str) -> Layout:
    """The `NAME` of a stand-in would pass for a column's name."""
    return layout_of(_TAG.sub("X0000", head))


def _delimited_value(cell: str) -> Value:
    text = value_of(cell)
    if text.startswith('="') and (marked := _MARKED_AS_TEXT.fullmatch(text)):
        return marked[1]
    return Untyped(text) if text else None


def sheet_rows(name: str, rows: Iterator[list[Value]]) -> Rows:
    """Laid out as the same rows would be in CSV."""
    head = list(islice(rows, _HEAD_ROWS))
    text = io.StringIO()
    csv.writer(text).writerows([_spelled(value)[:_SAMPLED_CHARS] for value in row] for row in head)
    layout = _layout(f"sep=,\n{text.getvalue()}")
    layout = layout._replace(first_row=layout.first_row - 1 if layout.has_header else 0)
    return _under_headers(chain(head, rows), layout, Table(name))


def _under_headers(rows: Iterable[list[Value]], layout: Layout, table: Table) -> Rows:
    header: list[Value] = []
    names: list[str] = []
    follows_a_gap = False
    for index, row in enumerate(islice(rows, layout.first_row, None)):
        while row and row[-1] is None:
            row.pop()
        if row and row != header:
            is_first = layout.has_header and not index
            if is_first or (follows_a_gap and starts_another_table(list(map(_spelled, row)))):
                header, names = row, column_names(map(_spelled, row))
                table = table._replace(number=table.number + 1)
            else:
                yield table, named(names, row)
        follows_a_gap = not row


def _spelled(value: Value) -> str:
    return "" if value is None else str(value).strip()
