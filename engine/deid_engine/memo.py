"""Takes cells a column at a time, and spares the work on one that its column has held before."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from deid_engine.passage import Passage

Result = TypeVar("Result")
Work = Callable[[Sequence[Passage]], list[Result]]

_LONGEST_CELL = 200
# A column of values that all differ is not followed to its end: evicting costs more than it saves.
_MOST_IN_A_COLUMN = 1 << 15
_MOST_IN_ALL = 1 << 18


def by_column(work: Work[Result]) -> Work[Result]:
    """`work` gets distinct passages that differ only in their text. No caller may change a result."""
    remembered: dict[Passage, Result] = {}
    sizes: Counter[tuple[object, ...]] = Counter()

    def results_for(passages: Sequence[Passage]) -> list[Result]:
        if len(remembered) > _MOST_IN_ALL:
            remembered.clear()
            sizes.clear()
        results: dict[Passage, Result] = {}
        columns: dict[tuple[object, ...], list[Passage]] = defaultdict(list)
        for passage in dict.fromkeys(passages):
            if passage in remembered:
                results[passage] = remembered[passage]
            else:
                columns[passage[1:]].append(passage)
        for place, column in columns.items():
            results.update(zip(column, work(column), strict=True))
            if sizes[place] < _MOST_IN_A_COLUMN and (
                cells := {each: results[each] for each in column if len(each.text) <= _LONGEST_CELL}
            ):
                remembered.update(cells)
                sizes[place] += len(cells)
        return list(map(results.__getitem__, passages))

    return results_for
