"""A committed run, held open from the first check to the last."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from scrubgate.corpus.preparing.private import PREFIXES, closing, is_private, open_folder
from scrubgate.corpus.preparing.schemas import COMMITTED, INVENTORY
from scrubgate.errors import JobFailure

_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class Run(NamedTuple):
    files: dict[str, IO[bytes]]
    is_private: bool


@contextlib.contextmanager
def pinned(path: Path) -> Iterator[Run]:
    """Fails at the end if anything in the folder, or the folder itself, is no longer what was read."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(closing(open_folder(path)))
        # A kill just before the rename leaves a whole run there, marker and all.
        if path.resolve().parent.name.startswith(PREFIXES):
            raise JobFailure("This is what a killed `corpus prepare` left, and was never committed.")
        _check_inventory(folder)
        before = _states(folder)
        files: dict[str, IO[bytes]] = {
            name: stack.enter_context(os.fdopen(os.open(name, _READ, dir_fd=folder), "rb", 1 << 16))
            for name in INVENTORY
        }
        yield Run(files, is_private(os.fstat(folder)))
        held = {name: _state(os.fstat(file.fileno())) for name, file in files.items()}
        with closing(open_folder(path)) as again:
            if not before == _states(again) == held | {".": _state(os.fstat(folder))}:
                raise JobFailure("The run changed while it was being verified.")


def _check_inventory(folder: int) -> None:
    names = set(os.listdir(folder))
    if COMMITTED not in names:
        raise JobFailure(f"The folder has no {COMMITTED} file, so it is not a finished run.")
    for name in INVENTORY:
        if name not in names:
            raise JobFailure(f"The run has lost {name}.")
        if not stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
            raise JobFailure(f"{name} is not an ordinary file.")
    if len(names) > len(INVENTORY):
        raise JobFailure(f"The run holds something besides its own {len(INVENTORY)} files.")


def _states(folder: int) -> dict[str, tuple[int, ...]]:
    return {name: _state(os.lstat(name, dir_fd=folder)) for name in (".", *os.listdir(folder))}


def _state(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
