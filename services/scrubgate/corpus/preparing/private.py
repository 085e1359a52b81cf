"""Folders that only their owner can enter, reached by descriptor and never through a link."""

import contextlib
import errno
import fcntl
import os
import secrets
import sqlite3
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from scrubgate.errors import JobFailure, UsageProblem

PREFIXES = _WORK_PREFIX, _TOMBSTONE_PREFIX = ".scrubgate-corpus-", ".scrubgate-cleanup-"
MAX_ENTRIES, MAX_LEVELS = 1_000_000, 64
FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_EMPTYING = os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK
_OF_OTHERS = 0o077
_CACHE_KIB = 128 << 10


@contextlib.contextmanager
def closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def open_folder(path: Path, *, create: bool = False) -> int:
    """One step at a time, since O_NOFOLLOW guards only a path's last."""
    reached, descriptor = Path("/"), os.open("/", os.O_PATH)
    try:
        for name in path.absolute().parts[1:]:
            reached /= name
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, 0o700, dir_fd=descriptor)
            below = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = below
        return os.open(".", FOLDER, dir_fd=descriptor)
    except OSError as error:
        if reached.is_symlink():
            raise UsageProblem(f"{reached} is a link: give the path that it leads to.") from None
        raise UsageProblem(f"Cannot use the folder {reached} ({error.strerror}).") from None
    finally:
        os.close(descriptor)


def is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & _OF_OTHERS


class WorkFolder:
    """A folder for one command. Whatever is still in it when that ends is emptied, then removed."""

    def __init__(self, parent: int) -> None:
        self._parent = parent
        self._files: dict[str, IO[bytes]] = {}
        self._connections: list[sqlite3.Connection] = []
        self.name = _WORK_PREFIX + secrets.token_hex(8)

    def __enter__(self) -> "WorkFolder":
        # With the parent locked, no sweep meets a folder that is made and not yet locked.
        with closing(os.open(".", FOLDER, dir_fd=self._parent)) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _sweep(self._parent)
            os.mkdir(self.name, 0o700, dir_fd=self._parent)
            self.descriptor = os.open(self.name, FOLDER, dir_fd=self._parent)
            fcntl.flock(self.descriptor, fcntl.LOCK_EX)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            with closing(self.descriptor), contextlib.ExitStack() as steps:  # Each runs, the last first.
                steps.callback(_destroy, self._parent, self.name, self.descriptor)
                for file in self._files.values():
                    steps.callback(_wipe, file)
                for connection in self._connections:
                    steps.callback(connection.close)
        except OSError as failure:
            earlier = f" Before that: {error.message}" if isinstance(error, JobFailure) else ""
            raise JobFailure(
                "Private text may be left in a `.scrubgate-*` folder beside the run or in --scratch-dir "
                f"({failure.strerror}): delete it.{earlier}"
            ) from failure

    @property
    def path(self) -> Path:
        return Path(f"/proc/self/fd/{self.descriptor}").readlink()

    def create(self, name: str, folder: int | None = None) -> IO[bytes]:
        """The file stays open, so that it can be emptied wherever it may have been moved."""
        flags = os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW
        descriptor = os.open(name, flags, 0o600, dir_fd=self.descriptor if folder is None else folder)
        self._files[name] = os.fdopen(descriptor, "r+b", 1 << 16)
        return self._files[name]

    def let_go(self, name: str) -> None:
        self._files.pop(name).close()

    def folder(self, name: str) -> Path:
        os.mkdir(name, 0o700, dir_fd=self.descriptor)
        return self.path / name

    def database(self) -> sqlite3.Connection:
        """It has no journal and no temporary file, so nothing of it lies anywhere else."""
        self.create("index")
        connection = sqlite3.connect(self.path / "index")
        self._connections.append(connection)
        connection.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
            f"PRAGMA cache_size = -{_CACHE_KIB}"
        )
        return connection


def _wipe(file: IO[bytes]) -> None:
    with closing(os.dup(file.fileno())) as descriptor:
        with contextlib.suppress(OSError):  # On a full disk, its last bytes cannot be written. Nor need they.
            file.close()
        os.ftruncate(descriptor, 0)


def _sweep(parent: int) -> None:
    """Destroys what killed commands left. A living one holds its folder's lock."""
    for name in os.listdir(parent):
        if name.startswith(PREFIXES):
            gone_or_busy = contextlib.suppress(BlockingIOError, FileNotFoundError, NotADirectoryError)
            with gone_or_busy, closing(os.open(name, FOLDER, dir_fd=parent)) as folder:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _destroy(parent, name, folder)


def _destroy(parent: int, name: str, folder: int) -> None:
    """Contents go before names do, so losing a race for a name can leave only empty files behind."""
    for inside, entry, status in _entries(folder):
        # A file with a second name is not ours alone.
        if stat.S_ISREG(status.st_mode) and status.st_size and status.st_nlink == 1:
            with contextlib.suppress(FileNotFoundError):
                os.close(os.open(entry, _EMPTYING, dir_fd=inside))
    tombstone = _TOMBSTONE_PREFIX + secrets.token_hex(8)
    os.rename(name, tombstone, src_dir_fd=parent, dst_dir_fd=parent)
    if not os.path.samestat(os.fstat(folder), os.lstat(tombstone, dir_fd=parent)):
        raise OSError(errno.ESTALE, "it was replaced by another")
    for inside, entry, status in _entries(folder):
        if stat.S_ISREG(status.st_mode) and status.st_size and status.st_nlink == 1:
            raise OSError(errno.EBUSY, "something still writes to it")
        with contextlib.suppress(FileNotFoundError):
            (os.rmdir if stat.S_ISDIR(status.st_mode) else os.unlink)(entry, dir_fd=inside)
    os.rmdir(tombstone, dir_fd=parent)


def _entries(root: int) -> Iterator[tuple[int, str, os.stat_result]]:
    """Each with its folder's descriptor, and a folder after what is in it."""

    def below(folder: int, level: int) -> Iterator[tuple[int, str, os.stat_result]]:
        if level > MAX_LEVELS:
            raise OSError(errno.ELOOP, f"it is more than {MAX_LEVELS} levels deep")
        for name in os.listdir(folder):
            with contextlib.suppress(FileNotFoundError):  # A parser that is ending clears up too.
                status = os.lstat(name, dir_fd=folder)
                if stat.S_ISDIR(status.st_mode):
                    with closing(os.open(name, FOLDER, dir_fd=folder)) as inner:
                        yield from below(inner, level + 1)
                yield folder, name, status

    for number, entry in enumerate(below(root, 1), 1):
        if number > MAX_ENTRIES:
            raise OSError(errno.EMLINK, f"it has more than {MAX_ENTRIES:,} entries")
        yield entry
