"""A prefix in Google Cloud Storage or Azure Blob Storage, through fsspec."""

import contextlib
import hashlib
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, TypeVar

import fsspec

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.storage.bucket import Prefix, retried
from scrubgate.storage.place import Changed, Entry, Missing, Unreadable
from scrubgate.storage.urls import Url
from scrubgate.wire import CHUNK_BYTES

_Reply = TypeVar("_Reply")
_RANGE_BYTES = 16 * CHUNK_BYTES
_OPTIONS: dict[str, dict[str, object]] = {"gs": {"consistency": "md5"}, "az": {"anon": False}}
_TIMES = ("mtime", "last_modified")


class FsspecPrefix(Prefix):
    def __init__(self, url: Url, files: fsspec.AbstractFileSystem, patience_seconds: int) -> None:
        self.url = url
        self._files = files
        self._patience = patience_seconds

    @classmethod
    def at(cls, url: Url, patience_seconds: int) -> "FsspecPrefix":
        system = fsspec.get_filesystem_class(url.scheme)
        with _in_our_words(url):
            return cls(url, system(use_listings_cache=False, **_OPTIONS[url.scheme]), patience_seconds)

    def __truediv__(self, path: str) -> "FsspecPrefix":
        return FsspecPrefix(self._below(path), self._files, self._patience)

    def objects(self) -> Iterator[Entry]:
        return self._walk("")

    def _walk(self, folder: str) -> Iterator[Entry]:
        """A folder at a time, which is as far as fsspec pages."""
        location = self._at(self.url.prefix + folder)
        try:
            listing = self._patiently(lambda: self._files.ls(location, detail=True))
        except Missing:
            return
        inside = {
            name.removeprefix(location).rstrip("/") + "/" * (facts["type"] == "directory"): facts
            for facts in listing
            if (name := facts["name"].lstrip("/")).startswith(location) and name != location
        }
        for name in sorted(inside):
            if name.endswith("/"):
                yield from self._walk(folder + name)
            else:
                yield _entry(folder + name, inside[name])

    def _itself(self) -> Entry | None:
        try:
            facts = self._patiently(lambda: self._files.info(self._at(self.url.key)))
        except Missing:
            return None
        return _entry(self.url.key.rpartition("/")[2], facts) if facts["type"] == "file" else None

    def read(self, path: str, start: int = 0, end: int | None = None, version: str = "") -> Iterator[bytes]:
        location = self._at(self._key_to_read(path))

        def look() -> Entry:
            return _entry(path, self._patiently(lambda: self._files.info(location)))

        def fetch(at: int) -> bytes:
            stop = min(at + _RANGE_BYTES, last)
            return self._patiently(lambda: bytes(self._files.cat_file(location, at, stop)))

        before = look()
        last = before.size if end is None else min(end, before.size)
        for block in map(fetch, range(start, last, _RANGE_BYTES)):
            yield from (block[at : at + CHUNK_BYTES] for at in range(0, len(block), CHUNK_BYTES))
        if look().version != (version or before.version):
            raise Changed

    def write(self, path: str, chunks: Iterable[bytes], modified: float | None = None) -> None:
        with _in_our_words(self.url):
            file = self._files.open(self._at(self._below(path).key), "wb")
            try:
                for chunk in chunks:
                    file.write(chunk)
            except BaseException:
                file.discard()
                file.closed = True  # Closing it, as the collector would, publishes what it has.
                raise
            file.close()

    def create(self, path: str, content: bytes) -> bool:
        with _in_our_words(self.url):
            try:
                self._files.pipe_file(self._at(self._below(path).key), content, mode="create")
            except FileExistsError:
                return False
        return True

    def make_folder(self, path: str) -> None:
        """fsspec has no way to write a marker."""

    def remove(self, paths: Iterable[str]) -> None:
        def remove_one(path: str) -> None:
            with contextlib.suppress(Missing):
                self._patiently(lambda: self._files.rm_file(self._at(self._below(path).key)))

        for _ in self.each(remove_one, paths):
            pass

    def clear(self) -> None:
        self.remove(each.path for each in self.objects())

    def _at(self, key: str) -> str:
        return f"{self.url.bucket}/{key}"

    def _patiently(self, request: Callable[[], _Reply]) -> _Reply:
        with _in_our_words(self.url):
            return retried(request, _may_pass, self._patience)


def _entry(path: str, facts: dict[str, Any]) -> Entry:
    time = next((facts[name] for name in _TIMES if isinstance(facts.get(name), datetime)), None)
    stamp = repr([facts["size"], facts.get("etag"), facts.get("generation"), time and time.timestamp()])
    version = hashlib.sha256(stamp.encode()).hexdigest()[:32]
    return Entry(path, facts["size"], time.timestamp() if time else 0, version=version)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, Exception) and not isinstance(
        error, FileNotFoundError | PermissionError | ValueError
    )


@contextlib.contextmanager
def _in_our_words(url: Url) -> Iterator[None]:
    try:
        yield
    except JobFailure:
        raise
    except FileNotFoundError:
        raise Missing from None
    except PermissionError:
        raise Unreadable(f"The credentials are not allowed to do this in the bucket {url.bucket}.") from None
    except Exception as error:
        failure = TransientFailure if _may_pass(error) else JobFailure
        raise failure(f"The bucket {url.bucket} cannot be used ({type(error).__name__}).") from None
