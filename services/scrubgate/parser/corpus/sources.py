"""Cuts a source into rows: the lines of JSONL, the rows of Parquet, the files of a folder, an mbox's mail."""

import contextlib
import gzip
import hashlib
import io
import json
import os
import re
import stat
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

from google.protobuf.wrappers_pb2 import BytesValue

from scrubgate.mail_rows import MAX_ROW_BYTES, Refusal, Rejection, SourceKind
from scrubgate.parser.corpus import parquet
from scrubgate.parser.corpus.rows import Row
from scrubgate.parser.formats.mail import looks_like_mbox
from scrubgate.parser.formats.mail.boxes import messages_in
from scrubgate.parser.walk import Source
from scrubgate.sandbox.nursery import Nursery
from scrubgate.source_tree import Entry, entries_of, open_listed
from scrubgate.wire import CHUNK_BYTES, FileFailure, chunks_of

_HEAD_BYTES = 4096
_GZIP = b"\x1f\x8b"
_SHARD_NAMES = {
    SourceKind.JSONL: re.compile(r"\.(?:jsonl|ndjson)(?:\.gz)?\Z", re.IGNORECASE),
    SourceKind.PARQUET: re.compile(r"\.(?:parquet|pq)\Z", re.IGNORECASE),
}
# A maildir moves and renames a message when it is read.
_MAILDIR_STATE = re.compile(r"(?<![^/])(?:cur|new)/([^/]+?)(?:[:;!]2,[A-Za-z]*)?\Z")


class Refused(Exception):
    def __init__(self, reason: Refusal) -> None:
        super().__init__(reason)
        self.reason = reason


class Walk:
    def __init__(self, kind: SourceKind, source: Path, nursery: Nursery, max_rows: int | None) -> None:
        self._kind, self._source, self._nursery, self._max_rows = kind, source, nursery, max_rows
        self._hash = hashlib.sha256()
        self._files = self._finished_bytes = 0
        self._open: IO[bytes] | None = None
        self.total_bytes = 0

    @property
    def bytes_read(self) -> int:
        return self._finished_bytes + (self._open.tell() if self._open else 0)

    def transport(self) -> dict[str, object]:
        sha256 = None if self._max_rows else self._hash.hexdigest()
        return {"files": self._files, "bytes": self.total_bytes, "sha256": sha256}

    def rows(self) -> Iterator[Row]:
        try:
            self.total_bytes = sum(entry.status.st_size for entry in self._entries() if entry.status)
            rows = (row for entry in self._entries() for row in self._rows_at(entry))
            yield from islice(rows, self._max_rows)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise Refused(Refusal.DAMAGED_GZIP) from None
        except (OSError, UnicodeError):
            raise Refused(Refusal.UNREADABLE) from None

    def _entries(self) -> Iterator[Entry]:
        shard_name = _SHARD_NAMES.get(self._kind)
        for entry in entries_of(self._source):
            if entry.status is None:
                raise Refused(Refusal.UNREADABLE)
            is_wanted = entry.location == self._source or not shard_name or shard_name.search(entry.path)
            if is_wanted and not stat.S_ISDIR(entry.status.st_mode):
                yield entry

    def _rows_at(self, entry: Entry) -> Iterator[Row]:
        self._files += 1
        # What the source itself is called is no part of a row.
        name = "" if entry.location == self._source else _MAILDIR_STATE.sub(r"cur/\1", entry.path)
        if self._kind is SourceKind.MAIL and not (entry.status and stat.S_ISREG(entry.status.st_mode)):
            yield Row(b"", name, Rejection.NOT_A_FILE)
            return
        with self._opened(entry.location) as file:
            if self._kind is SourceKind.PARQUET:
                yield from _lines(io.BufferedReader(_Chunks(self._parquet_as_lines(entry.location))))
            elif self._kind is SourceKind.JSONL:
                yield from _lines(_unzipped(file))
            else:
                yield from _mail(_unzipped(file), name)

    @contextlib.contextmanager
    def _opened(self, location: Path) -> Iterator[IO[bytes]]:
        with open_listed(location) as file:
            before = os.fstat(file.fileno())
            for chunk in () if self._max_rows else chunks_of(file):
                self._hash.update(chunk)
            file.seek(0)
            self._open = file
            try:
                yield file
            finally:
                self._open = None
            after = os.fstat(file.fileno())
            if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
                raise Refused(Refusal.CHANGED)
            self._finished_bytes += after.st_size

    def _parquet_as_lines(self, location: Path) -> Iterator[bytes]:
        try:
            for reply in self._nursery.run(
                parquet.TASK, [BytesValue(value=bytes(location))], parquet.SECONDS
            ):
                yield BytesValue.FromString(reply).value
        except FileFailure as failure:
            has_no_body = failure.code == parquet.NO_BODY_COLUMN
            raise Refused(Refusal.NO_BODY_COLUMN if has_no_body else Refusal.DAMAGED_PARQUET) from None


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = iter(chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count


def _head(file: IO[bytes]) -> bytes:
    return cast(io.BufferedReader, file).peek(_HEAD_BYTES)[:_HEAD_BYTES]


def _unzipped(file: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=file)) if _head(file).startswith(_GZIP) else file


def _lines(file: IO[bytes]) -> Iterator[Row]:
    """Unlike `corpus.lines`, it keeps blank lines, and tells one long line from another."""
    reader = io.TextIOWrapper(file, json.detect_encoding(_head(file)), "surrogateescape")
    while line := reader.readline(MAX_ROW_BYTES + 1):
        if len(line.removesuffix("\n")) <= MAX_ROW_BYTES:
            # Files that were joined have a byte-order mark at each joint.
            yield Row(line.removeprefix("\ufeff").strip().encode(errors="surrogateescape"))
            continue
        digest = hashlib.sha256()
        while line:
            digest.update(line.removesuffix("\n").encode(errors="surrogateescape"))
            line = "" if line.endswith("\n") else reader.readline(CHUNK_BYTES)
        yield Row(digest.digest(), None, Rejection.TOO_LARGE)
    reader.detach()


def _mail(file: IO[bytes], name: str) -> Iterator[Row]:
    head = _head(file)
    if not looks_like_mbox(head.decode(json.detect_encoding(head), "replace")):
        yield _message(file.read(MAX_ROW_BYTES + 1), name, chunks_of(file))
        return
    # The box is its messages' folder, unless it is one message that kept its envelope.
    is_message = name.lower().endswith(".eml") or _MAILDIR_STATE.search(name)
    inside = name if is_message or not name else f"{name}/message"
    try:
        for message in messages_in(Source(file)):
            yield _message(message, inside)
    except FileFailure:
        raise Refused(Refusal.DAMAGED_MBOX) from None


def _message(data: bytes, name: str, rest: Iterable[bytes] = ()) -> Row:
    if len(data) <= MAX_ROW_BYTES:
        return Row(data, name)
    digest = hashlib.sha256(data)
    for chunk in rest:
        digest.update(chunk)
    return Row(digest.digest(), name, Rejection.TOO_LARGE)
