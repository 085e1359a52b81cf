"""Writes an OLE compound file, which olefile can only read."""

import struct
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from scrubgate.parser.formats.legacy.ole import MAGIC

Storage: TypeAlias = Mapping[str, "bytes | Storage"]

_SECTOR, _MINI_SECTOR, _SMALL_STREAM = 512, 64, 4096
_LIST_SECTOR, _TABLE_SECTOR, _END, _NONE = 0xFFFFFFFC, 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
# The table's own sectors are listed in the header, and then in a chain of sectors.
_LISTED_IN_HEADER, _LISTED_IN_SECTOR = 109, 127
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
            start = (small if len(content) < _SMALL_STREAM else large).add(content)
            entries.append(_entry(name, _STREAM, left, right, _NONE, start, len(content)))
        else:
            entries.append(_entry(name, _STORAGE, left, right, add_storage(content), 0, 0))
        return len(entries) - 1

    def add_storage(storage: Storage) -> int:
        return add_tree(sorted(storage.items(), key=lambda member: (len(member[0]), member[0].upper())))

    top = add_storage(root)
    entries[0] = _entry("Root Entry", _ROOT, _NONE, _NONE, top, large.add(small.data), len(small.data))
    small_table, directory = large.add(small.table()), large.add(b"".join(entries))
    # The table also covers its own sectors and their list.
    tables = range(len(large), len(large) + len(large) // (_LISTED_IN_SECTOR - 1) + 1)
    pages = [
        tables[at : at + _LISTED_IN_SECTOR] for at in range(_LISTED_IN_HEADER, len(tables), _LISTED_IN_SECTOR)
    ]
    chain = [*range(tables.stop, tables.stop + len(pages)), _END]
    header = MAGIC + struct.pack(
        "<16x5H6x9I",
        *(0x3E, 3, 0xFFFE, _SECTOR.bit_length() - 1, _MINI_SECTOR.bit_length() - 1),
        *(0, len(tables), directory, 0, _SMALL_STREAM),
        *(small_table, len(small.table()) // _SECTOR, chain[0], len(pages)),
    )
    table = large.table(*[_TABLE_SECTOR] * len(tables), *[_LIST_SECTOR] * len(pages))
    return b"".join(
        (
            header + _numbers(tables[:_LISTED_IN_HEADER], _LISTED_IN_HEADER),
            large.data,
            table.ljust(len(tables) * _SECTOR, b"\xff"),
            *(
                _numbers(page, _LISTED_IN_SECTOR) + _numbers([to], 1)
                for page, to in zip(pages, chain[1:], strict=True)
            ),
        )
    )


def _numbers(numbers: Sequence[int], places: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers).ljust(4 * places, b"\xff")


def _entry(name: str, kind: int, left: int, right: int, child: int, start: int, size: int) -> bytes:
    spelled = name.encode("utf-16-le")
    return struct.pack("<64sHBB3I36xIQ", spelled, len(spelled) + 2, kind, 1, left, right, child, start, size)
