"""Spares the work on a cell that its column has held before."""

from collections.abc import Callable
from typing import TypeVar

from deid_engine.passage import Passage

Result = TypeVar("Result")

_LONGEST_CELL = 200
# A column of values that all differ is not followed to its end: evicting costs more than it saves.
_MOST_IN_A_COLUMN = 1 << 14
_MOST_IN_ALL = 1 << 18


def remembering(work: Callable[[Passage], Result]) -> Callable[[Passage], Result]:
    """Results are shared, so a caller must not change them."""
    columns: dict[tuple[object, ...], dict[str, Result]] = {}
    size = 0

    def remembered(passage: Passage) -> Result:
        nonlocal size
        text, place = passage.text, passage[1:]
        column = columns.get(place)
        if column is not None and text in column:
            return column[text]
        result = work(passage)
        if len(text) <= _LONGEST_CELL and (column is None or len(column) < _MOST_IN_A_COLUMN):
            if size == _MOST_IN_ALL:
                columns.clear()
                size = 0
            columns.setdefault(place, {})[text] = result
            size += 1
        return result

    return remembered
