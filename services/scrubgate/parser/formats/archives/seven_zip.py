"""7z. It is written in one fixed layout, so that the re-check can account for every byte without py7zr."""

import lzma
import os
import stat
import struct
import zlib
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from scrubgate.parser.formats.archives.members import Member, archive_format
from scrubgate.parser.walk import Source
from scrubgate.wire import CHUNK_BYTES, chunks_of

MAGIC = b"7z\xbc\xaf\x27\x1c"

_VERSION = b"\0\x04"
_FILTERS = ({"id": lzma.FILTER_LZMA2, "preset": 3, "dict_size": 1 << 22},)
_ONE_LZMA2_FOLDER = b"\x0b\x01\0\x01\x21\x21\x01\x14"
_EMPTY_STREAM, _EMPTY_FILE, _NAMES, _TIMES, _ATTRIBUTES = 0x0E, 0x0F, 0x11, 0x14, 0x15
_ALL_DEFINED_INLINE = b"\x01\0"
_DOS_FOLDER, _DOS_FILE, _HAS_UNIX_MODE = 0x10, 0x20, 0x8000
_SECONDS_FROM_1601, _TICKS = 11_644_473_600, 10_000_000


class _Written(NamedTuple):
    member: Member
    size: int
    checksum: int


def _read(source: Source) -> Iterator[Member]:
    from scrubgate.parser.formats.archives.seven_zip_reading import members_of

    return members_of(source.file)


def _write(members: Iterable[Member]) -> Iterator[bytes]:
    compressor = lzma.LZMACompressor(lzma.FORMAT_RAW, filters=_FILTERS)
    written = []
    with SpooledTemporaryFile(4 * CHUNK_BYTES) as packed:
        for member in members:
            size = checksum = 0
            for chunk in member.chunks or ():
                packed.write(compressor.compress(chunk))
                size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
            written.append(_Written(member, size, checksum))
        filled = [each for each in written if each.size]
        if filled:
            packed.write(compressor.flush())
        packed_bytes = packed.seek(0, os.SEEK_END)
        streams = _streams(filled, packed_bytes) if filled else b""
        header = b"\x01" + streams + _files(written) + b"\0" if written else b""
        start = struct.pack("<QQI", packed_bytes, len(header), zlib.crc32(header))
        yield MAGIC + _VERSION + struct.pack("<I", zlib.crc32(start)) + start
        packed.seek(0)
        yield from chunks_of(packed)
        yield header


def _streams(filled: list[_Written], packed_bytes: int) -> bytes:
    pack = b"\x06\0\x01\x09" + _number(packed_bytes) + b"\0"
    coders = b"\x07" + _ONE_LZMA2_FOLDER + b"\x0c" + _number(sum(each.size for each in filled)) + b"\0"
    sizes = b"".join(_number(each.size) for each in filled[:-1])
    checksums = b"".join(struct.pack("<I", each.checksum) for each in filled)
    substreams = b"\x08\x0d" + _number(len(filled)) + b"\x09" + sizes + b"\x0a\x01" + checksums + b"\0"
    return b"\x04" + pack + coders + substreams + b"\0"


def _files(written: list[_Written]) -> bytes:
    members = [each.member for each in written]
    empty = [each.member for each in written if not each.size]
    ticks = ((member.modified + _SECONDS_FROM_1601) * _TICKS for member in members)
    properties = {
        _EMPTY_STREAM: _bits([not each.size for each in written]) if empty else b"",
        _EMPTY_FILE: _bits([member.chunks is not None for member in empty]),
        _NAMES: b"\0" + "".join(f"{member.path}\0" for member in members).encode("utf_16_le"),
        _TIMES: _ALL_DEFINED_INLINE + struct.pack(f"<{len(members)}Q", *ticks),
        _ATTRIBUTES: _ALL_DEFINED_INLINE + struct.pack(f"<{len(members)}I", *map(_attributes, members)),
    }
    listed = (bytes([kind]) + _number(len(data)) + data for kind, data in properties.items() if data)
    return b"\x05" + _number(len(members)) + b"".join(listed) + b"\0"


def _attributes(member: Member) -> int:
    kind, dos = (stat.S_IFDIR, _DOS_FOLDER) if member.chunks is None else (stat.S_IFREG, _DOS_FILE)
    return (kind | member.mode) << 16 | _HAS_UNIX_MODE | dos


def _number(value: int) -> bytes:
    """The longest of the format's spellings, which fits any value."""
    return b"\xff" + struct.pack("<Q", value)


def _bits(flags: list[bool]) -> bytes:
    starts = range(0, len(flags), 8)
    return bytes(sum(flag << 7 - place for place, flag in enumerate(flags[at : at + 8])) for at in starts)


FORMAT = archive_format("7z", _read, _write)
