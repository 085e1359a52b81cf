"""A folder on disk, as a job's files."""

import functools
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from scrubgate.holds import Reason
from scrubgate.orchestrator.items import Held, Item, SourceFile
from scrubgate.orchestrator.never_share import NeverShare
from scrubgate.orchestrator.path_names import MAILDIR_FOLDERS, as_text
from scrubgate.source_tree import Entry, entries_of
from scrubgate.wire import chunks_of


def list_source(source: Path, never_share: NeverShare) -> tuple[list[SourceFile], list[str]]:
    """The files, and the folders that ship even when empty: a maildir needs its three to be one."""
    files: list[SourceFile] = []
    folders: dict[str, None] = {}
    for entry in entries_of(source):
        is_barred = never_share.bars(as_text(entry.path))
        folder = entry.path.rpartition("/")[0]
        if entry.status is None or not stat.S_ISDIR(entry.status.st_mode):
            files.append(_file_of(entry, is_barred))
            if folder.rpartition("/")[2] in MAILDIR_FOLDERS and not never_share.bars(as_text(folder)):
                folders[folder] = None
        elif not is_barred:
            folders[entry.path] = None
    return files, list(folders)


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
