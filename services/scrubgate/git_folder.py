"""A git folder as one stream, because its files mean nothing apart. Nothing here looks inside a file."""

import itertools
import os
import re
import struct
from collections.abc import Collection, Iterable, Iterator

from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import CHUNK_BYTES, FileFailure

MAGIC = b"\x89scrubgate git folder\0"
# Git needs this folder even though every clean ref is packed.
EMPTY_FOLDER = "refs"
# What the history is read from. Reflogs, hooks, the index and the rest are never opened.
HISTORY_FILE = re.compile(
    r"HEAD|config|packed-refs|shallow|refs/.+|objects/(?:[0-9a-f]{2}/[0-9a-f]+|pack/[^/]+\.(?:pack|idx))"
)
CLEAN_FILE = re.compile(r"HEAD|config|packed-refs|index|objects/pack/pack-[0-9a-f]{40}\.(?:pack|idx)")

# Other files beside those of a bare repository are ordinary files.
_GITS_OWN = re.compile(
    r"(?:(?:\w+_)?HEAD|\w+MSG|branches|config(?:\.worktree)?|description|gc\.\w+|hooks|index|info|lfs|logs"
    r"|modules|objects|packed-refs|refs|reftable|rr-cache|shallow|worktrees)(?:/|\Z)"
)
_LENGTH = struct.Struct(">I")


def roots_of(paths: Collection[str]) -> dict[str, str]:
    """For each path that is part of a git folder, that folder: empty, or with a slash at its end."""
    if not any(path.endswith("HEAD") or ".git/" in path.lower() for path in paths):
        return {}
    folders = {folder for path in paths for folder in _folders_above(f"{path}/")}
    bare = {
        root
        for root in (path.removesuffix("HEAD") for path in paths if path.rpartition("/")[2] == "HEAD")
        if f"{root}objects/" in folders and not folders.isdisjoint((f"{root}refs/", f"{root}packed-refs/"))
    }
    roots: dict[str, str] = {}
    for path in paths:
        for folder in _folders_above(path):
            if path in roots:
                if folder in bare and folder.startswith(f"{roots[path]}modules/"):  # A submodule's.
                    roots[path] = folder
            elif is_dot_git(folder) or (folder in bare and _GITS_OWN.match(path, len(folder))):
                roots[path] = folder
    return roots


def is_dot_git(folder: str) -> bool:
    return f"/{folder.lower()}".endswith("/.git/")


def _folders_above(path: str) -> Iterator[str]:
    return itertools.accumulate((f"{name}/" for name in path.split("/")[:-1]), initial="")


def framed(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """A file is its path, its chunks and an empty chunk, each after its length."""
    waiting = bytearray(MAGIC)
    for path, chunks in files:
        for chunk in itertools.chain([os.fsencode(path)], filter(None, chunks)):
            for start in range(0, len(chunk), CHUNK_BYTES):
                piece = chunk[start : start + CHUNK_BYTES]
                waiting += _LENGTH.pack(len(piece)) + piece
                if len(waiting) >= CHUNK_BYTES:
                    yield bytes(waiting)
                    waiting.clear()
        waiting += _LENGTH.pack(0)
    yield bytes(waiting)


def unframed(
    untrusted_chunks: Iterable[bytes], allowed: re.Pattern[str]
) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each file must be read before the next is drawn."""
    pieces = _pieces(iter(untrusted_chunks))
    seen = set()
    for raw_path in pieces:
        path = os.fsdecode(raw_path)
        if path in seen or not allowed.fullmatch(path):
            raise FileFailure(FAILURE_MALFORMED)
        seen.add(path)
        yield path, itertools.takewhile(bool, pieces)


def _pieces(chunks: Iterator[bytes]) -> Iterator[bytes]:
    waiting = bytearray()

    def has(count: int) -> bool:
        while len(waiting) < count and (chunk := next(chunks, None)) is not None:
            waiting.extend(chunk)
        return len(waiting) >= count

    def take(count: int) -> bytes:
        if count > CHUNK_BYTES or not has(count):
            raise FileFailure(FAILURE_MALFORMED)
        taken = bytes(waiting[:count])
        del waiting[:count]
        return taken

    if take(len(MAGIC)) != MAGIC:
        raise FileFailure(FAILURE_MALFORMED)
    length = 0
    while length or has(1):
        [length] = _LENGTH.unpack(take(_LENGTH.size))
        yield take(length)
