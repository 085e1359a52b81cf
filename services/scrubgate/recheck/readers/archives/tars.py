"""Tar. A header must be exactly what its path, size, time and mode alone would give."""

import os
import tarfile
from collections.abc import Iterator

from scrubgate.recheck.readers.archives.member import Member, require, stretch
from scrubgate.recheck.readers.source import Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

HEAD_BYTES = tarfile.RECORDSIZE + 1


def resembles(head: bytes) -> bool:
    return head[257:265] == tarfile.POSIX_MAGIC or head == bytes(tarfile.RECORDSIZE)


def members(source: Source) -> Iterator[Member]:
    file = source.file
    file.seek(0)
    try:
        listed = tarfile.TarFile(fileobj=file, encoding="utf_8").getmembers()
    except tarfile.TarError:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    position = 0
    for found in listed:
        bare = tarfile.TarInfo(found.name)
        bare.mtime, bare.mode = found.mtime, found.mode
        bare.type, bare.size = (tarfile.DIRTYPE, 0) if found.isdir() else (tarfile.REGTYPE, found.size)
        header, padding = bare.tobuf(tarfile.PAX_FORMAT, "utf_8"), -bare.size % tarfile.BLOCKSIZE
        file.seek(position)
        require(file.read(len(header)) == header)
        file.seek(bare.size, os.SEEK_CUR)
        require(file.read(padding) == bytes(padding))
        yield Member(found.name, None if found.isdir() else stretch(file, position + len(header), bare.size))
        position += len(header) + bare.size + padding
    require(not any(any(chunk) for chunk in stretch(file, position, file.seek(0, os.SEEK_END) - position)))
