"""The table that a dump's rows go into, and what its constraints ask of them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from scrubgate.parser.formats.data.keys import Value, variant
from scrubgate.parser.formats.data.sql.catalog import Catalog
from scrubgate.parser.formats.data.sql.widening import Room, family_of
from scrubgate.parser.formats.text.cells import ColumnHints

# The tables behind SQLite's full-text indexes and statistics, which hold pieces of words and rows.
_INDEX_TABLE = re.compile(
    r"sqlite_stat4 .*|.+_(?:data id block|idx segid term pgno|segments blockid block|segdir level idx .*)"
)


class Cell(NamedTuple):
    column: int
    raw: str
    kind: str  # A token's, or empty in COPY.
    old: str | bytes
    new: Value

    def __repr__(self) -> str:
        return "Cell()"


Piece = str | Cell


class Target:
    """A table, as one statement lists its columns."""

    def __init__(self, name: str, columns: Sequence[str], catalog: Catalog) -> None:
        table = catalog.table(name)
        self.name, self.names = name, columns
        self._columns = folded = [column.lower() for column in columns]
        declared = {each.name.lower(): each for each in table.columns}
        known = {index: declared[each] for index, each in enumerate(folded) if each in declared}
        self.hints = ColumnHints(name, columns)
        self.is_an_index = bool(_INDEX_TABLE.fullmatch(" ".join([name, *folded])))
        self.types = defaultdict(str, {index: each.type for index, each in known.items()})
        self.families = defaultdict(str, {index: family_of(each) for index, each in self.types.items()})
        self._required = {index for index, each in known.items() if each.is_required}
        self._required.update(self._places(table.primary_key))
        joins = (catalog.join(name, column) for column in folded)
        self._joins = {index: join for index, join in enumerate(joins) if join}
        self._rooms = defaultdict(Room, enumerate(catalog.room(name, column) for column in folded))
        uniques = sorted({tuple(self._places(unique)) for unique in table.uniques} - {()})
        self._uniques: dict[tuple[int, ...], dict[int, int]] = {unique: {} for unique in uniques}
        self._keys = [(self._places(keys), lost) for keys, lost in catalog.keys_of(name)]
        self._references = [(self._places(own), lost) for own, lost in catalog.references_of(name)]
        self._variants = count(2)

    def _places(self, columns: Sequence[str]) -> list[int]:
        return [self._columns.index(column) for column in columns if column in self._columns]

    def nothing(self, column: int) -> Value:
        """What takes a dropped number's place."""
        return "0" if column in self._required else None

    def note(self, cell: Cell) -> None:
        if join := self._joins.get(cell.column):
            join.note(cell.old, cell.new)
        self._rooms[cell.column].is_changed |= cell.new != cell.old

    def lose(self, row: list[Piece]) -> bool:
        """Notes that the row is gone, and tells whether that is news to a table that refers to it."""
        values = self._compared(row)
        before = sum(len(lost) for _, lost in self._keys)
        for columns, lost in self._keys:
            if columns and None not in (key := tuple(map(values.get, columns))):
                lost.add(key)
        return sum(len(lost) for _, lost in self._keys) > before

    def is_an_orphan(self, row: list[Piece]) -> bool:
        """Whether it must refer to a row that is gone."""
        return not self._required.isdisjoint(self._dangling(row))

    def _dangling(self, row: list[Piece]) -> set[int]:
        at_risk = [(columns, lost) for columns, lost in self._references if lost]
        values = self._compared(row) if at_risk else {}
        return {
            each for columns, lost in at_risk if tuple(map(values.get, columns)) in lost for each in columns
        }

    def _compared(self, row: list[Piece]) -> dict[int, Value]:
        cells = (each for each in row if isinstance(each, Cell) and each.column in self._joins)
        return {cell.column: self._joins[cell.column].compared(cell.old) for cell in cells}

    def settled(self, row: list[Piece]) -> list[Piece]:
        """With each key as its join has it, and no stand-in twice where values must be unique."""
        dangling = self._dangling(row)
        cells = [each for each in row if isinstance(each, Cell)]
        for place, cell in enumerate(cells):
            if join := self._joins.get(cell.column):
                cells[place] = cell._replace(new=None if cell.column in dangling else join.clean(cell.old))
        for columns, seen in self._uniques.items():
            self._keep_unique(cells, columns, seen)
        for cell in cells:
            self._rooms[cell.column].note(cell.old, cell.new, self.families[cell.column])
        in_order = iter(cells)
        return [each if isinstance(each, str) else next(in_order) for each in row]

    def _keep_unique(self, cells: list[Cell], columns: tuple[int, ...], seen: dict[int, int]) -> None:
        free = [index for index in columns if self._rooms[index].is_changed and index not in self._joins]
        if not free:
            return
        places = {cell.column: place for place, cell in enumerate(cells) if cell.column in columns}
        if len(places) < len(set(columns)):  # One is NULL.
            return
        new = hash(tuple(str(cells[place].new).lower() for place in places.values()))
        old = hash(tuple(cells[place].old for place in places.values()))
        # Rows that were alike stay so: the index is partial, or the statement replaces a row.
        if seen.setdefault(new, old) != old:
            place = places[min(free, key=lambda index: self.families[index] != "text")]
            cells[place] = cells[place]._replace(new=variant(cells[place].new, next(self._variants)))
