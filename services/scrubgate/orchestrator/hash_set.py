"""Tens of millions of texts as their hashes, added quickly and then asked about."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable

_SHELF_BITS, _HASH_BITS = 8, 64
_SHIFT, _SHELVES = _HASH_BITS - _SHELF_BITS, 1 << _SHELF_BITS


class HashSet:
    """Python's hash is keyed for each process, and these never leave it."""

    def __init__(self) -> None:
        # By a hash's top bits, so that sorting one takes little memory.
        self._shelves = {top: array("q") for top in range(-_SHELVES // 2, _SHELVES // 2)}
        self._unsorted: set[int] = set()

    def __contains__(self, value: object) -> bool:
        top = (number := hash(value)) >> _SHIFT
        if top in self._unsorted:
            self._shelves[top] = array("q", sorted(self._shelves[top]))
            self._unsorted.discard(top)
        at = bisect_left(shelf := self._shelves[top], number)
        return at < len(shelf) and shelf[at] == number

    def update(self, values: Iterable[str]) -> None:
        numbers, start = sorted(map(hash, values)), 0
        for top, shelf in self._shelves.items():
            end = bisect_left(numbers, (top + 1) << _SHIFT, start)
            shelf.fromlist(numbers[start:end])
            start = end
        self._unsorted.update(self._shelves)
