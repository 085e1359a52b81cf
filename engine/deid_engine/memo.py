"""Takes cells a column at a time, and spares the work on one that its column has held before."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, TypeVar

from deid_engine.passage import Passage

Result = TypeVar("Result")
Work = Callable[[Sequence[Passage]], list[Result]]

_LONGEST_CELL = 200
# A column of values that all differ is not followed to its end: evicting costs more than it saves.
_MOST_IN_A_COLUMN = 1 << 15
_MOST_IN_ALL = 1 << 18
_TEXT, _PLACE = itemgetter(0), itemgetter(slice(1, None))


def by_column(work: Work[Result]) -> Work[Result]:
    """`work` gets distinct passages that differ only in their text. No caller may change a result."""
    remembered: dict[tuple[object, ...], dict[str, Result]] = {}  # By column, then by text.
    size = 0

    def results_for(passages: Sequence[Passage]) -> list[Result]:
        nonlocal size
        if size > _MOST_IN_ALL:
            remembered.clear()
            size = 0
        columns: dict[tuple[object, ...], list[int]] = defaultdict(list)
        for index, place in enumerate(map(_PLACE, passages)):
            columns[place].append(index)
        results: list[Any] = [None] * len(passages)
        for place, indexes in columns.items():
            old, cells = remembered.get(place, {}), list(map(passages.__getitem__, indexes))
            texts = list(map(_TEXT, cells))
            new = {text: cell for text, cell in zip(texts, cells, strict=True) if text not in old}
            found = dict(zip(new, work(list(new.values())), strict=True)) if new else {}
            for index, text in zip(indexes, texts, strict=True):
                results[index] = found[text] if text in found else old[text]
            if len(old) < _MOST_IN_A_COLUMN and (
                short := {text: result for text, result in found.items() if len(text) <= _LONGEST_CELL}
            ):
                remembered.setdefault(place, old).update(short)
                size += len(short)
        return results

    return results_for
