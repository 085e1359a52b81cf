"""A place on this machine. No link in it is followed."""

import contextlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrubgate.errors import JobFailure
from scrubgate.source_tree import entries_of, open_listed
from scrubgate.storage.place import Changed, Entry, EntryType, Missing, Place, Unreadable, inside
from scrubgate.wire import CHUNK_BYTES

DRAFT = ".scrubgate-draft-"
_TYPES = {stat.S_IFREG: EntryType.FILE, stat.S_IFDIR: EntryType.EMPTY_FOLDER}


class Folder(Place):
    def __init__(self, path: Path) -> None:
        self.path = path

    def __truediv__(self, path: str) -> "Folder":
        return Folder(self.path / inside(path))

    def __str__(self) -> str:
        return str(self.path)

    def entries(self) -> Iterator[Entry]:
        with _failing_to("list"), contextlib.suppress(FileNotFoundError, NotADirectoryError):
            yield from (entry_of(path, status) for path, _, status in entries_of(self.path))

    def read(self, path: str, start: int = 0, end: int | None = None, version: str = "") -> Iterator[bytes]:
        try:
            is_itself = path == self.path.name and self.path.is_file()
            with open_listed(self.path.resolve() if is_itself else self.path / inside(path)) as file:
                version = version or _version(os.fstat(file.fileno()))
                file.seek(start)
                while chunk := file.read(
                    CHUNK_BYTES if end is None else min(CHUNK_BYTES, max(end - file.tell(), 0))
                ):
                    yield chunk
                if _version(os.fstat(file.fileno())) != version:
                    raise Changed
        except (FileNotFoundError, NotADirectoryError):
            raise Missing from None
        except OSError as error:
            raise Unreadable(f"Cannot read a stored file ({error.strerror or 'not a file'}).") from None

    def write(self, path: str, chunks: Iterable[bytes], modified: float | None = None) -> None:
        with self._draft(path, chunks) as draft:
            if modified is not None:
                os.utime(draft, (modified, modified))
            draft.replace(self.path / path)

    def create(self, path: str, content: bytes) -> bool:
        return self.write_new(path, [content])

    def write_new(self, path: str, chunks: Iterable[bytes]) -> bool:
        with self._draft(path, chunks) as draft:
            try:
                (self.path / path).hardlink_to(draft)
            except FileExistsError:
                return False
        return True

    def make_folder(self, path: str) -> None:
        with _failing_to("write to"):
            (self.path / inside(path)).mkdir(parents=True, exist_ok=True)

    def remove(self, paths: Iterable[str]) -> None:
        with _failing_to("delete from"):
            for path in paths:
                (self.path / inside(path)).unlink(missing_ok=True)

    def clear(self) -> None:
        with _failing_to("delete from"), contextlib.suppress(FileNotFoundError):
            for each in self.path.iterdir():
                shutil.rmtree(each) if each.is_dir() and not each.is_symlink() else each.unlink()
            with contextlib.suppress(OSError):  # It may be where a volume is mounted.
                self.path.rmdir()

    @contextlib.contextmanager
    def _draft(self, path: str, chunks: Iterable[bytes]) -> Iterator[Path]:
        draft = (self.path / inside(path)).with_name(DRAFT + secrets.token_hex(8))
        with _failing_to("write to"):
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("xb") as file:
                    file.writelines(chunks)
                yield draft
            finally:
                draft.unlink(missing_ok=True)


def entry_of(path: str, status: os.stat_result | None) -> Entry:
    if status is None:
        return Entry(path, type=EntryType.UNREADABLE)
    kind = _TYPES.get(stat.S_IFMT(status.st_mode), EntryType.NOT_A_FILE)
    size = status.st_size if kind == EntryType.FILE else 0
    return Entry(path, size, status.st_mtime, kind, _version(status))


def _version(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}-{status.st_size}"


@contextlib.contextmanager
def _failing_to(verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JobFailure(f"Cannot {verb} a folder ({error.strerror}).") from None
