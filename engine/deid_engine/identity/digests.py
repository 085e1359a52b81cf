"""Keyed digests, and a table of them that costs little more than their bytes."""

import hashlib
import hmac
from collections import defaultdict
from collections.abc import Callable, Iterator

from deid_engine.keys import checked_key

KEY_BYTES = 8
Digest = Callable[[str], bytes]

_BUCKET_NAME_BYTES, _LENGTH_BYTES = 2, 4


def digester(salt: bytes, purpose: str) -> Digest:
    key = hmac.digest(checked_key(salt), f"identity map v1: {purpose}".encode(), "sha256")
    keyed = hashlib.blake2b(key=key, digest_size=KEY_BYTES)

    def digest(text: str) -> bytes:
        hasher = keyed.copy()
        hasher.update(text.encode())
        return hasher.digest()

    return digest


class DigestTable:
    """Values of one size under digests, oldest first. It only grows.

    A dict would take ten times the memory, and a deal may have tens of millions of entries.
    """

    def __init__(self, value_bytes: int, packed: bytes | memoryview = b"") -> None:
        self._size = KEY_BYTES + value_bytes
        self._buckets: dict[bytes, bytearray] = defaultdict(bytearray)
        view, at = memoryview(packed), 0
        while at < len(view):
            start = at + _BUCKET_NAME_BYTES + _LENGTH_BYTES
            end = start + int.from_bytes(view[start - _LENGTH_BYTES : start])
            self._buckets[bytes(view[at : at + _BUCKET_NAME_BYTES])] = bytearray(view[start:end])
            at = end

    def __len__(self) -> int:
        return sum(map(len, self._buckets.values())) // self._size

    def __bool__(self) -> bool:
        return bool(self._buckets)

    def add(self, key: bytes, value: bytes) -> bool:
        """False if it was there already."""
        bucket, record = self._buckets[key[:_BUCKET_NAME_BYTES]], key + value
        if is_new := bucket.find(record) < 0:
            bucket += record
        return is_new

    def get(self, key: bytes) -> list[bytes]:
        bucket, values, at = self._buckets.get(key[:_BUCKET_NAME_BYTES], b""), [], -1
        while (at := bucket.find(key, at + 1)) >= 0:
            if at % self._size == 0:
                values.append(bytes(bucket[at + KEY_BYTES : at + self._size]))
        return values

    def groups(self) -> Iterator[tuple[bytes, list[bytes]]]:
        for bucket in self._buckets.values():
            grouped: dict[bytes, list[bytes]] = {}
            for record in self._records(bucket):
                grouped.setdefault(record[:KEY_BYTES], []).append(record[KEY_BYTES:])
            yield from grouped.items()

    def absorb(self, other: "DigestTable") -> None:
        for name, theirs in other._buckets.items():
            if not (ours := self._buckets[name]).startswith(theirs):
                ours[:] = b"".join(dict.fromkeys(self._records(ours + theirs)))

    def packed(self) -> bytes:
        return b"".join(
            name + len(each).to_bytes(_LENGTH_BYTES) + each for name, each in self._buckets.items()
        )

    def _records(self, bucket: bytearray) -> list[bytes]:
        content = bytes(bucket)
        return [content[at : at + self._size] for at in range(0, len(content), self._size)]
