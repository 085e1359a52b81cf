"""Archives, member by member, and compressed files."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from scrubgate import git_folder
from scrubgate.recheck.readers import compressed, zipped
from scrubgate.recheck.readers.archives import seven_zip, tars
from scrubgate.recheck.readers.archives.member import Member
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure, Hint, Segment, chunks_of

_ESCAPES = re.compile(r"^/|(?:^|/)\.\.(?:/|$)|\\")


def resembles(source: Source, head: bytes) -> bool:
    return _lister(head) is not None or head.startswith(compressed.MAGIC)


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    lister = _lister(source.file.read(tars.HEAD_BYTES))
    return (
        _read_all(source, list(lister(source)), read_inner) if lister else compressed.read(source, read_inner)
    )


def _read_all(source: Source, members: list[Member], read_inner: ReadInner) -> Iterator[Segment]:
    if len({member.path for member in members}) != len(members):
        raise FileFailure(common_pb2.FAILURE_MALFORMED)
    roots = git_folder.roots_of([member.path for member in members])
    repositories: dict[str, list[tuple[str, Iterable[bytes]]]] = defaultdict(list)
    for path, chunks in members:
        if _ESCAPES.search(path):
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        if chunks is not None and path in roots:
            repositories[roots[path]].append((path.removeprefix(roots[path]), chunks))
            continue
        yield from readings(path, Hint(common_pb2.ROLE_PATH))
        if chunks is not None:
            yield from _read_member(source, path, chunks, read_inner)
    for root, files in repositories.items():
        yield from readings(root, Hint(common_pb2.ROLE_PATH))
        yield from _read_member(source, root, git_folder.framed(files), read_inner)


def _lister(head: bytes) -> Callable[[Source], Iterator[Member]] | None:
    if tars.resembles(head):
        return tars.members
    if head.startswith(zipped.MAGIC):
        return _zip_members
    return seven_zip.members if head.startswith(seven_zip.MAGIC) else None


def _zip_members(source: Source) -> Iterator[Member]:
    archive = zipped.open_zip(source)

    def content(name: str) -> Iterator[bytes]:
        with zipped.unpacked(archive, name) as file:
            yield from chunks_of(file)

    for member in archive.infolist():
        # zipfile cuts a name at a NUL.
        if member.orig_filename != member.filename or (member.is_dir() and member.compress_size):
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        yield Member(member.filename.removesuffix("/"), None if member.is_dir() else content(member.filename))


def _read_member(
    source: Source, path: str, chunks: Iterable[bytes], read_inner: ReadInner
) -> Iterator[Segment]:
    with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as content:
        if sum(map(content.write, chunks)):
            yield from read_inner(source.inner(content, path.rpartition("/")[2]))
