"""A job's files, from a folder on disk or from a stream."""

import functools
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from scrubgate import git_folder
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
    is_repository: bool = False


def list_source(entries: Iterable[Listed], never_share: NeverShare) -> tuple[list[SourceFile], list[str]]:
    """The files, and the folders that ship even when empty: a maildir needs its three to be one."""
    files: list[SourceFile] = []
    folders: dict[str, None] = {}
    for entry in _with_repositories_whole(list(entries)):
        is_barred = never_share.bars(as_text(entry.path))
        folder, _, name = entry.path.rpartition("/")
        if not entry.is_empty_folder:
            hold = Reason.NEVER_SHARE if is_barred else entry.hold
            item = Item(name=as_text(name), read=entry.read, size=entry.size, hold=hold)
            item.path = as_text(entry.path) if entry.is_repository else ""
            files.append(SourceFile(entry.path, item, entry.modified, entry.is_repository))
            if folder.rpartition("/")[2] in MAILDIR_FOLDERS and not never_share.bars(as_text(folder)):
                folders[folder] = None
        elif not is_barred:
            folders[entry.path] = None
    return files, list(folders)


def _with_repositories_whole(entries: list[Listed]) -> Iterator[Listed]:
    """A git folder is one file to a job. It goes by the path of its HEAD."""
    roots = git_folder.roots_of([entry.path for entry in entries])
    inside: dict[str, dict[str, Listed]] = defaultdict(dict)
    for entry in entries:
        if (root := roots.get(entry.path)) is None:
            yield entry
        else:
            inside[root][entry.path.removeprefix(root)] = entry
    yield from map(_repository, inside.values())


def _repository(inside: dict[str, Listed]) -> Listed:
    head = inside.get("HEAD") or next(iter(inside.values()))
    history = {
        path: entry
        for path, entry in inside.items()
        if git_folder.HISTORY_FILE.fullmatch(path) and not entry.is_empty_folder
    }
    return Listed(
        head.path,
        lambda: git_folder.framed((path, entry.read()) for path, entry in history.items()),
        sum(entry.size for entry in history.values()),
        head.modified,
        next((entry.hold for entry in history.values() if entry.hold), None),
        is_repository=True,
    )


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
