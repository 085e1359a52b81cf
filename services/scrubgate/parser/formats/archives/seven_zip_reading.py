"""Reads a 7z with py7zr, into one scratch file."""

import functools
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, BinaryIO, cast

import py7zr
from py7zr.io import MemIO, NullIO, WriterFactory

from scrubgate.parser.expansion import is_too_expanded
from scrubgate.parser.formats.archives.members import Member
from scrubgate.parser.visitors import MAX_PARTS
from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure, chunks_in

# py7zr would size its buffer by /proc/meminfo, which a confined child cannot read.
vars(py7zr.py7zr)["get_memory_limit"] = lambda: 16 * CHUNK_BYTES


def members_of(file: IO[bytes]) -> Iterator[Member]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    with _failures_as_codes():
        archive = py7zr.SevenZipFile(cast(BinaryIO, file))
        entries = list(archive.files)
    if archive.needs_password():
        raise FileFailure(common_pb2.FAILURE_ENCRYPTED)
    if len(entries) > MAX_PARTS:
        raise FileFailure(common_pb2.FAILURE_LIMIT_COUNT)
    if is_too_expanded(sum(entry.uncompressed or 0 for entry in entries), size):
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    unpacked = _Unpacked(archive)
    for entry in entries:
        path = entry.filename.encode(errors="replace").decode()
        modified = int(entry.lastwritetime.totimestamp()) if entry.lastwritetime else 0
        if entry.is_directory:
            yield Member(path, None, modified)
        elif entry.is_symlink or entry.is_junction or entry.st_fmt not in (None, 0, stat.S_IFREG):
            yield Member(path, (), modified, refused=common_pb2.FAILURE_NOT_A_FILE)
        else:
            chunks = () if entry.emptystream else unpacked.chunks(entry.id)
            yield Member(path, chunks, modified, bool((entry.posix_mode or 0) & stat.S_IXUSR))


class _Unpacked(WriterFactory):
    """Members are packed together, so the first that is drawn unpacks them all."""

    def __init__(self, archive: py7zr.SevenZipFile) -> None:
        self._archive = archive
        self._file = TemporaryFile()  # noqa: SIM115
        self._extents: dict[str, range] = {}

    def create(self, filename: str) -> NullIO:
        return _Appending(self._file, self._extents, filename)

    def chunks(self, number: int) -> Iterator[bytes]:
        if number in self._failures:
            raise FileFailure(self._failures[number])
        yield from chunks_in(self._file, self._extents[str(number)])

    @functools.cached_property
    def _failures(self) -> dict[int, common_pb2.Failure.ValueType]:
        """A failure costs the rest of the block that it is in."""
        failures: dict[int, common_pb2.Failure.ValueType] = {}
        waiting = [entry for entry in self._archive.files if not entry.emptystream]
        while waiting:
            failure = self._unpack({entry.id for entry in waiting})
            waiting = [entry for entry in waiting if str(entry.id) not in self._extents]
            failures |= {entry.id: failure for entry in waiting if entry.folder is waiting[0].folder}
            waiting = [entry for entry in waiting if entry.id not in failures]
        return failures

    def _unpack(self, wanted: set[int]) -> common_pb2.Failure.ValueType:
        """Gives the reason for which any is still missing."""
        # `extractall` would go by the members' paths, and refuse the archive for one bad path.
        worker = self._archive.worker
        for entry in self._archive.files:
            worker.register_filelike(entry.id, MemIO(str(entry.id), self) if entry.id in wanted else None)
        try:
            with _failures_as_codes():
                worker.extract(self._archive.fp, None, parallel=False)
        except FileFailure as failure:
            if failure.code == common_pb2.FAILURE_LIMIT_TIME:
                raise
            return failure.code
        return common_pb2.FAILURE_MALFORMED


class _Appending(NullIO):
    def __init__(self, file: IO[bytes], extents: dict[str, range], name: str) -> None:
        self._file, self._extents, self._name = file, extents, name
        self._start = file.tell()

    def write(self, data: bytes | bytearray) -> int:
        return self._file.write(data)

    def seekable(self) -> bool:
        return False

    def close(self) -> None:
        """py7zr calls this only once the member's checksum has matched."""
        self._extents[self._name] = range(self._start, self._file.tell())


@contextmanager
def _failures_as_codes() -> Iterator[None]:
    try:
        yield
    except (FileFailure, MemoryError):
        raise
    except py7zr.PasswordRequired:
        raise FileFailure(common_pb2.FAILURE_ENCRYPTED) from None
    except py7zr.UnsupportedCompressionMethodError:
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT) from None
    except Exception:  # Each codec has errors of its own.
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
