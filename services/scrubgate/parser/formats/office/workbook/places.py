"""Cell addresses, and which cells the scrub has changed."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

LAST_COLUMN, LAST_ROW = 16_384, 1_048_576

_CORNER = re.compile(r"\$?([A-Za-z]{0,3})\$?([0-9]{0,7})")


@cache
def column_number(letters: str) -> int:
    if not (letters.isascii() and letters.isalpha() and len(letters) <= 3):
        raise ValueError
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


@cache
def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


class Area(NamedTuple):
    left: int = 1
    top: int = 1
    right: int = LAST_COLUMN
    bottom: int = LAST_ROW

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    def has(self, column: int, row: int) -> bool:
        return self.left <= column <= self.right and self.top <= row <= self.bottom

    @property
    def is_one_cell(self) -> bool:
        return self[:2] == self[2:]


def area_of(reference: str) -> Area:
    """`B2`, `$B$2:C9`, `B:C` or `2:9`. Raises ValueError for anything else."""
    start, _, end = reference.partition(":")
    first, last = _CORNER.fullmatch(start), _CORNER.fullmatch(end or start)
    if not (start and first and last):
        raise ValueError
    return Area(
        column_number(first[1] or "A"),
        int(first[2] or 1),
        column_number(last[1] or "XFD"),
        int(last[2] or LAST_ROW),
    )


class Marks:
    """A set of cells. Sheets go by their source names, in lower case."""

    def __init__(self) -> None:
        self._sheets: defaultdict[str, defaultdict[int, set[int]]] = defaultdict(lambda: defaultdict(set))

    def rows_by_column(self, sheet: str) -> defaultdict[int, set[int]]:
        return self._sheets[sheet]

    def meets(self, sheet: str | None, area: Area) -> bool:
        """Exact for one cell. A range is judged by its columns, and no sheet stands for any."""
        if sheet is None:
            return any(self._sheets.values())
        columns = self._sheets[sheet]
        if area.is_one_cell:
            return area.top in columns.get(area.left, ())
        return any(area.left <= column <= area.right for column in columns)
