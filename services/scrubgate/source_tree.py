"""Lists a source without following a link."""

import hmac
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple


class Entry(NamedTuple):
    path: str  # Relative to the source. For a source that is one file, its name.
    location: Path
    status: os.stat_result | None  # None if it cannot be looked at or listed.


def entries_of(source: Path) -> Iterator[Entry]:
    """Everything but the folders that have something in them, in a fixed order."""
    if not source.is_dir():
        yield Entry(source.name, source, source.stat())
        return
    waiting = sorted(source.iterdir(), reverse=True)
    while waiting:
        location = waiting.pop()
        status: os.stat_result | None
        try:
            status = location.lstat()
            inside = sorted(location.iterdir(), reverse=True) if _is_folder(location) else []
        except OSError:
            status, inside = None, []
        waiting += inside
        if not inside:
            yield Entry(location.relative_to(source).as_posix(), location, status)


def _is_folder(location: Path) -> bool:
    return location.is_dir() and not location.is_symlink()


class NotAFile(OSError):
    pass


def open_listed(location: Path) -> IO[bytes]:
    """It may have become a link or a pipe since it was listed."""
    file = os.fdopen(os.open(location, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise NotAFile
    return file


def keyed_hash(key: bytes, path: str, *inside: object) -> str:
    """Names a path, or something inside it, only to whoever holds the key and the source."""
    return hmac.digest(key, os.fsencode("\0".join([path, *map(str, inside)])), "sha256").hex()[:32]


def path_key_id(key: bytes) -> str:
    """Tells a listing made with another key from one whose files have gone. No file has an empty path."""
    return keyed_hash(key, "")
