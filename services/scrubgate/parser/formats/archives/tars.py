"""Tar. Headers are written afresh, with no owner and no extended attribute."""

import os
import stat
import tarfile
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from scrubgate.parser.expansion import is_too_expanded
from scrubgate.parser.formats.archives.members import Member, archive_format
from scrubgate.parser.legacy_names import name_of
from scrubgate.parser.walk import Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure, chunks_of

_DAMAGE = (tarfile.TarError, ValueError, IndexError, OverflowError)
_REST = Member("rest of the archive", (), refused=common_pb2.FAILURE_MALFORMED)


def looks_like_tar(source: Source, head: bytes) -> bool:
    if head == bytes(tarfile.RECORDSIZE):
        return source.name.lower().endswith(".tar")
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "latin_1", "strict")
    except tarfile.HeaderError:
        return False
    return True


def _read(source: Source) -> Iterator[Member]:
    size = source.file.seek(0, os.SEEK_END)
    source.file.seek(0)
    try:
        archive = tarfile.TarFile(fileobj=source.file, encoding="utf_8")
    except _DAMAGE:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    try:
        for info in archive:
            yield _member(archive, info, size)
    except _DAMAGE:
        yield _REST
        return
    # tarfile takes a damaged header for the end.
    source.file.seek(archive.offset)
    if any(chunk.strip(b"\0") for chunk in chunks_of(source.file)):
        yield _REST


def _member(archive: tarfile.TarFile, info: tarfile.TarInfo, archive_bytes: int) -> Member:
    path, modified = name_of(info.name.encode(errors="surrogateescape")), int(info.mtime)
    if info.isdir():
        return Member(path, None, modified)
    if not (info.isreg() or info.islnk()):
        return Member(path, (), modified, refused=common_pb2.FAILURE_NOT_A_FILE)
    return Member(path, _content(archive, info, archive_bytes), modified, bool(info.mode & stat.S_IXUSR))


def _content(archive: tarfile.TarFile, info: tarfile.TarInfo, archive_bytes: int) -> Iterator[bytes]:
    """A hard link is an ordinary file, as it is in a folder."""
    try:
        if (content := archive.extractfile(info)) is None:
            raise FileFailure(common_pb2.FAILURE_NOT_A_FILE)
        for chunk in chunks_of(content):
            if is_too_expanded(content.tell(), archive_bytes):  # A sparse file.
                raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
            yield chunk
    except (KeyError, RecursionError):
        raise FileFailure(common_pb2.FAILURE_NOT_A_FILE) from None
    except _DAMAGE:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None


def _write(members: Iterable[Member]) -> Iterator[bytes]:
    with SpooledTemporaryFile(4 * CHUNK_BYTES) as file:
        with tarfile.TarFile(fileobj=file, mode="w", format=tarfile.PAX_FORMAT, encoding="utf_8") as archive:
            for member in members:
                info = tarfile.TarInfo(member.path)
                info.mtime, info.mode = member.modified, member.mode
                info.type = tarfile.DIRTYPE if member.chunks is None else tarfile.REGTYPE
                with SpooledTemporaryFile(4 * CHUNK_BYTES) as content:
                    info.size = sum(map(content.write, member.chunks or ()))
                    content.seek(0)
                    archive.addfile(info, content)
        file.seek(0)
        yield from chunks_of(file)


FORMAT = archive_format("tar", _read, _write)
