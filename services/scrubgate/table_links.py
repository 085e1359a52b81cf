"""Which columns of a database share their keys."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

Column = tuple[str, str]  # A table's name and a column's, in lower case.
Link = tuple[Column, Column]  # From the column that refers, to its key.
_Node = TypeVar("_Node", bound=Hashable)


def implied_links(columns: Iterable[Column], primary_keys: Mapping[str, Sequence[str]]) -> Iterator[Link]:
    """`visits.patient_id` refers to `patients.id`, though many schemas never say so."""
    keys = {
        (stem + key[0]).replace("_", ""): (table, key[0])
        for table, key in primary_keys.items()
        if len(key) == 1
        for stem in (table, table.removesuffix("s"))
    }
    return ((column, key) for column in columns if (key := keys.get(column[1].replace("_", ""))))


def connected(links: Iterable[tuple[_Node, _Node]]) -> Iterator[set[_Node]]:
    """Each set of things that are linked, directly or not."""
    neighbours: dict[_Node, list[_Node]] = defaultdict(list)
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    seen: set[_Node] = set()
    for first in neighbours:
        if first not in seen:
            group, waiting = set(), [first]
            while waiting:
                if (node := waiting.pop()) not in group:
                    group.add(node)
                    waiting += neighbours[node]
            seen |= group
            yield group
