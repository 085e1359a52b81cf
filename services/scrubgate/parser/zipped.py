"""Reading and writing the zip container that archives, Office and ODF share."""

import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

from scrubgate.parser.expansion import is_too_expanded
from scrubgate.parser.visitors import MAX_PARTS
from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure, chunks_of

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
NO_TIME = (1980, 1, 1, 0, 0, 0)

# A member past 2 GiB needs an extra field. This leaves room for the chunk that crosses the line.
_MAX_MEMBER_BYTES = 2000 << 20
_ENCRYPTED_FLAG = 1
_DAMAGE = (zipfile.BadZipFile, EOFError, ValueError, OSError, struct.error, zlib.error, lzma.LZMAError)


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    size = file.seek(0, 2)
    try:
        archive = zipfile.ZipFile(file)
    except (*_DAMAGE, NotImplementedError):
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    members = archive.infolist()
    if len(members) > MAX_PARTS:
        raise FileFailure(common_pb2.FAILURE_LIMIT_COUNT)
    # Members may overlap, so each can be modest and their sum a bomb.
    modest = (each.file_size for each in members if not is_too_expanded(each.file_size, each.compress_size))
    if is_too_expanded(sum(modest), size):
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    return archive


def member_chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise FileFailure(common_pb2.FAILURE_ENCRYPTED)
    # zipfile gives no more than the declared size.
    if is_too_expanded(member.file_size, member.compress_size):
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    try:
        with archive.open(member) as content:
            yield from chunks_of(content)
    except NotImplementedError:
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT) from None
    except _DAMAGE:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None


class ZipWriter:
    """The same members always give the same bytes, with no comment and no extra field."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(4 * CHUNK_BYTES)  # noqa: SIM115
        self._archive = zipfile.ZipFile(self._file, "w")

    def add(self, member: str | zipfile.ZipInfo, chunks: Iterable[bytes], *, stored: bool = False) -> None:
        info = zipfile.ZipInfo(member, NO_TIME) if isinstance(member, str) else member
        info.compress_type = zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED
        size = 0
        with self._archive.open(info, "w") as content:
            for chunk in chunks:
                size += content.write(chunk)
                if size > _MAX_MEMBER_BYTES:
                    raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)

    def finished(self) -> Iterator[bytes]:
        self._archive.close()
        with self._file:
            self._file.seek(0)
            yield from chunks_of(self._file)
