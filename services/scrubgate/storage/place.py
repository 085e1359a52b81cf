import enum
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from scrubgate.errors import JobFailure
from scrubgate.submitting import submitted

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class EntryType(enum.IntEnum):
    """Numbered as in files.proto."""

    FILE = 0
    EMPTY_FOLDER = 1
    NOT_A_FILE = 2
    UNREADABLE = 3


class Entry(NamedTuple):
    path: str
    size: int = 0
    modified: float = 0
    type: EntryType = EntryType.FILE
    version: str = ""  # Changes whenever the content does.


class Unreadable(JobFailure):
    """One file cannot be read. The rest of its place may be sound."""


class Missing(Unreadable):
    def __init__(self) -> None:
        super().__init__("A stored file is missing.")


class Changed(Unreadable):
    def __init__(self) -> None:
        super().__init__("A file changed while it was being read.")


class Place(ABC):
    """A folder or a prefix, which need not exist yet. Any number of threads may share one."""

    width = 1  # How many requests it pays to have in flight.

    @abstractmethod
    def __truediv__(self, path: str) -> "Place": ...

    @abstractmethod
    def __str__(self) -> str:
        """The path or URL. `place_at` takes it back, though it knows nothing of a seal."""

    @abstractmethod
    def entries(self) -> Iterator[Entry]:
        """All but the folders that hold something, in a fixed order. A place that is a file lists itself."""

    @abstractmethod
    def read(self, path: str, start: int = 0, end: int | None = None, version: str = "") -> Iterator[bytes]:
        """Chunks of at most 1 MiB, to be used only if no error follows. `version` is an entry's."""

    @abstractmethod
    def write(self, path: str, chunks: Iterable[bytes], modified: float | None = None) -> None:
        """The file appears whole, in place of any other. A bucket lists it with the time of writing."""

    @abstractmethod
    def create(self, path: str, content: bytes) -> bool:
        """Writes only where there is nothing, and says whether it did. Of several that race, one wins."""

    @abstractmethod
    def make_folder(self, path: str) -> None: ...

    @abstractmethod
    def remove(self, paths: Iterable[str]) -> None:
        """A file that is not there is no error."""

    @abstractmethod
    def clear(self) -> None: ...

    def mark(self, entry: Entry) -> None:
        """Keeps an entry that has no content. Only a sealed place can keep every type."""
        if entry.type != EntryType.EMPTY_FOLDER:
            raise JobFailure("A file that was to be stored could not be read.")
        self.make_folder(entry.path)

    def write_new(self, path: str, chunks: Iterable[bytes]) -> bool:
        """`create`, for a stream. Only in a folder and on S3 does one of several that race win."""
        if is_free := not any((self / path).entries()):
            self.write(path, chunks)
        return is_free

    def get(self, path: str) -> bytes | None:
        try:
            return b"".join(self.read(path))
        except Missing:
            return None

    def get_many(self, paths: Iterable[str]) -> list[bytes | None]:
        return list(self.each(self.get, paths))

    def put_many(self, contents: Mapping[str, bytes]) -> None:
        deque(self.each(lambda path: self.write(path, [contents[path]]), contents), maxlen=0)

    def sealed(self, key: bytes) -> "Place":
        from scrubgate.storage.sealed import Sealed

        return Sealed(self, key)

    def each(self, request: Callable[[_In], _Out], inputs: Iterable[_In]) -> Iterator[_Out]:
        """Like `map`, with a bounded number of requests ahead."""
        if self.width == 1:
            yield from map(request, inputs)
            return
        pool = ThreadPoolExecutor(self.width)
        try:
            yield from (answer.result() for _, answer in submitted(pool, request, inputs, 2 * self.width))
        finally:
            pool.shutdown(cancel_futures=True)


def is_plain(path: str) -> bool:
    return "\0" not in path and not {"", ".", ".."} & set(path.split("/"))


def inside(path: str) -> str:
    if not is_plain(path):
        raise JobFailure("A path to be stored or read is empty, absolute, or has `.` or `..` in it.")
    return path


def in_blocks(chunks: Iterable[bytes], size_of_next: Callable[[], int]) -> Iterator[bytes]:
    """Full blocks, and then one that is shorter, if only by being empty."""
    buffer, size = bytearray(), size_of_next()
    for chunk in chunks:
        buffer += chunk
        while len(buffer) >= size:
            yield bytes(memoryview(buffer)[:size])
            del buffer[:size]
            size = size_of_next()
    yield bytes(buffer)
