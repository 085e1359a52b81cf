"""Samples that depend on what was offered, and not on its order or on how it was shared out."""

import hashlib
from collections.abc import Iterable
from typing import Generic, TypeVar

Value = TypeVar("Value")

DIGEST_BYTES = 8
_DIGESTS = 1 << 8 * DIGEST_BYTES


def digest_of(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=DIGEST_BYTES).digest())


class Lowest(Generic[Value]):
    """The `size` lowest keys, each with its value."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: dict[int, Value] = {}
        self._bar: int | None = None  # The lowest key that was let go.

    def put(self, key: int, value: Value) -> None:
        if self._bar is None or key < self._bar:
            self._kept[key] = value
            if len(self._kept) > 2 * self._size:
                self._trim()

    def update(self, other: "Lowest[Value]") -> None:
        if other._bar is not None and (self._bar is None or other._bar < self._bar):
            self._bar = other._bar
            self._kept = {key: value for key, value in self._kept.items() if key < other._bar}
        for key, value in other._kept.items():
            self.put(key, value)

    def values(self) -> list[Value]:
        """In the order of their keys."""
        self._trim()
        return list(self._kept.values())

    @property
    def is_whole(self) -> bool:
        return self._bar is None and len(self._kept) <= self._size

    def _trim(self) -> None:
        keys = sorted(self._kept)
        if len(keys) > self._size:
            self._bar = keys[self._size]
        self._kept = {key: self._kept[key] for key in keys[: self._size]}


class Distinct(Lowest[None]):
    """Counts digests exactly up to `size`, and beyond it to about one part in its square root."""

    def add(self, digests: Iterable[int]) -> None:
        for digest in digests:
            self.put(digest, None)

    def count(self) -> int:
        self._trim()
        return len(self._kept) if self._bar is None else self._size * _DIGESTS // self._bar
