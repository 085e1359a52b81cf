"""Keeps the entries with the lowest random priorities. Any split of a job merges to a uniform sample."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scrubgate.desk.sample import MOST_OWNER_ITEMS, Entry, Queue

SECOND_READ_WINDOWS = 48
QUEUE_SIZES = {
    Queue.OWNER: MOST_OWNER_ITEMS + 1,  # The one too many tells the gate that some may have been dropped.
    Queue.SECOND_READ: 40,
    Queue.NEAR_MISS: 40,
    Queue.DISPUTED: 40,
    Queue.PICTURE: 24,
}


class Drawn(NamedTuple):
    priority: float  # From 0 to 1.
    entry: Entry


@dataclass(repr=False)
class Draws:
    """Holds shipped text."""

    size: int = 0  # Of the uniform sample.
    population: int = 0
    # Entries with one key are about the same value, and only one of them is kept.
    kept: dict[Queue, dict[str, Drawn]] = field(default_factory=lambda: defaultdict(dict))
    _bars: dict[Queue, float] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Entry]:
        return (drawn.entry for by_key in self.kept.values() for drawn in by_key.values())

    def bar(self, queue: Queue) -> float:
        """No entry with a higher priority can end up in the sample. Any thread may ask."""
        return self._bars.get(queue, 1.0)

    def put(self, key: str, drawn: Drawn) -> None:
        queue = drawn.entry.queue
        if drawn.priority <= self.bar(queue):
            self.kept[queue].setdefault(key, drawn)
            if len(self.kept[queue]) > self._room(queue) * 5 // 4:  # Sorting for each one would be slow.
                lowest = sorted(self.kept[queue].items(), key=lambda row: row[1].priority)[
                    : self._room(queue)
                ]
                self.kept[queue], self._bars[queue] = dict(lowest), lowest[-1][1].priority

    def add(self, other: "Draws") -> None:
        self.size = max(self.size, other.size)
        self.population += other.population
        for by_key in other.kept.values():
            for key, drawn in by_key.items():
                self.put(key, drawn)

    def entries(self, queue: Queue) -> list[Entry]:
        """In random order."""
        in_order = sorted(self.kept[queue].values(), key=lambda drawn: drawn.priority)
        return [drawn.entry for drawn in in_order[: self._room(queue)]]

    def _room(self, queue: Queue) -> int:
        return self.size + SECOND_READ_WINDOWS if queue is Queue.SAMPLE else QUEUE_SIZES[queue]
