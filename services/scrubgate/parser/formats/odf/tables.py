"""Which column labels each cell. A table is laid out by the rules of a CSV file, so the two agree."""

import copy
import csv
import io
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice, pairwise
from typing import NamedTuple

from scrubgate.parser.formats.odf.flow import flow_of
from scrubgate.parser.formats.odf.tree import Element, count_of, get, name_of, q, unset
from scrubgate.parser.formats.table.layout import Layout, is_column_name, layout_of, starts_another_table
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint

CELLS = (q("table:table-cell"), q("table:covered-table-cell"))
_ROW_GROUPS = ("table:table-header-rows", "table:table-rows", "table:table-row-group")
_REPEATED = "table:number-columns-repeated"
_NUMBER, _DATE = q("office:value"), q("office:date-value")
_SAMPLE_ROWS, _MOST_COLUMNS = 200, 1024
_LONGEST_LABEL = 200


class _Cell(NamedTuple):
    column: int
    element: Element
    text: str


class Row(NamedTuple):
    element: Element
    number: int
    cells: list[_Cell]  # Those that hold something.
    hints: dict[Element, Hint]
    is_header: bool = False


def rows_of(parent: Element) -> Iterator[Element]:
    for child in parent:
        if name_of(child) == "table:table-row":
            yield child
        elif name_of(child) in _ROW_GROUPS:
            yield from rows_of(child)


def labelled_rows(table: Element) -> Iterator[Row]:
    """Each row is read before it is given out, so the caller may change it."""
    layout = _layout(table)
    header: list[str] = []
    name = get(table, "table:name")
    below = cache(partial(_below, name, header))
    index, follows_a_gap, next_number = 0, False, 1
    for row in rows_of(table):
        number, next_number = next_number, next_number + count_of(row, "table:number-rows-repeated")
        cells = _filled_cells(row, len(header))
        if not cells:
            follows_a_gap = True
            yield Row(row, number, cells, {})
            continue
        index += 1  # The layout's first row is the line that names the delimiter.
        texts = _texts(cells)
        is_first = index == layout.first_row and layout.has_header
        asked = _asked_for(cells)
        if not asked and (is_first or texts == header or (follows_a_gap and starts_another_table(texts))):
            header, below = texts, cache(partial(_below, name, texts))
            yield Row(
                row, number, cells, {cell.element: _heading(cell.text) for cell in cells}, is_header=True
            )
        else:
            is_a_form = index < layout.first_row or (layout.is_form and not header)
            hints = {
                cell.element: _beside(texts, cell.column) if is_a_form else below(cell.column)
                for cell in cells
            }
            yield Row(row, number, cells, hints | asked)
        follows_a_gap = False


def _heading(text: str) -> Hint:
    """A table that only lays out a page has whole paragraphs in its first row."""
    return Hint(ROLE_KEY if len(text) < _LONGEST_LABEL and "\n" not in text else ROLE_PROSE)


def _beside(texts: list[str], column: int) -> Hint:
    label = texts[column - 1] if 0 < column <= len(texts) else ""
    return Hint(ROLE_FIELD, label, label) if label else Hint(ROLE_PROSE)


def _asked_for(cells: list[_Cell]) -> dict[Element, Hint]:
    """On a form, `Phone:` labels the next cell that holds anything, wherever in the table it stands."""
    return {
        right.element: Hint(ROLE_FIELD, left.text[:-1], left.text[:-1])
        for left, right in pairwise(cells)
        if left.text.endswith(":") and not right.text.endswith(":") and is_column_name(left.text)
    }


def _below(table: str, header: list[str], column: int) -> Hint:
    label = header[column] if column < len(header) else ""
    return Hint(ROLE_FIELD, label, f"{table}.{label or f'#{column + 1}'}")


def _layout(table: Element) -> Layout:
    filled = filter(None, (_texts(_filled_cells(row, _SAMPLE_ROWS)) for row in rows_of(table)))
    rows = list(islice(filled, _SAMPLE_ROWS))
    # The empty columns of a margin would hide that two columns are a form.
    margin = min((next((at for at, text in enumerate(row) if text), 0) for row in rows), default=0)
    width = max(map(len, rows), default=0)
    head = io.StringIO(newline="")
    head.write("sep=,\r\n")
    csv.writer(head).writerows((row + [""] * (width - len(row)))[margin:] for row in rows)
    return layout_of(head.getvalue())


def _texts(cells: list[_Cell]) -> list[str]:
    texts = [""] * min(cells[-1].column + 1, _MOST_COLUMNS) if cells else []
    for column, _, text in cells:
        if column < _MOST_COLUMNS:
            texts[column] = text[:_LONGEST_LABEL]
    return texts


def _filled_cells(row: Element, labelled_columns: int) -> list[_Cell]:
    """Equal neighbours are stored once. Under different labels they are parted, as their kinds may differ."""
    cells = []
    column = 0
    cell = next(row.iterchildren(*CELLS), None)
    while cell is not None:
        repeats = count_of(cell, _REPEATED)
        if text := _text_of(cell):
            cells.append(_Cell(column, cell, text))
            if repeats > 1 and column < labelled_columns:
                cell.addnext(rest := copy.deepcopy(cell))
                rest.set(q(_REPEATED), str(repeats - 1))
                unset(cell, _REPEATED)
                repeats = 1
        column += repeats
        cell = next(cell.itersiblings(*CELLS), None)
    return cells


def value_of(cell: Element) -> str:
    """What it stores, whatever its format makes of that."""
    return cell.get(_NUMBER) or cell.get(_DATE) or _text_of(cell)


def _text_of(cell: Element) -> str:
    if len(cell) == 1 and not len(only := cell[0]) and only.text:
        return only.text.strip()
    shown = flow_of(cell).text.strip()
    return (
        shown
        or get(cell, "office:value")
        or get(cell, "office:date-value")
        or get(cell, "office:string-value")
        or get(cell, "office:boolean-value")
    )
