"""The label of each cell of a sheet: its column's header, or the cell on its left as on a form."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, cast

from scrubgate.parser.formats.office.workbook.places import Area
from scrubgate.parser.formats.office.workbook.rows import Cell, Row
from scrubgate.parser.formats.office.workbook.values import NUMBER, TEXT, Hints, hints_under
from scrubgate.parser.formats.table.layout import Layout, is_column_name, layout_of, starts_another_table
from scrubgate.parser.formats.text.cells import label_of
from scrubgate.parser.walk import VOCABULARY
from scrubgate.v1.common_pb2 import ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint

HEAD_ROWS = 200
HEADER = Hints(Hint(ROLE_KEY), VOCABULARY)

_TITLE = Hints(Hint(ROLE_PROSE), VOCABULARY)
_SAMPLED_COLUMNS = 256
_SAMPLED_CHARS = 200
_MAX_LABEL_CHARS = 60
_VALUE_COLUMNS = {"value", "values", "answer", "response", "details", "entry"}
_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?totals?:?|gesamt\w*|summe").fullmatch
_COLONS = (":", "：")


class Table(NamedTuple):
    """A range that the workbook itself declares to be a table."""

    area: Area
    has_header: bool
    has_totals: bool
    columns: Sequence[str]


class Labels:
    def __init__(self, sheet: str, head: Sequence[Row], tables: Sequence[Table]) -> None:
        self._sheet = sheet
        self._tables = sorted(tables, reverse=True, key=lambda table: table.area.top)
        (_, self._first_row, self._has_header, self._is_form), self._is_turned = _layout(head)
        self._header: list[str] = []
        self._named: dict[int, Hints] = {}
        self._telling: dict[int, Hints] = {}  # Without headers such as `Value`.
        self._declared_until: dict[int, int] = {}
        self._total_rows: dict[int, range] = {}
        self._last_row = self._last_wide_row = 0
        self._is_past_a_gap = False

    def of_column(self, column: int) -> Hints:
        return self._named.get(column) or hints_under("", f"{self._sheet}.#{column}")

    def of_row(self, number: int, cells: Sequence[Cell]) -> list[Hints]:
        """`cells` are those that hold something. Rows must come in order."""
        heads = self._enter_tables(number)
        if self._is_header(number, cells):
            free = [cell for cell in cells if self._declared_until.get(cell.column, 0) < number]
            self._start_header(number, cells, free)
            heads = [*heads, *(cell.column for cell in free)]
        elif number > self._last_row + 1:
            self._is_past_a_gap = True
        self._last_row = number
        if len(cells) > 1:
            self._last_wide_row = number
        if len(cells) == 2 and not heads and self._is_a_footnote(cells):
            return [_TITLE, self._under(cells[0].value.text)]
        hints = [self._telling.get(cell.column) for cell in cells]
        is_plain = not (heads or None in hints or number in self._total_rows or _TOTAL(cells[0].value.text))
        if is_plain and not any([cell.value.text[-1] in _COLONS for cell in cells]):  # noqa: C419
            return cast(list[Hints], hints)
        return self._one_by_one(number, cells, heads)

    def _one_by_one(self, number: int, cells: Sequence[Cell], heads: list[int]) -> list[Hints]:
        hints, left = [], ""
        for index, cell in enumerate(cells):
            own = self._telling.get(cell.column)
            if cell.column in heads:
                own = HEADER
            elif cell.column in self._total_rows.get(number, ()) or (not index and _TOTAL(cell.value.text)):
                own = _TITLE  # `Total` is no name, and a count of phone numbers is not one of them.
            elif own is None or left.endswith(_COLONS):
                own = self._loose(number, cells, index)
            hints.append(own)
            left = cell.value.text
        return hints

    def _enter_tables(self, number: int) -> list[int]:
        heads: list[int] = []
        while self._tables and self._tables[-1].area.top <= number:
            area, has_header, has_totals, names = self._tables.pop()
            self._total_rows |= {area.bottom: area.columns} if has_totals else {}
            for column, name in zip(area.columns, names, strict=False):
                self._name(column, name)
                self._declared_until[column] = area.bottom
            heads += area.columns if has_header and area.top == number else ()
        return heads

    def _is_header(self, number: int, cells: Sequence[Cell]) -> bool:
        if number == self._first_row:
            is_likely = self._has_header
        elif number > self._last_wide_row + 1:
            is_likely = starts_another_table([cell.value.text for cell in cells])
        else:
            is_likely = len(cells) > 1 and self._header[:1] == [cells[0].value.text]
            is_likely = is_likely and self._header == [cell.value.text for cell in cells]
        return is_likely and not _is_a_form(cells)

    def _is_a_footnote(self, cells: Sequence[Cell]) -> bool:
        """Such as `Routing number` and its value, below an invoice's table."""
        is_apart = self._is_past_a_gap and len(self._header) > 2 and not _is_amount(cells, 1)
        return is_apart and bool(label_of([], 0, cells[0].value.text))

    def _start_header(self, number: int, cells: Sequence[Cell], free: Sequence[Cell]) -> None:
        """A column that the new header leaves blank keeps its name only if it lies to one side."""
        self._header, self._is_past_a_gap = [cell.value.text for cell in cells], False
        for column in [column for column in self._named if cells[0].column < column < cells[-1].column]:
            if self._declared_until.get(column, 0) < number:
                del self._named[column]
                self._telling.pop(column, None)
        for cell in free:
            self._name(cell.column, cell.value.text)

    def _name(self, column: int, name: str) -> None:
        self._named[column] = self._telling[column] = self._under(name)
        if name.lower() in _VALUE_COLUMNS:
            del self._telling[column]

    def _loose(self, number: int, cells: Sequence[Cell], index: int) -> Hints:
        """A cell that no header speaks for."""
        column, value = cells[index].column, cells[index].value
        is_title = number < self._first_row or (self._is_form and not self._header)
        left = cells[index - 1].value if index else None
        if (
            left
            and self._is_turned
            and is_title
            and number >= self._first_row
            and not left.text.endswith(_COLONS)
        ):
            return self._under(cells[0].value.text)
        if left and left.kind == TEXT and not value.text.endswith(_COLONS) and not _is_amount(cells, index):
            is_asked = left.text.endswith(_COLONS) or column in self._named or is_column_name(left.text)
            if is_title or (is_asked and len(left.text) <= _MAX_LABEL_CHARS):
                return self._beside(left.text, column)
        return _TITLE if is_title and column not in self._named else self.of_column(column)

    def _beside(self, label: str, column: int) -> Hints:
        # Under a telling header, a stray colon on the left changes nothing.
        above = self._telling.get(column)
        if above and is_column_name(above.text.label) and not is_column_name(label):
            return above
        return self._under(label)

    def _under(self, label: str) -> Hints:
        return hints_under(label.rstrip(":： "), f"{self._sheet}.{label.rstrip(':： ')}")


def _is_a_form(cells: Sequence[Cell]) -> bool:
    """A label with a colon has its value, or room for one, on its right."""
    return any(
        left.value.text.endswith(_COLONS)
        and (right.column > left.column + 1 or not right.value.text.endswith(_COLONS))
        for left, right in pairwise(cells)
    )


def _is_amount(cells: Sequence[Cell], index: int) -> bool:
    """In a budget, `Phone` stands beside sums of money."""
    value = cells[index].value
    is_in_a_series = index + 1 < len(cells) and cells[index + 1].value.kind == NUMBER
    is_in_a_series = is_in_a_series and not cells[index - 1].value.text.endswith(_COLONS)
    return value.kind == NUMBER and len(value.text) < 9 and (is_in_a_series or "." in value.text[-3:])


def _layout(head: Sequence[Row]) -> tuple[Layout, bool]:
    """Judged as the same rows would be in CSV, and with whether each record runs down a column."""
    rows = {
        row.number: texts
        for row in head
        if (texts := {cell.column: cell.value.text[:_SAMPLED_CHARS] for cell in row.cells if cell.value.text})
    }
    columns = sorted({column for texts in rows.values() for column in texts})[:_SAMPLED_COLUMNS]
    layout = _as_csv(rows, columns)
    later = [cell.value for row in head for cell in row.cells if cell.value.text and cell.column > columns[0]]
    if len(columns) < 3 or 2 * sum(value.kind == NUMBER for value in later) >= len(later):
        return layout, False
    narrow = _as_csv(rows, columns[:2])
    top = list(rows.get(narrow.first_row, {}).values())
    is_turned = narrow.is_form and len(top) > 2 and not any(map(is_column_name, top[1:]))
    return (narrow, True) if is_turned else (layout, False)


def _as_csv(rows: dict[int, dict[int, str]], columns: list[int]) -> Layout:
    """Its first row goes by the sheet's numbers."""
    text = io.StringIO()
    csv.writer(text).writerows([texts.get(column, "") for column in columns] for texts in rows.values())
    layout = layout_of(f"sep=,\n{text.getvalue()}")
    return layout._replace(first_row=[*rows, 0][layout.first_row - 1])
