"""The first of two stages over a sheet: every value is cleaned under its label.

A formula, and a cell that copies others, can only be written once all sheets have been through it.
"""

import pickle
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, NamedTuple

from scrubgate.parser.formats.office.workbook.labels import HEAD_ROWS, HEADER, Labels, Table
from scrubgate.parser.formats.office.workbook.names import Names
from scrubgate.parser.formats.office.workbook.places import Area, Marks, area_of, column_letters
from scrubgate.parser.formats.office.workbook.rows import Calculation, Cell, Row
from scrubgate.parser.formats.office.workbook.strings import CleanStrings, string_xml
from scrubgate.parser.formats.office.workbook.values import (
    BOOLEAN,
    DATE,
    EMPTY,
    ERROR,
    ISO_DATE,
    NOTHING,
    TEXT,
    Value,
    Values,
    text_value,
)
from scrubgate.parser.walk import Visitor

_TYPES = {BOOLEAN: ' t="b"', ERROR: ' t="e"', ISO_DATE: ' t="d"'}
_PIECES_A_BLOCK = 16_384


class Waiting(NamedTuple):
    row: int
    cell: Cell
    clean: Value
    is_held: bool


class Book(NamedTuple):
    """What the sheets of one workbook share."""

    visitor: Visitor
    names: Names
    values: Values
    strings: CleanStrings | None  # None in a workbook with only inline strings.
    changed: Marks
    spool: IO[bytes]

    def cell_xml(self, column: int, row: int, style: str, value: Value) -> str:
        start, kind = f'<c r="{column_letters(column)}{row}"{style}', value.kind
        if kind == EMPTY:
            return f"{start}/>"
        if kind != TEXT:
            return f"{start}{type_of(value)}><v>{value.stored}</v></c>"
        if self.strings is None:
            return f'{start} t="inlineStr"><is>{string_xml(value)}</is></c>'
        return f'{start} t="s"><v>{self.strings.index(value)}</v></c>'


def type_of(value: Value) -> str:
    return _TYPES.get(value.kind, "")


class SheetCells:
    def __init__(
        self, book: Book, name: str, rows: Iterator[Row], tables: Sequence[Table], copies: Sequence[Area]
    ) -> None:
        """`copies` are where pivot tables show the values of other cells."""
        head = list(islice(rows, HEAD_ROWS))
        self.key = name.lower()
        self.labels = Labels(name, head, tables)
        self.date_columns: set[int] = set()
        self._book = book
        self._changed = book.changed.rows_by_column(self.key)
        self._copies = list(copies)
        self._table_heads = {
            (table.area.top, column): name
            for table in tables
            for column, name in zip(table.area.columns, table.columns, strict=False)
            if table.has_header
        }
        self._blocks: list[int] = []
        pieces: list[str | Waiting] = []
        for row in chain(head, rows):
            self._add_row(row, pieces)
            if len(pieces) > _PIECES_A_BLOCK:
                self._store(pieces)
        self._store(pieces)

    def blocks(self) -> Iterator[list[str | Waiting]]:
        for position in self._blocks:
            self._book.spool.seek(position)
            yield pickle.load(self._book.spool)

    def _store(self, pieces: list[str | Waiting]) -> None:
        self._blocks.append(self._book.spool.seek(0, 2))
        pickle.dump(pieces, self._book.spool)
        pieces.clear()

    def _add_row(self, row: Row, pieces: list[str | Waiting]) -> None:
        number, cell_xml = row.number, self._book.cell_xml
        clean, is_kept = self._clean_values(row)
        pieces.append(f'<row r="{number}"{row.looks}>')
        for cell in row.cells:
            column, style, value, calculation = cell
            value = clean.get(column, value) if is_kept else NOTHING
            if calculation:
                self._note_spill(calculation)
            if calculation or (self._copies and value.text and self._is_a_copy(column, number)):
                pieces.append(Waiting(number, cell, value, not is_kept))
            else:
                pieces.append(cell_xml(column, number, style, value))
        pieces.append("</row>")

    def _clean_values(self, row: Row) -> tuple[dict[int, Value], bool]:
        """The values that changed, by column. A held row is left empty, so that no reference moves."""
        number, values = row.number, self._book.values
        filled = [cell for cell in row.cells if cell.value.text]
        if len({cell.column for cell in row.cells}) != len(row.cells):
            raise ValueError
        if not filled:
            return {}, True
        hints = self.labels.of_row(number, filled)
        if HEADER in hints:
            is_kept = True
            clean = [
                self._header(cell, number) or values.cleaned(cell.value, own)
                for cell, own in zip(filled, hints, strict=True)
            ]
        else:
            with self._book.visitor.record() as is_kept:
                clean = [values.cleaned(cell.value, own) for cell, own in zip(filled, hints, strict=True)]
        changes = {}
        for cell, new in zip(filled, clean, strict=True):
            if cell.value.kind == DATE:
                self.date_columns.add(cell.column)
            if new is not cell.value:
                changes[cell.column] = new
                values.remember(cell.value, new)
            if new is not cell.value or not is_kept:
                self._changed[cell.column].add(number)
        return changes, is_kept

    def _header(self, cell: Cell, number: int) -> Value | None:
        """Excel repairs a table whose header cell is not its column's name."""
        if (name := self._table_heads.get((number, cell.column))) is None:
            return None
        new = self._book.names.column(name)
        return cell.value if cell.value.kind == TEXT and cell.value.stored == new else text_value(new)

    def _note_spill(self, calculation: Calculation) -> None:
        settings = calculation.settings
        if settings.get("t") == "array" and ":" in settings.get("ref", ""):
            self._copies.append(area_of(settings["ref"]))

    def _is_a_copy(self, column: int, row: int) -> bool:
        self._copies = [area for area in self._copies if area.bottom >= row]
        return any(area.top <= row and area.left <= column <= area.right for area in self._copies)
