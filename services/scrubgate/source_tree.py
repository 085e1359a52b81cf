"""Lists a source without following a link."""

import hmac
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple


class Entry(NamedTuple):
    path: str  # Relative to the source. For a source that is one file, its name.
    location: Path
    status: os.stat_result | None  # None if it cannot be looked at or listed.


Sight = tuple[os.stat_result, list[str]]  # What is at a location, and the names in it if it is a folder.


def entries_of(source: Path) -> Iterator[Entry]:
    """Everything but the folders that have something in them, in a fixed order."""

    def look(location: Path) -> Sight:
        status = location.stat(follow_symlinks=location == source)
        return status, [each.name for each in location.iterdir()] if stat.S_ISDIR(status.st_mode) else []

    return entries_seen(source, look)


def entries_seen(source: Path, look: Callable[[Path], Sight]) -> Iterator[Entry]:
    status: os.stat_result | None
    status, names = look(source)
    if not stat.S_ISDIR(status.st_mode):
        yield Entry(source.name, source, status)
    waiting = [source / name for name in sorted(names, reverse=True)]
    while waiting:
        location = waiting.pop()
        try:
            status, names = look(location)
        except OSError:
            status, names = None, []
        waiting += (location / name for name in sorted(names, reverse=True))
        if not names:
            yield Entry(location.relative_to(source).as_posix(), location, status)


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
