"""7z, in the one layout that ships: a plain header, and one LZMA2 stream that holds every file."""

import io
import itertools
import lzma
import os
import struct
import tempfile
from collections.abc import Iterator
from typing import IO

from scrubgate.recheck.readers import compressed
from scrubgate.recheck.readers.archives.member import Member, require, stretch
from scrubgate.recheck.readers.source import Source
from scrubgate.wire import CHUNK_BYTES

MAGIC = b"7z\xbc\xaf\x27\x1c"

_START = struct.Struct("<12xQQ4x")  # The sizes of the packed stream and of the header.
_FILTERS = ({"id": lzma.FILTER_LZMA2, "dict_size": 1 << 22},)


class _Header(io.BytesIO):
    def has(self, expected: bytes) -> bool:
        start = self.tell()
        if self.read(len(expected)) != expected:
            self.seek(start)
        return self.tell() != start

    def number(self, after: bytes = b"") -> int:
        require(self.has(after + b"\xff"))
        return int.from_bytes(self.read(8), "little")

    def optional(self, kind: bytes) -> bytes:
        if not self.has(kind):
            return b""
        require((size := self.number()) <= len(self.getbuffer()))
        return self.read(size)


def members(source: Source) -> Iterator[Member]:
    file = source.file
    packed_bytes, header_bytes = _START.unpack(b"".join(stretch(file, 0, _START.size)))
    require(file.seek(0, os.SEEK_END) == _START.size + packed_bytes + header_bytes)
    if not packed_bytes + header_bytes:
        return
    header = _Header(b"".join(stretch(file, _START.size + packed_bytes, header_bytes)))
    require(header.has(b"\x01"))
    sizes = _sizes(header, packed_bytes) if packed_bytes else []
    count = header.number(after=b"\x05")
    has_no_stream, is_empty_file = _bits(header.optional(b"\x0e")), _bits(header.optional(b"\x0f"))
    *paths, rest = header.optional(b"\x11")[1:].decode("utf_16_le", "replace").split("\0")
    require(len(header.optional(b"\x14")) == 2 + 8 * count and len(header.optional(b"\x15")) == 2 + 4 * count)
    require(len(paths) == count and not rest and header.read() == b"\0\0")
    content = _unpacked(source, packed_bytes, sum(sizes))
    extents = zip(itertools.accumulate(sizes, initial=0), sizes, strict=False)
    for path in paths:
        if next(has_no_stream, False):
            yield Member(path, () if next(is_empty_file, False) else None)
        else:
            start, size = next(extents, (0, 0))
            yield Member(path, stretch(content, start, size))
    require(next(extents, None) is None)


def _sizes(header: _Header, packed_bytes: int) -> list[int]:
    require(header.number(after=b"\x04\x06\0\x01\x09") == packed_bytes)
    total = header.number(after=b"\0\x07\x0b\x01\0\x01\x21\x21\x01\x14\x0c")
    count = header.number(after=b"\0\x08\x0d")
    require(header.has(b"\x09"))
    sizes = [header.number() for _ in range(count - 1)]
    require(header.has(b"\x0a\x01") and bool(header.read(4 * count)) and header.has(b"\0\0"))
    require(sum(sizes) < total)
    return [*sizes, total - sum(sizes)]


def _bits(data: bytes) -> Iterator[bool]:
    return (bool(byte & 0x80 >> place) for byte in data for place in range(8))


def _unpacked(source: Source, packed_bytes: int, size: int) -> IO[bytes]:
    content = tempfile.SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115
    if packed_bytes:
        decompressor = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_FILTERS)
        chunks = compressed.one_stream(decompressor, stretch(source.file, _START.size, packed_bytes))
        compressed.write_bounded(source, chunks, content)
    require(content.tell() == size)
    return content
