"""Numbers by key, at a third of a dict's memory and several times its cost."""

from collections.abc import Iterator, MutableMapping

_BUCKETS = 1 << 18
# A bucket is its entries in a row. Neither byte occurs in UTF-8, so a search cannot start inside one.
_BEFORE_KEY, _BEFORE_NUMBER = b"\xff", b"\xfe"
_OPENING = _BEFORE_KEY + b"%b" + _BEFORE_NUMBER


class PackedNumbers(MutableMapping[str, int]):
    def __init__(self) -> None:
        self._buckets = [_BEFORE_KEY] * _BUCKETS  # The last entry ends as any other does.
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return (key for bucket in self._buckets for key, _ in _entries(bucket))

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and _OPENING % key.encode() in self._buckets[hash(key) % _BUCKETS]

    def __getitem__(self, key: str) -> int:
        if (number := self.get(key)) is None:
            raise KeyError  # Without the key, which is someone's.
        return number

    def get(self, key: str) -> int | None:  # type: ignore[override]
        bucket, opening = self._buckets[hash(key) % _BUCKETS], _OPENING % key.encode()
        if (at := bucket.find(opening)) < 0:
            return None
        return int(bucket[at + len(opening) : bucket.find(_BEFORE_KEY, at + 1)], 16)

    def __setitem__(self, key: str, number: int) -> None:
        place, opening = hash(key) % _BUCKETS, _OPENING % key.encode()
        self._buckets[place] = b"%b%x%b" % (opening, number, self._without(place, opening))
        self._count += 1

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError
        place = hash(key) % _BUCKETS
        self._buckets[place] = self._without(place, _OPENING % key.encode())

    def drained(self) -> Iterator[tuple[str, int]]:
        """Its memory is freed as it goes, for the table that takes the entries over."""
        for place, bucket in enumerate(self._buckets):
            self._buckets[place] = _BEFORE_KEY
            yield from ((key, int(number, 16)) for key, number in _entries(bucket))
        self._count = 0

    def _without(self, place: int, opening: bytes) -> bytes:
        bucket = self._buckets[place]
        if (at := bucket.find(opening)) < 0:
            return bucket
        self._count -= 1
        return bucket[:at] + bucket[bucket.find(_BEFORE_KEY, at + 1) :]


def _entries(bucket: bytes) -> Iterator[tuple[str, bytes]]:
    for entry in bucket.split(_BEFORE_KEY)[1:-1]:
        key, _, number = entry.partition(_BEFORE_NUMBER)
        yield key.decode(), number
