"""Writes an OLE compound file, which olefile can only read."""

import struct
from collections.abc import Mapping
from typing import TypeAlias

from scrubgate.parser.formats.legacy.ole import MAGIC

Storage: TypeAlias = Mapping[str, "bytes | Storage"]

_SECTOR, _MINI_SECTOR = 4096, 64
_TABLE_SECTOR, _END, _NONE = 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
_TABLE_SECTORS_IN_HEADER = 109  # Enough for 436 MiB.
_STORAGE, _STREAM, _ROOT = 1, 2, 5


class _Sectors:
    def __init__(self, size: int) -> None:
        self._size = size
        self.data = bytearray()
        self._next: list[int] = []

    def __len__(self) -> int:
        return len(self._next)

    def add(self, data: bytes | bytearray) -> int:
        first, count = len(self), -(-len(data) // self._size)
        self.data += data.ljust(count * self._size, b"\0")
        self._next += [*range(first + 1, first + count), _END][:count]
        return first if count else _END

    def table(self, *more: int) -> bytes:
        table = struct.pack(f"<{len(self) + len(more)}I", *self._next, *more)
        return table + b"\xff" * (-len(table) % _SECTOR)


def compound_file(root: Storage) -> bytes:
    large, small = _Sectors(_SECTOR), _Sectors(_MINI_SECTOR)
    entries = [b""]

    def add_tree(members: "list[tuple[str, bytes | Storage]]") -> int:
        if not members:
            return _NONE
        middle = len(members) // 2
        name, content = members[middle]
        left, right = add_tree(members[:middle]), add_tree(members[middle + 1 :])
        if isinstance(content, bytes):
            start = (small if len(content) < _SECTOR else large).add(content)
            entries.append(_entry(name, _STREAM, left, right, _NONE, start, len(content)))
        else:
            entries.append(_entry(name, _STORAGE, left, right, add_storage(content), 0, 0))
        return len(entries) - 1

    def add_storage(storage: Storage) -> int:
        return add_tree(sorted(storage.items(), key=lambda member: (len(member[0]), member[0].upper())))

    top = add_storage(root)
    entries[0] = _entry("Root Entry", _ROOT, _NONE, _NONE, top, large.add(small.data), len(small.data))
    small_table, directory = large.add(small.table()), large.add(b"".join(entries))
    table_sectors = range(len(large), len(large) + -(-len(large) // (_SECTOR // 4 - 1)))
    header = MAGIC + struct.pack(
        f"<16x5H6x9I{_TABLE_SECTORS_IN_HEADER}I",
        *(0x3E, 4, 0xFFFE, _SECTOR.bit_length() - 1, _MINI_SECTOR.bit_length() - 1),
        *(len(large) - directory, len(table_sectors), directory, 0, _SECTOR),
        *(small_table, len(small.table()) // _SECTOR, _END, 0),
        *(*table_sectors, *[_NONE] * (_TABLE_SECTORS_IN_HEADER - len(table_sectors))),
    )
    return header.ljust(_SECTOR, b"\0") + large.data + large.table(*[_TABLE_SECTOR] * len(table_sectors))


def _entry(name: str, kind: int, left: int, right: int, child: int, start: int, size: int) -> bytes:
    spelled = name.encode("utf-16-le")
    return struct.pack("<64sHBB3I36xIQ", spelled, len(spelled) + 2, kind, 1, left, right, child, start, size)
