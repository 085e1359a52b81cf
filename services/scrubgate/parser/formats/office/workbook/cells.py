"""The first of two stages over a sheet: every value is cleaned under its label.

A formula, and a cell that copies others, can only be written once all sheets have been through it.
"""

import pickle
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from typing import IO, NamedTuple

from scrubgate.parser.formats.office.workbook.formulas import CUTTING, JOINING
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
    NUMBER,
    TEXT,
    Hints,
    Value,
    Values,
    clock_of,
    text_value,
)
from scrubgate.parser.walk import VOCABULARY, Visitor

_TYPES = {BOOLEAN: ' t="b"', ERROR: ' t="e"', ISO_DATE: ' t="d"'}
# The models read a caption that somebody typed in the pivot table's own part, and it is then known.
_CAPTION = Hints(VOCABULARY, VOCABULARY)
_CUTS = re.compile(rf"&|\b(?:{'|'.join(sorted(CUTTING | JOINING))})\(").search
_PIECES_A_BLOCK = 16_384


class Waiting(NamedTuple):
    row: int
    cell: Cell
    clean: Value
    is_held: bool


class Pivot(NamedTuple):
    copies: list[Area]  # Where it shows the values of other cells.
    captions: list[Area]  # Where Excel writes words of its own among them, such as `Grand Total`.
    items: frozenset[str]
    by_date: list[Area]  # All of it, if it groups dates. Its old totals would tell how far they moved.

    def __repr__(self) -> str:
        return "Pivot()"

    def is_caption(self, row: int, cell: Cell) -> bool:
        is_there = any(area.has(cell.column, row) for area in self.captions)
        return is_there and cell.value.kind == TEXT and cell.value.text not in self.items


class Cut(NamedTuple):
    """The formulas that cut or join values, and their stored results."""

    cells: Marks
    results: set[str]

    def __repr__(self) -> str:
        return "Cut()"


class Book(NamedTuple):
    """What the sheets of one workbook share."""

    visitor: Visitor
    names: Names
    values: Values
    strings: CleanStrings | None  # None in a workbook with only inline strings.
    changed: Marks
    cut: Cut
    spool: IO[bytes]

    def cell_xml(self, column: int, row: int, style: str, value: Value) -> str:
        start, kind = f'<c r="{column_letters(column)}{row}"{style}', value.kind
        if kind == EMPTY:
            return f"{start.partition(' vm=')[0]}/>"
        if kind != TEXT:
            return f"{start}{_TYPES.get(kind, '')}><v>{value.stored}</v></c>"
        if self.strings is None:
            return f'{start} t="inlineStr"><is>{string_xml(value)}</is></c>'
        return f'{start} t="s"><v>{self.strings.index(value)}</v></c>'


def type_of(value: Value) -> str:
    return _TYPES.get(value.kind, "")


class SheetCells:
    def __init__(
        self, book: Book, name: str, rows: Iterator[Row], tables: Sequence[Table], pivots: Sequence[Pivot]
    ) -> None:
        head = list(islice(rows, HEAD_ROWS))
        self.key = name.lower()
        self.labels = Labels(name, head, tables)
        self.date_columns: set[int] = set()
        self._book = book
        self._changed = book.changed.rows_by_column(self.key)
        self._pivots = pivots
        self.pivots_by_date = [area for pivot in pivots for area in pivot.by_date]
        self._copies = [area for pivot in pivots for area in pivot.copies] + self.pivots_by_date
        self._shared_cuts: set[str] = set()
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
        """A held row is left empty, so that no reference moves."""
        number, looks, cells = row
        filled = [cell for cell in cells if cell.value.text]
        hints = self.labels.of_row(number, filled) if filled else []
        for pivot in self._pivots:
            hints = [
                _CAPTION if pivot.is_caption(number, cell) else own
                for cell, own in zip(filled, hints, strict=True)
            ]
        if HEADER in hints:
            changes, is_kept = self._header_changes(number, filled, hints), True
        else:
            with self._book.visitor.record() if filled else nullcontext(True) as is_kept:
                changes = self._changes(filled, hints)
        for cell in filled if changes or not is_kept else ():
            if (new := changes.get(cell.column)) or not is_kept:
                self._changed[cell.column].add(number)
            if new:
                self._book.values.remember(cell.value, new)
        if self._book.visitor.writes:
            pieces.append(f'<row r="{number}"{looks}>')
            self._add_cells(row, changes, is_kept, pieces)
            pieces.append("</row>")
        else:
            pieces += [Waiting(number, cell, cell.value, False) for cell in cells if cell.calculation]

    def _changes(self, filled: list[Cell], hints: list[Hints]) -> dict[int, Value]:
        """By column."""
        changes, edits_of, last = {}, self._book.visitor.edits, 0
        for (column, _, value, _), own in zip(filled, hints, strict=True):
            if column <= last and len({cell.column for cell in filled}) < len(filled):
                raise ValueError
            last, kind = column, value.kind
            edits = edits_of(value.text, own[kind in (NUMBER, BOOLEAN)])
            if kind == DATE:
                self.date_columns.add(column)
            if kind in (DATE, ISO_DATE):
                self._book.visitor.clock(clock_of(value))
            if edits and (new := self._book.values.edited(value, edits)) is not value:
                changes[column] = new
        return changes

    def _header_changes(self, number: int, filled: list[Cell], hints: list[Hints]) -> dict[int, Value]:
        heads = {cell.column: new for cell in filled if (new := self._header(cell, number))}
        others = [(cell, own) for cell, own in zip(filled, hints, strict=True) if cell.column not in heads]
        changes = self._changes([cell for cell, _ in others], [own for _, own in others])
        return changes | {
            cell.column: heads[cell.column]
            for cell in filled
            if heads.get(cell.column, cell.value) != cell.value
        }

    def _add_cells(
        self, row: Row, changes: dict[int, Value], is_kept: bool, pieces: list[str | Waiting]
    ) -> None:
        number, cell_xml = row.number, self._book.cell_xml
        for cell in row.cells:
            column, style, value, calculation = cell
            if not is_kept:
                value = NOTHING
            elif column in changes and value.text:
                value = changes[column]
            if calculation:
                self._note_spill(calculation)
                self._note_cut(cell, calculation, number)
            if calculation or (self._copies and value.text and self._is_a_copy(column, number)):
                pieces.append(Waiting(number, cell, value, not is_kept))
            else:
                pieces.append(cell_xml(column, number, style, value))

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

    def _note_cut(self, cell: Cell, calculation: Calculation, row: int) -> None:
        shared = calculation.settings.get("si")
        if cell.value.kind != DATE and (shared in self._shared_cuts or _CUTS(calculation.source)):
            self._shared_cuts.update(filter(None, [shared]))
            self._book.cut.cells.rows_by_column(self.key)[cell.column].add(row)
            self._book.cut.results.add(cell.value.text)

    def _is_a_copy(self, column: int, row: int) -> bool:
        self._copies = [area for area in self._copies if area.bottom >= row]
        return any(area.top <= row and area.left <= column <= area.right for area in self._copies)
