"""A job's working data on disk, under a key that dies with the process."""

import itertools
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from scrubgate.errors import ScratchFull, TransientFailure
from scrubgate.full_disk import is_a_full_disk

_NONCE_BYTES = 12


class Store:
    """Named streams of chunks. Any thread may append to one, or read one."""

    def __init__(self, path: Path) -> None:
        self._box = AESGCM(AESGCM.generate_key(256))
        self._lock = threading.Lock()
        self._order = itertools.count()
        self._failure: TransientFailure | None = None
        self._database = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        # Nothing here outlives the job, so nothing is spent on surviving a crash.
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
            "PRAGMA locking_mode = EXCLUSIVE;"
            "CREATE TABLE chunks (position INTEGER PRIMARY KEY, stream TEXT, sealed BLOB);"
            "CREATE INDEX by_stream ON chunks (stream, position);"
            "BEGIN;"  # Never ended, so a page is written only when the cache is full.
        )

    def append(self, stream: str, chunk: bytes) -> None:
        position = next(self._order)  # No two chunks have one, so it is also the nonce.
        sealed = self._box.encrypt(position.to_bytes(_NONCE_BYTES), chunk, stream.encode())
        self._execute("INSERT INTO chunks VALUES (?, ?, ?)", position, stream, sealed)

    def read(self, stream: str) -> Iterator[bytes]:
        query = "SELECT position, sealed FROM chunks WHERE stream = ? AND position > ? ORDER BY 1 LIMIT 1"
        position = -1
        while True:
            if (row := self._execute(query, stream, position)) is None:
                return
            position = row[0]
            yield self._box.decrypt(position.to_bytes(_NONCE_BYTES), row[1], stream.encode())

    def drop(self, *streams: str) -> None:
        for stream in streams:
            self._execute("DELETE FROM chunks WHERE stream = ?", stream)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _execute(self, statement: str, *values: object) -> Any:
        """A failed write may undo earlier ones, and a lost stream reads as an empty one. So it is final."""
        with self._lock:
            if self._failure is None:
                try:
                    return self._database.execute(statement, values).fetchone()
                except sqlite3.OperationalError as error:
                    broken = TransientFailure(
                        f"The disk for temporary files failed ({error.sqlite_errorname})."
                    )
                    self._failure = ScratchFull() if is_a_full_disk(error) else broken
            raise self._failure
