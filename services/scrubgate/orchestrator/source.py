"""A job's files, from a folder on disk or from a stream."""

import functools
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from scrubgate.holds import Reason
from scrubgate.orchestrator.items import Held, Item, SourceFile
from scrubgate.orchestrator.never_share import NeverShare
from scrubgate.orchestrator.path_names import MAILDIR_FOLDERS, as_text
from scrubgate.source_tree import NotAFile, entries_of, open_listed
from scrubgate.wire import chunks_of


class Listed(NamedTuple):
    path: str
    read: Callable[[], Iterator[bytes]] = lambda: iter(())
    size: int = 0
    modified: float = 0
    hold: Reason | None = None
    is_empty_folder: bool = False


def list_source(entries: Iterable[Listed], never_share: NeverShare) -> tuple[list[SourceFile], list[str]]:
    """The files, and the folders that ship even when empty: a maildir needs its three to be one."""
    files: list[SourceFile] = []
    folders: dict[str, None] = {}
    for entry in entries:
        is_barred = never_share.bars(as_text(entry.path))
        folder, _, name = entry.path.rpartition("/")
        if not entry.is_empty_folder:
            hold = Reason.NEVER_SHARE if is_barred else entry.hold
            item = Item(name=as_text(name), read=entry.read, size=entry.size, hold=hold)
            files.append(SourceFile(entry.path, item, entry.modified))
            if folder.rpartition("/")[2] in MAILDIR_FOLDERS and not never_share.bars(as_text(folder)):
                folders[folder] = None
        elif not is_barred:
            folders[entry.path] = None
    return files, list(folders)


def on_disk(source: Path) -> Iterator[Listed]:
    for path, location, status in entries_of(source):
        if status is None:
            yield Listed(path, hold=Reason.UNREADABLE)
        elif stat.S_ISREG(status.st_mode):
            yield Listed(path, functools.partial(_read, location), status.st_size, status.st_mtime)
        elif stat.S_ISDIR(status.st_mode):
            yield Listed(path, is_empty_folder=True)
        else:
            yield Listed(path, hold=Reason.NOT_A_FILE)


def _read(location: Path) -> Iterator[bytes]:
    try:
        with open_listed(location) as file:
            yield from chunks_of(file)
    except NotAFile:
        raise Held(Reason.NOT_A_FILE) from None
    except FileNotFoundError:
        raise Held(Reason.SOURCE_CHANGED) from None
    except OSError:
        raise Held(Reason.UNREADABLE) from None
