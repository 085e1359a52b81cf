"""Makes a table k-anonymous: coarser columns while that pays, then empty cells in the rows still too rare."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from deid_engine.anonymity.classes import Cell, Column, Row
from deid_engine.anonymity.quasi import Quasi

OTHER = "other"

_MOST_SUPPRESSED = 0.05
_BANDS = (5, 10, 20, 40)
_YEARS = re.compile(r"\d{1,4}(?:\.\d+)?")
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
    cells: Counter[Cell] = Counter()
    for row, count in rows.items():
        cells.update(dict.fromkeys(row, count))
    columns = sorted({column for column, _, _ in cells})
    ladders = {column: _ladder(column, cells, k, rows.total(), age_cap) for column in columns}
    levels = dict.fromkeys(columns, 0)

    def recoded(levels: Mapping[Column, int]) -> dict[Cell, str]:
        return {cell: new for column, level in levels.items() for cell, new in ladders[column][level].items()}

    def under_k(levels: Mapping[Column, int]) -> tuple[int, int]:
        classes = _classes(rows, recoded(levels)).values()
        return sum(size for size in map(Counter.total, classes) if size < k), len(classes)

    while under_k(levels)[0] > _MOST_SUPPRESSED * rows.total():
        # A column loses everything only when no other can give way.
        open_columns = [column for column in columns if levels[column] < len(ladders[column]) - 2] or [
            column for column in columns if levels[column] < len(ladders[column]) - 1
        ]
        steps = ({**levels, column: levels[column] + 1} for column in open_columns)
        levels = min(steps, key=under_k)
    allowed = max(under_k(levels)[0], _MOST_SUPPRESSED * rows.total())
    for column in columns:  # An early step may have been made needless by a later one.
        while levels[column] and under_k(finer := {**levels, column: levels[column] - 1})[0] <= allowed:
            levels = finer
    return Recoding(recoded(levels), _suppressed(_classes(rows, recoded(levels)), k))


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
    own = [cell for cell in cells if cell[0] == column]
    ladder = [{cell: cell[1] for cell in own}]
    if column.quasi is Quasi.ZIP and any(_ZIP.fullmatch(value) for _, value, _ in own):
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
    found = _ZIP.match(code)
    return found[0][:kept].ljust(len(found[0]), "X") if found else OTHER


def _year_in(column: Column, value: str) -> str:
    found = _YEARS.fullmatch(value) if column.quasi is Quasi.AGE else re.search(r"(?<!\d)\d{4}(?!\d)", value)
    return found[0] if found else ""


def _band(cell: Cell, width: int, age_cap: int | None) -> str:
    """A number, or a date that may be typed, can only give the band's first year."""
    column, value, is_number = cell
    if not (years := _year_in(column, value)):
        return value if column.quasi is Quasi.AGE and value == f"{age_cap}+" else ""
    if column.quasi is Quasi.AGE and age_cap and float(years) >= age_cap:
        return value
    first = int(float(years)) // width * width
    if is_number or column.quasi is Quasi.DOB:
        return str(first)
    last = first + width - 1
    return f"{first}-{min(last, age_cap - 1) if age_cap else last}"
