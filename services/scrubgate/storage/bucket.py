"""What every kind of bucket shares: its keys are flat, and are made to read as a tree."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import tenacity

from scrubgate.storage.place import Entry, EntryType, Place, inside, is_plain
from scrubgate.storage.urls import Url

_Reply = TypeVar("_Reply")


class Prefix(Place):
    width = 16
    url: Url

    def __str__(self) -> str:
        return str(self.url)

    @abstractmethod
    def objects(self) -> Iterator[Entry]:
        """Every key under the prefix as it is, markers and all, in byte order."""

    @abstractmethod
    def _itself(self) -> Entry | None:
        """The object whose key is the prefix without its slash."""

    def entries(self) -> Iterator[Entry]:
        is_empty = True
        for entry in as_tree(self.objects()):
            is_empty = False
            yield entry
        if is_empty and self.url.key and (itself := self._itself()):
            yield itself

    def _below(self, path: str) -> Url:
        return self.url._replace(key=self.url.prefix + inside(path))

    def _key_to_read(self, path: str) -> str:
        is_itself = path == self.url.key.rpartition("/")[2] and not any(as_tree(self.objects()))
        return self.url.key if is_itself else self._below(path).key


def as_tree(objects: Iterable[Entry]) -> Iterator[Entry]:
    """A key that no folder could hold is listed as no file, under a name that a folder could."""
    undecided: list[Entry] = []  # Keys that may yet turn out to be folders. Each starts the next.
    for entry in objects:
        while undecided and entry.path >= (folder := undecided[-1].path.removesuffix("/") + "/"):
            earlier = undecided.pop()
            if not entry.path.startswith(folder):
                yield _settled(earlier)
            elif earlier.size:  # An empty one is only a folder's marker.
                yield _odd(earlier)
        if is_plain(entry.path.removesuffix("/")):
            undecided.append(entry)
        elif entry.size:
            yield _odd(entry)
    yield from map(_settled, reversed(undecided))


def _settled(entry: Entry) -> Entry:
    if not entry.path.endswith("/"):
        return entry
    return _odd(entry) if entry.size else entry._replace(path=entry.path[:-1], type=EntryType.EMPTY_FOLDER)


def _odd(entry: Entry) -> Entry:
    name = entry.path.replace("/", "\N{DIVISION SLASH}").replace("\0", "\N{SYMBOL FOR NULL}")
    return Entry(f"{name} (key)", 0, entry.modified, EntryType.NOT_A_FILE)


def retried(
    request: Callable[[], _Reply], may_pass: Callable[[BaseException], bool], patience_seconds: int
) -> _Reply:
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(may_pass),
        wait=tenacity.wait_random_exponential(multiplier=0.2, max=4),
        # A request may spend all the patience on one stalled connection.
        stop=tenacity.stop_after_delay(patience_seconds) & tenacity.stop_after_attempt(2),
        reraise=True,
    )(request)
