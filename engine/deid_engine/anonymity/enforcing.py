"""Makes a table k-anonymous: coarser columns while that pays, then empty cells in the rows still too rare."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from deid_engine.anonymity.classes import Cell, Column, Quasi, Row

OTHER = "other"

_MOST_SUPPRESSED = 0.05
_BANDS = (5, 10, 20, 40)
_YEARS = re.compile(r"\d{1,4}(?:\.\d+)?")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_KEPT_OF_A_ZIP = (2, 1)
_ZIP = re.compile(r"[0-9A-Za-z]{2,5}")
_RARE_SHARES = (0, 0.05, 0.2)


class Recoding(NamedTuple):
    cells: dict[Cell, str]  # What each becomes. Empty for nothing.
    suppressed: Counter[Row]  # How many of the rows of each kind lose all their quasi-identifiers.

    def __repr__(self) -> str:
        return f"Recoding({len(self.cells)} values)"


def recoding_for(rows: Counter[Row], k: int, age_cap: int | None) -> Recoding:
    """For a table of k rows or more. The outcome does not depend on their order."""
    by_column: dict[Column, Counter[Cell]] = defaultdict(Counter)
    for row, count in rows.items():
        for cell in set(row):
            by_column[cell[0]][cell] += count
    columns, total = sorted(by_column), rows.total()
    ladders = {column: _ladder(column, by_column[column], k, total, age_cap) for column in columns}
    search = _Search(rows, ladders, k)
    levels, under_k = search.levels, search.rows_under_k()
    while under_k > _MOST_SUPPRESSED * total:
        # A column loses everything only when no other can give way.
        open_columns = [column for column in columns if levels[column] < len(ladders[column]) - 2] or [
            column for column in columns if levels[column] < len(ladders[column]) - 1
        ]
        (under_k, _), column = min((search.outcome(column, 1), column) for column in open_columns)
        search.move(column, 1)
    for column in columns:  # An early step may have been made needless by a later one.
        while levels[column] and search.outcome(column, -1)[0] <= _MOST_SUPPRESSED * total:
            search.move(column, -1)
    recoded = {cell: new for column, level in levels.items() for cell, new in ladders[column][level].items()}
    return Recoding(recoded, _suppressed(_classes(rows, recoded), k))


class _Search:
    """A row's class is the sum of its values' hashes, so trying a step reads one column and not all."""

    def __init__(self, rows: Counter[Row], ladders: Mapping[Column, list[dict[Cell, str]]], k: int) -> None:
        self._k = k
        self.levels = dict.fromkeys(ladders, 0)
        self._hashes = {
            column: [{cell: _hash(column, new) for cell, new in level.items()} for level in ladder]
            for column, ladder in ladders.items()
        }
        # More than k copies of a row change nothing.
        copies = [row for row, count in rows.items() for _ in range(min(count, k))]
        self._classes = [sum([self._hashes[cell[0]][0][cell] for cell in row]) for row in copies]
        self._rows: dict[Cell, list[int]] = defaultdict(list)
        for number, row in enumerate(copies):
            for cell in row:
                self._rows[cell].append(number)

    def rows_under_k(self) -> int:
        return self._outcome(self._classes)[0]

    def outcome(self, column: Column, step: int) -> tuple[int, int]:
        """How many rows would be in classes under k, and how many classes there would be."""
        return self._outcome(self._after(column, step))

    def move(self, column: Column, step: int) -> None:
        self._classes = self._after(column, step)
        self.levels[column] += step

    def _outcome(self, classes: list[int]) -> tuple[int, int]:
        sizes = Counter(classes).values()
        return sum(filter(self._k.__gt__, sizes)), len(sizes)

    def _after(self, column: Column, step: int) -> list[int]:
        classes, level = self._classes.copy(), self.levels[column]
        for cell, new in self._hashes[column][level + step].items():
            if change := new - self._hashes[column][level][cell]:
                for number in self._rows[cell]:
                    classes[number] += change
        return classes


def _hash(column: Column, value: str) -> int:
    return hash(f"{column.path}\0{value}") if value else 0


_Class = tuple[tuple[Column, str], ...]


def _classes(rows: Counter[Row], recoded: Mapping[Cell, str]) -> dict[_Class, Counter[Row]]:
    classes: dict[_Class, Counter[Row]] = {}
    for row, count in rows.items():
        key = tuple([(cell[0], new) for cell in row if (new := recoded[cell])])
        if key not in classes:
            classes[key] = Counter()
        classes[key][row] = count
    return classes


def _suppressed(classes: dict[_Class, Counter[Row]], k: int) -> Counter[Row]:
    """The emptied rows are a class too, so others join them until they are k."""
    already_empty = classes.pop((), Counter()).total()
    ordered = sorted(classes.values(), key=lambda members: (members.total(), min(members)))
    suppressed: Counter[Row] = Counter()
    while ordered and ordered[0].total() < k:
        suppressed.update(ordered.pop(0))
    if not 0 < (lacking := k - already_empty - suppressed.total()) < k:
        return suppressed
    if sum(members.total() - k for members in ordered) < lacking:
        return suppressed + ordered[0]
    for members in reversed(ordered):
        spare = sorted(members.elements())[: min(members.total() - k, lacking)]
        suppressed.update(spare)
        if not (lacking := lacking - len(spare)):
            break
    return suppressed


def _ladder(
    column: Column, cells: Counter[Cell], k: int, rows: int, age_cap: int | None
) -> list[dict[Cell, str]]:
    """The column's values at each level, from as they are to nothing."""
    own = list(cells)
    ladder = [{cell: cell[1] for cell in own}]
    if column.quasi is Quasi.ZIP and any(_ZIP.fullmatch(value.strip()) for _, value, _ in own):
        ladder += ({cell: _shorter(*cell[1:], kept) for cell in own} for kept in _KEPT_OF_A_ZIP)
    elif column.quasi in (Quasi.AGE, Quasi.DOB) and any(_year_in(column, value) for _, value, _ in own):
        ladder += ({cell: _band(cell, width, age_cap) for cell in own} for width in _BANDS)
    else:
        for fewest in (max(k, share * rows) for share in _RARE_SHARES):
            ladder.append(
                {cell: cell[1] if cells[cell] >= fewest else "" if cell[2] else OTHER for cell in own}
            )
    ladder.append(dict.fromkeys(own, ""))
    return [level for index, level in enumerate(ladder) if level not in ladder[:index]]


def _shorter(code: str, is_number: bool, kept: int) -> str:
    if is_number:
        return str(int(code.zfill(5)[:kept].ljust(5, "0"))) if code.isdecimal() and len(code) <= 5 else ""
    found = _ZIP.match(code.strip())
    return found[0][:kept].ljust(len(found[0]), "X") if found else OTHER


def _year_in(column: Column, value: str) -> str:
    found = _YEARS.fullmatch(value.strip()) if column.quasi is Quasi.AGE else _YEAR.search(value)
    return found[0] if found else ""


def _band(cell: Cell, width: int, age_cap: int | None) -> str:
    """A number, or a date that may be typed, can only give the band's first year."""
    column, value, is_number = cell
    if not (years := _year_in(column, value)):
        return value if column.quasi is Quasi.AGE and value.strip() == f"{age_cap}+" else ""
    if column.quasi is Quasi.AGE and age_cap and float(years) >= age_cap:
        return value
    first = int(float(years)) // width * width
    if is_number or column.quasi is Quasi.DOB:
        return str(first)
    last = first + width - 1
    return f"{first}-{min(last, age_cap - 1) if age_cap else last}"
