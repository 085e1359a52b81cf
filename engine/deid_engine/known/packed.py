"""Numbers by key, at a third of a dict's memory and several times its cost."""

import re
from array import array
from collections.abc import Iterator, MutableMapping

NUMBER_BYTES = 13

_CHAINS = 1 << 22
_LINK_BYTES = 5
_HEAD_BYTES = NUMBER_BYTES + _LINK_BYTES
# Neither occurs in UTF-8. A key ends with the first, or with the second once it has been removed.
_END, _REMOVED = b"\xff", b"\xfe"
_ENTRY = re.compile(rb"(?s).{%d}([^\xfe\xff]*+)(?:(\xff)|\xfe)" % _HEAD_BYTES)


class PackedNumbers(MutableMapping[str, int]):
    """An entry is its number, the offset of the next key in its chain, and its key.

    All lie in one buffer, since many small ones that grow leave as much again in holes.
    """

    def __init__(self) -> None:
        self._entries = bytearray()
        self._chains = array("Q", [0]) * _CHAINS
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return (entry[1].decode() for entry in _ENTRY.finditer(self._entries) if entry[2])

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self._offset_of(key) > 0

    def __getitem__(self, key: str) -> int:
        if (number := self.get(key)) is None:
            raise KeyError  # Without the key, which is someone's.
        return number

    def get(self, key: str) -> int | None:  # type: ignore[override]
        at = self._offset_of(key)
        return int.from_bytes(self._entries[at - _HEAD_BYTES : at - _LINK_BYTES]) if at else None

    def __setitem__(self, key: str, number: int) -> None:
        packed = number.to_bytes(NUMBER_BYTES)
        if at := self._offset_of(key):
            self._entries[at - _HEAD_BYTES : at - _LINK_BYTES] = packed
            return
        chain, at = hash(key) % _CHAINS, len(self._entries) + _HEAD_BYTES
        self._entries += b"".join((packed, self._chains[chain].to_bytes(_LINK_BYTES), key.encode(), _END))
        self._chains[chain] = at
        self._count += 1

    def __delitem__(self, key: str) -> None:
        if not (at := self._offset_of(key)):
            raise KeyError
        self._entries[self._entries.index(_END, at)] = ord(_REMOVED)
        self._count -= 1

    def _offset_of(self, key: str) -> int:
        """0 if it is missing."""
        entries, spelled, at = self._entries, key.encode() + _END, self._chains[hash(key) % _CHAINS]
        while at and not entries.startswith(spelled, at):
            at = int.from_bytes(entries[at - _LINK_BYTES : at])
        return at
