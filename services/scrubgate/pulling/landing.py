"""Seals a pull into a vault. A file that the vault already has is copied from there, and not fetched again.

Beside `raw/` lies a sealed list: a hash of the source's name, then each file's stamp and hash. A copy is
checked against its hash, so a list that is missing or wrong costs only one whole pull.
"""

import contextlib
import hashlib
import hmac
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from scrubgate import transfer
from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.pulling.session import PullSession
from scrubgate.storage import EntryType, Place, vault
from scrubgate.storage.streams import File, files_in, store_files
from scrubgate.v1.fetcher_pb2 import Fetched
from scrubgate.v1.files_pb2 import FileItem

_LIST_FOLDER, _LIST = "pulled", "list-1"
_STAMP_BYTES, _HASH_BYTES = 16, 32
_RECORD_BYTES = _STAMP_BYTES + _HASH_BYTES


@dataclass
class Pulled:
    files: int = 0
    bytes: int = 0
    unchanged_files: int = 0


class _Stale(Exception):
    """The vault does not hold what its list says."""


class Landing:
    def __init__(self, place: Place, data_key: bytes, source_name: str) -> None:
        self._place, self._data_key = place, data_key
        self._source = hashlib.sha256(source_name.encode()).digest()
        key = hmac.digest(data_key, b"scrubgate pull list key v1", "sha256")
        self._lists = (place / _LIST_FOLDER).sealed(key)
        self._known: dict[bytes, bytes] = {}  # Each file's hash, by its stamp.
        if vault.is_a_vault(place) and (listed := self._listed()):
            if not listed.startswith(self._source):
                raise UsageProblem(f"{place} holds another source's pull: name another VAULT, or delete it.")
            records = (
                listed[at : at + _RECORD_BYTES] for at in range(_HASH_BYTES, len(listed), _RECORD_BYTES)
            )
            with contextlib.suppress(UsageProblem):  # The list has outlived its files.
                self._earlier = vault.opened(place, data_key)
                self._known = {record[:_STAMP_BYTES]: record[_STAMP_BYTES:] for record in records}

    def pull(self, session: PullSession, on_bytes: Callable[[int], None]) -> Pulled:
        pulled, records = Pulled(), dict[str, bytes]()

        def noted(path: str, stamp: bytes, chunks: Iterable[bytes]) -> Iterator[bytes]:
            content = hashlib.sha256()
            for chunk in chunks:
                content.update(chunk)
                pulled.bytes += len(chunk)
                on_bytes(pulled.bytes)
                yield chunk
            if self._known.get(stamp, content.digest()) != content.digest():
                raise _Stale
            records[path] = stamp + content.digest()

        def files() -> Iterator[File]:
            for (entry, chunks), told in _files_in(session.fetch(self._known)):
                if entry.type != EntryType.FILE:
                    records.pop(entry.path, None)
                    yield entry, ()
                    continue
                if len(told.stamp) != _STAMP_BYTES or (told.is_known and told.stamp not in self._known):
                    raise transfer.InvalidStream("a file has a wrong stamp")
                pulled.unchanged_files += told.is_known
                yield (
                    entry,
                    noted(entry.path, told.stamp, self._kept(entry.path) if told.is_known else chunks),
                )

        try:
            with vault.replacing_raw(self._place, self._data_key) as raw:
                store_files(files(), raw)
        except _Stale:
            self._known = {}
            return self.pull(session, on_bytes)
        except transfer.InvalidStream as problem:
            raise JobFailure(f"What the fetcher sent cannot be used: {problem}.") from None
        self._lists.write(_LIST, itertools.chain([self._source], records.values()))
        pulled.files = len(records)
        return pulled

    def _listed(self) -> bytes | None:
        try:
            return self._lists.get(_LIST)
        except TransientFailure:
            raise
        except JobFailure:
            return None

    def _kept(self, path: str) -> Iterator[bytes]:
        try:
            yield from self._earlier.read(path)
        except TransientFailure:
            raise
        except JobFailure:
            raise _Stale from None


def _files_in(untrusted: Iterable[Fetched]) -> Iterator[tuple[File, Fetched]]:
    """Each file, with the message that began it."""
    latest = Fetched()

    def items() -> Iterator[FileItem]:
        nonlocal latest
        for each in untrusted:
            latest = each if each.item.HasField("entry") else latest
            yield each.item

    for file in files_in(items()):
        yield file, latest
