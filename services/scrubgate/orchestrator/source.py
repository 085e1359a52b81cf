"""A folder on disk, as a job's files."""

import functools
import os
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from scrubgate.holds import Reason
from scrubgate.orchestrator.items import Held, Item, SourceFile
from scrubgate.orchestrator.paths import as_text
from scrubgate.source_tree import Entry, entries_of
from scrubgate.wire import chunks_of


def list_source(source: Path, never_share: Sequence[str]) -> tuple[list[SourceFile], list[str]]:
    """The files, and the empty folders: a maildir needs its own to be one."""
    files, empty_folders = [], []
    for entry in entries_of(source):
        is_barred = any(_matches(entry.path, pattern) for pattern in never_share)
        if entry.status is None or not stat.S_ISDIR(entry.status.st_mode):
            files.append(_file_of(entry, is_barred))
        elif not is_barred:
            empty_folders.append(entry.path)
    return files, empty_folders


def _file_of(entry: Entry, is_barred: bool) -> SourceFile:
    item = Item(name=as_text(entry.location.name), read=functools.partial(_read, entry.location))
    if entry.status is None:
        item.hold = Reason.UNREADABLE
    elif not stat.S_ISREG(entry.status.st_mode):
        item.hold = Reason.NOT_A_FILE
    else:
        item.size = entry.status.st_size
    if is_barred:
        item.hold = Reason.NEVER_SHARE
    return SourceFile(entry.path, item, entry.status.st_mtime if entry.status else 0)


def _matches(path: str, pattern: str) -> bool:
    """A pattern bars a file or a folder of that name at any depth, in any letter case."""
    wanted = normalize("NFC", pattern).casefold().replace("\\", "/").removeprefix("./").strip("/")
    wanted = wanted.removeprefix("**/").replace("/**/", "/*")
    names = PurePosixPath(normalize("NFC", path).casefold()).parts
    runs = ("/".join(names[first:last]) for last in range(1, len(names) + 1) for first in range(last))
    return any(run == wanted or fnmatchcase(run, wanted) for run in runs)


def _read(location: Path) -> Iterator[bytes]:
    try:
        # It may have become a link or a pipe since it was listed.
        with os.fdopen(os.open(location, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise Held(Reason.NOT_A_FILE)
            yield from chunks_of(file)
    except FileNotFoundError:
        raise Held(Reason.SOURCE_CHANGED) from None
    except OSError:
        raise Held(Reason.UNREADABLE) from None
