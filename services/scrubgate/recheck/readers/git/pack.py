"""A pack of whole objects. A delta, a gap or a trailing byte is refused."""

import hashlib
import itertools
import os
import struct
import zlib
from collections import Counter
from typing import IO, NamedTuple

from scrubgate.recheck.readers.archives.member import require, stretch
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

_KINDS = {1: b"commit", 2: b"tree", 3: b"blob", 4: b"tag"}
_HEADER = struct.Struct(">8sI")
_READ_BYTES = 1 << 13


class _Place(NamedTuple):
    kind: bytes
    offset: int
    checksum: int


class Pack:
    def __init__(self, file: IO[bytes]) -> None:
        """The pack runs from where the file stands to its end."""
        self._file, self._start = file, file.tell()
        magic, count = _HEADER.unpack(b"".join(stretch(file, self._start, _HEADER.size)))
        require(magic == b"PACK\0\0\0\2")
        self.places: dict[bytes, _Place] = {}
        digest = hashlib.sha1(_HEADER.pack(magic, count), usedforsecurity=False)
        for _ in range(count):
            offset = file.tell()
            kind, content = self._next()
            checksum = 0
            for chunk in stretch(file, offset, file.tell() - offset):
                digest.update(chunk)
                checksum = zlib.crc32(chunk, checksum)
            key = hashlib.sha1(b"%s %d\0%s" % (kind, len(content), content), usedforsecurity=False).digest()
            self.places[key] = _Place(kind, offset - self._start, checksum)
        self.checksum = digest.digest()
        require(len(self.places) == count and file.read(len(self.checksum) + 1) == self.checksum)

    def content(self, key: bytes, kind: bytes) -> bytes:
        require(key in self.places and self.places[key].kind == kind)
        self._file.seek(self._start + self.places[key].offset)
        return self._next()[1]

    def index(self) -> bytes:
        """What the index file beside this pack must be."""
        keys = sorted(self.places)
        counts = Counter(key[0] for key in keys)
        fan_out = struct.pack(">256I", *itertools.accumulate(counts[first] for first in range(256)))
        places = [self.places[key] for key in keys]
        numbers = [*(place.checksum for place in places), *(place.offset for place in places)]
        tables = b"".join(keys) + struct.pack(f">{len(numbers)}I", *numbers)
        index = b"\xfftOc\0\0\0\2" + fan_out + tables + self.checksum
        return index + hashlib.sha1(index, usedforsecurity=False).digest()

    def _next(self) -> tuple[bytes, bytes]:
        byte = self._read(1)[0]
        kind, size, shift = _KINDS.get(byte >> 4 & 7, b""), byte & 15, 4
        while byte & 0x80 and shift < 32:
            byte = self._read(1)[0]
            size, shift = size | (byte & 0x7F) << shift, shift + 7
        require(bool(kind))
        inflater, content = zlib.decompressobj(), bytearray()
        try:
            while not inflater.eof and len(content) <= size:
                content += inflater.decompress(self._read(_READ_BYTES))
        except zlib.error:
            raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
        require(len(content) == size)
        self._file.seek(-len(inflater.unused_data), os.SEEK_CUR)
        return kind, bytes(content)

    def _read(self, most: int) -> bytes:
        data = self._file.read(most)
        require(bool(data))
        return data
