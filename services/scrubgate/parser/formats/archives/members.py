"""What all archives share: their members are treated as the files of a source folder are."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from scrubgate import git_folder
from scrubgate.notes import HELD_NOTE
from scrubgate.parser.visitors import MAX_PARTS
from scrubgate.parser.walk import Cleaned, Format, Inner, Planted, Source, Visitor
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import Failure
from scrubgate.wire import FileFailure

_NOTE_SUFFIX = ".held.txt"
_DRIVE = re.compile(r"[A-Za-z]:")
# What a desktop leaves in a folder. It is listed as held, but nobody misses it, so it gets no note.
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX(?:/|$)|\._[^/]*$|\.DS_Store$|Thumbs\.db$)")
_LATEST_TIME = 4_102_444_800  # 2100, which every format can store.


class Member(NamedTuple):
    path: str
    chunks: Iterable[bytes] | None  # Lazy. None for a folder.
    modified: int = 0
    is_executable: bool = False
    refused: Failure.ValueType = common_pb2.FAILURE_UNSPECIFIED

    @property
    def mode(self) -> int:
        return 0o755 if self.chunks is None or self.is_executable else 0o644


def archive_format(
    name: str,
    read: Callable[[Source], Iterable[Member]],
    write: Callable[[Iterable[Member]], Iterator[bytes]],
) -> Format:
    def walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
        members = _with_repositories_whole(_listed(read(source)))
        yield from write(_shipped([(member, _hand_over(member, visitor)) for member in members]))

    def canary(planted: Planted) -> bytes:
        table = f"full name,phone\n{planted.name},{planted.phone}\n"
        members = [
            Member(planted.email, None),
            Member(f"{planted.email}/people.csv", [table.encode()]),
            Member(f"form {planted.ssn}.txt", [f"Pay to {planted.iban} today.\n".encode()]),
        ]
        return b"".join(write(members))

    return Format(name, walk, canary)


class _Free:
    """Hands out paths that no other member has."""

    def __init__(self, members: Iterable[Member]) -> None:
        self._taken: set[str] = set()
        self._copies: Counter[str] = Counter()
        for member in members:
            self._taken.add(member.path)
            self._taken.update(map(str, PurePosixPath(member.path).parents))

    def like(self, path: str) -> str:
        wanted, free = PurePosixPath(path), path
        while free in self._taken:
            self._copies[path] += 1
            free = str(wanted.with_name(f"{wanted.stem}~{self._copies[path] + 1}{wanted.suffix}"))
        self._taken.add(free)
        return free


def _listed(members: Iterable[Member]) -> list[Member]:
    """With relative paths, of which no two are the same and none lies under a file."""
    listed = []
    for member in members:
        names = [name for name in re.split(r"[/\\]", member.path) if name not in ("", ".", "..")]
        path = "/".join(names[1:] if names and _DRIVE.fullmatch(names[0]) else names)
        if path or member.chunks is not None:
            modified = min(max(member.modified, 0), _LATEST_TIME)
            listed.append(member._replace(path=path or "unnamed", modified=modified))
        if len(listed) > MAX_PARTS:
            raise FileFailure(common_pb2.FAILURE_LIMIT_COUNT)
    free = _Free(listed)
    folders = {member.path.rpartition("/")[0] for member in listed}
    folders.update(member.path for member in listed if member.chunks is None)
    folders.update([str(above) for folder in folders for above in PurePosixPath(folder).parents])
    unique: dict[str, Member] = {}
    for member in listed:
        is_second = member.chunks is not None and (member.path in unique or member.path in folders)
        path = free.like(member.path) if is_second else member.path
        unique[path] = member._replace(path=path)
    return list(unique.values())


class _Repository(Member):
    """All the members of a git folder, under the path of its HEAD."""


def _with_repositories_whole(members: list[Member]) -> Iterator[Member]:
    roots = git_folder.roots_of([member.path for member in members])
    files: dict[str, list[tuple[str, Iterable[bytes]]]] = defaultdict(list)
    for member in members:
        if (root := roots.get(member.path)) is None:
            yield member
            continue
        inside, history = member.path.removeprefix(root), files[root]
        if member.chunks is not None and not member.refused and git_folder.HISTORY_FILE.fullmatch(inside):
            history.append((inside, member.chunks))
    for root, history in files.items():
        yield _Repository(f"{root}HEAD", git_folder.framed(history))


def _hand_over(member: Member, visitor: Visitor) -> Cleaned:
    if _LITTER.search(member.path):
        if member.chunks is not None:
            visitor.left_out(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        return Cleaned()
    inner = Inner(member.chunks, path=member.path, refused=member.refused, modified=member.modified)
    return visitor.hand_over(inner)


def _shipped(answers: list[tuple[Member, Cleaned]]) -> Iterator[Member]:
    named = [(member, clean) for member, clean in answers if clean.path]
    free = _Free(Member(clean.path, None) for _, clean in named)
    for member, clean in named:
        if isinstance(member, _Repository):
            yield from _repository_members(clean)
        elif member.chunks is None:
            yield Member(clean.path, None, clean.modified)
        elif clean.chunks is None:
            yield Member(free.like(clean.path + _NOTE_SUFFIX), [f"{HELD_NOTE}\n".encode()], clean.modified)
        else:
            yield Member(clean.path, clean.chunks, clean.modified, member.is_executable)


def _repository_members(clean: Cleaned) -> Iterator[Member]:
    if clean.chunks is not None:
        root = "".join(clean.path.rpartition("/")[:2])
        yield Member(root + git_folder.EMPTY_FOLDER, None, clean.modified)
        for path, chunks in git_folder.unframed(clean.chunks, git_folder.CLEAN_FILE):
            yield Member(root + path, chunks, clean.modified)
