"""The zip container, with every byte accounted for."""

import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from scrubgate.recheck.readers.source import Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")

_LOCAL_HEADER = struct.Struct("<26xHH")  # It ends with the lengths of the name and of the extra field.
_DIRECTORY_ENTRY_BYTES = 46
_END_BYTES, _ZIP64_END_BYTES = 22, 76
_METHODS, _ENCRYPTED_FLAG = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), 1
DAMAGE = (zipfile.BadZipFile, NotImplementedError, ValueError, EOFError, struct.error, zlib.error)


def open_zip(source: Source) -> zipfile.ZipFile:
    """Refuses a comment, an extra field, a name used twice, and any gap or trailing byte."""
    file = source.file
    size = file.seek(0, 2)
    position = directory_bytes = 0
    try:
        archive = zipfile.ZipFile(file)
        for member in archive.infolist():
            file.seek(position)
            name_bytes, extra_bytes = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
            is_plain = member.compress_type in _METHODS and not member.flag_bits & _ENCRYPTED_FLAG
            if member.header_offset != position or extra_bytes or not is_plain or not member.filename:
                raise FileFailure(common_pb2.FAILURE_MALFORMED)
            position = min(size, file.tell() + name_bytes + member.compress_size)
            directory_bytes += _DIRECTORY_ENTRY_BYTES + name_bytes
    except DAMAGE:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    is_accounted_for = size - position - directory_bytes - _END_BYTES in (0, _ZIP64_END_BYTES)
    if archive.comment or not is_accounted_for or len(set(archive.namelist())) != len(archive.infolist()):
        raise FileFailure(common_pb2.FAILURE_MALFORMED)
    return archive


@contextmanager
def unpacked(archive: zipfile.ZipFile, member: str | zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    """A seekable copy. The child's own limit on a file's size bounds it."""
    with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as content:
        try:
            with archive.open(member) as packed:
                shutil.copyfileobj(packed, content)
        except DAMAGE:
            raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
        content.seek(0)
        yield content
