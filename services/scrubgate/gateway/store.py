"""What clients keep here: uploads, jobs and results.

A file is written before its row and erased after it, so a crash can only leave a file that no row names.
Those are erased when the store is opened. Only on a full disk does a file go before its row.
"""

import fcntl
import re
import secrets
import shutil
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from grpc import StatusCode

from scrubgate import transfer
from scrubgate.errors import UsageProblem
from scrubgate.gateway.database import open_database
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.vault import Vault
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem

Table = Literal["jobs", "uploads"]

_PARTS = ("request", "files", "finish", "error")  # A vault file is named ID.PART. An upload has only files.
_ROW_BYTES = 4096  # What the smallest file takes of a disk, and so of a quota.
_UNFINISHED_JOBS = 1000
_PAGE_SIZE = 100
_IS_BEING_READ = "EXISTS (SELECT 1 FROM jobs reader WHERE source_id = {}.id AND finished IS NULL)"
_UPLOAD_OF_ONE_JOB = (
    "SELECT 1 FROM uploads WHERE id = ?1 AND (SELECT count(*) FROM jobs WHERE source_id = ?1) = 1"
)


class Limits(NamedTuple):
    source_bytes: int
    source_files: int
    quota_bytes: int
    keep_seconds: float


class Store:
    def __init__(self, folder: Path, storage_key: bytes, limits: Limits) -> None:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock_file = (folder / "lock").open("ab")
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.vault = Vault(folder / "objects", storage_key)
        except BlockingIOError:
            raise UsageProblem(f"Another gateway is using the store in {folder}.") from None
        except OSError as error:
            raise UsageProblem(f"Cannot keep a store in {folder} ({error.strerror}).") from None
        self._limits = limits
        self.changed = threading.Condition()  # Also the lock around whatever takes several statements.
        self._database = open_database(folder / "gateway.sqlite", self.vault.digest(b"storage key"))
        self._arriving: Counter[str] = Counter()  # Bytes of unfinished writes, by client.
        wanted = {f"{row['id']}.files" for row in self.query("SELECT id FROM uploads")}
        wanted.update(name for row in self.query("SELECT * FROM jobs") for name in _files_of(row))
        self.vault.erase(*self.vault.names() - wanted)
        self.work = folder / "work"  # By job: what its earlier attempts have detected.
        self._erase_work(*(each.name for each in self.work.glob("*") if f"{each.name}.request" not in wanted))

    def query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self.changed:
            return self._database.execute(statement, values).fetchall()

    def change(self, statement: str, *values: object) -> None:
        with self.changed:
            self._database.execute(statement, values)
            self.changed.notify_all()

    def row(self, table: Table, client: str, its_id: str) -> sqlite3.Row:
        for row in self.query(f"SELECT * FROM {table} WHERE client = ? AND id = ?", client, its_id):
            return row
        raise Refusal(StatusCode.NOT_FOUND, f"There is no such {table.removesuffix('s')}.")

    def page(self, table: Table, client: str, size: int, token: str) -> tuple[list[sqlite3.Row], bool]:
        """The rows after the one whose `page_token` is given, newest first, and whether more follow."""
        place = re.fullmatch(r"([0-8]?[0-9]{1,18})-([0-9a-f]{32})", token)
        if token and not place:
            raise Refusal(StatusCode.INVALID_ARGUMENT, "The page token is not one that this gateway gave.")
        size = min(size or _PAGE_SIZE, _PAGE_SIZE)
        rows = self.query(
            f"SELECT * FROM {table} WHERE client = ? AND (created, id) < (?, ?) "
            "ORDER BY created DESC, id DESC LIMIT ?",
            client,
            *((int(place[1]), place[2]) if place else (float("inf"), "")),
            size + 1,
        )
        return rows[:size], len(rows) > size

    def require_fit(self, client: str, expected: api.Volume) -> None:
        self.require_size(expected)
        self._require_room(client, expected.bytes)

    def add_upload(self, client: str, untrusted_items: Iterable[FileItem]) -> sqlite3.Row:
        upload_id, volume = secrets.token_hex(16), api.Volume()
        size = self.write_files(client, upload_id, self.within_limits(untrusted_items, volume))
        with self.changed:
            self._insert(
                "INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(upload_id, client, volume.files, volume.bytes, size, time.time_ns(), self.expiry()),
            )
            return self.row("uploads", client, upload_id)

    def within_limits(self, untrusted_items: Iterable[FileItem], volume: api.Volume) -> Iterator[FileItem]:
        """A source's items, checked, and counted into `volume`."""
        try:
            for item in transfer.checked(untrusted_items):
                volume.files += item.HasField("entry")
                volume.bytes += len(item.chunk)
                self.require_size(volume)
                yield item
        except transfer.InvalidStream as problem:
            raise Refusal(StatusCode.INVALID_ARGUMENT, f"The files cannot be used: {problem}.") from None
        if not volume.files:
            raise Refusal(StatusCode.INVALID_ARGUMENT, "The source is empty.")

    def write_files(self, client: str, its_id: str, items: Iterable[FileItem]) -> int:
        reserved = 0

        def records() -> Iterator[bytes]:
            nonlocal reserved
            for batch in transfer.in_messages(items):
                record = api.CreateUploadRequest(items=batch).SerializeToString()
                with self.changed:
                    self._require_room(client, len(record))
                    self._arriving[client] += len(record)
                    reserved += len(record)
                yield record

        try:
            return self.vault.write(f"{its_id}.files", records())
        finally:
            with self.changed:
                self._arriving[client] -= reserved

    def read_files(self, its_id: str) -> Iterator[FileItem]:
        """An upload, or a job's result."""
        for record in self.vault.read(f"{its_id}.files"):
            yield from api.CreateUploadRequest.FromString(record).items

    def add_job(
        self,
        client: str,
        request: api.SubmitJobRequest,
        admit: Callable[[], None],
        note: Callable[[str], None] = lambda job_id: None,
    ) -> sqlite3.Row:
        """`admit` judges only a new request: a repeat gets its job, whatever has changed since."""
        content = request.SerializeToString(deterministic=True)
        digests = self.vault.digest(request.idempotency_key.encode()), self.vault.digest(content)
        if earlier := self._earlier_job(client, *digests):
            return earlier
        admit()
        with self.changed:
            if earlier := self._earlier_job(client, *digests):
                return earlier
            source_id = self._source_id(client, request.source)
            is_a_rescrub = request.type == api.JOB_TYPE_SCRUB and request.source.job_id
            if is_a_rescrub and self.row("jobs", client, source_id)["type"] != api.JOB_TYPE_PULL:
                raise Refusal(StatusCode.INVALID_ARGUMENT, "A scrub job reads no job's result but a pull's.")
            named = (*request.deal.map_upload_ids, request.delivery.deliveries_upload_id)
            for upload_id in filter(None, named):
                self.row("uploads", client, upload_id)
            waiting = self.query("SELECT 1 FROM jobs WHERE client = ? AND finished IS NULL", client)
            if len(waiting) >= _UNFINISHED_JOBS:
                message = f"A client may have at most {_UNFINISHED_JOBS:,} unfinished jobs."
                raise Refusal(StatusCode.RESOURCE_EXHAUSTED, message)
            self._require_room(client, len(content))
            note(job_id := secrets.token_hex(16))
            size = self.vault.write(f"{job_id}.request", [content])
            self._insert(
                "INSERT INTO jobs (id, client, key_digest, request_digest, type, source_id, state, "
                "stored_bytes, created) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(job_id, client, *digests, request.type, source_id),
                *(api.JOB_STATE_QUEUED, size, time.time_ns()),
            )
            return self.row("jobs", client, job_id)

    def job_id_for(self, client: str, idempotency_key: str) -> str:
        """Empty if there is none."""
        digest = self.vault.digest(idempotency_key.encode())
        rows = self.query("SELECT id FROM jobs WHERE client = ? AND key_digest = ?", client, digest)
        return rows[0]["id"] if rows else ""

    def require_result(self, client: str, job_id: str) -> None:
        if self.row("jobs", client, job_id)["state"] != api.JOB_STATE_SUCCEEDED:
            raise Refusal(StatusCode.FAILED_PRECONDITION, "Only a job that has succeeded has a result.")

    def delete(self, table: Table, client: str, its_id: str) -> None:
        with self.changed:
            row = self.row(table, client, its_id)
            if self.query(f"SELECT 1 FROM {table} WHERE id = ? AND {_IS_BEING_READ.format(table)}", its_id):
                message = "An unfinished job reads it: cancel that job, or wait for it."
                raise Refusal(StatusCode.FAILED_PRECONDITION, message)
            # The upload goes first, so that a delete which a crash cuts short can be repeated.
            if table == "jobs" and self.query(_UPLOAD_OF_ONE_JOB, row["source_id"]):
                self.remove(("uploads", row["source_id"]), (table, its_id))
            else:
                self.remove((table, its_id))

    def expire(self) -> Counter[Table]:
        erased: Counter[Table] = Counter()
        failure = None
        tables: tuple[Table, ...] = ("jobs", "uploads")
        for table in tables:
            due = f"SELECT id FROM {table} WHERE expires <= ? AND NOT {_IS_BEING_READ.format(table)}"
            for [its_id] in self.query(due, now := time.time_ns()):
                try:
                    with self.changed:
                        if self.query(f"{due} AND id = ?", now, its_id):
                            self.remove((table, its_id))
                            erased[table] += 1
                except sqlite3.OperationalError as error:  # The next one may free enough of the disk.
                    failure = error
        if failure:
            raise failure
        return erased

    def expiry(self) -> int:
        return time.time_ns() + int(self._limits.keep_seconds * 1e9)

    def erase_leftovers(self, job_id: str) -> None:
        """What the job no longer needs in its present state, such as the keys of one that has finished."""
        with self.changed:
            rows = self.query("SELECT * FROM jobs WHERE id = ?", job_id)
            self.vault.erase(*{f"{job_id}.{part}" for part in _PARTS}.difference(*map(_files_of, rows)))
            if all(row["finished"] for row in rows):
                self._erase_work(job_id)

    def _insert(self, statement: str, its_id: str, *values: object) -> None:
        try:
            self.change(statement, its_id, *values)
        except sqlite3.Error:
            self._erase(its_id)
            raise

    def remove(self, *rows: tuple[Table, str]) -> None:
        for table, its_id in rows:
            try:
                self.change(f"DELETE FROM {table} WHERE id = ?", its_id)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                    raise
                self._erase(*(each for _, each in rows))  # A delete needs room for its journal.
                self.change(f"DELETE FROM {table} WHERE id = ?", its_id)
            self._erase(its_id)

    def _erase(self, *ids: str) -> None:
        self.vault.erase(*(f"{its_id}.{part}" for its_id in ids for part in _PARTS))
        self._erase_work(*ids)

    def _erase_work(self, *job_ids: str) -> None:
        for job_id in job_ids:
            shutil.rmtree(self.work / job_id, ignore_errors=True)  # A cancelled job may still be writing.

    def _earlier_job(self, client: str, key_digest: bytes, request_digest: bytes) -> sqlite3.Row | None:
        for row in self.query("SELECT * FROM jobs WHERE client = ? AND key_digest = ?", client, key_digest):
            if row["request_digest"] != request_digest:
                raise Refusal(StatusCode.ALREADY_EXISTS, "The idempotency key was used for another request.")
            return row
        return None

    def _source_id(self, client: str, source: api.Source) -> str:
        if source.HasField("upload_id"):
            self.row("uploads", client, source.upload_id)
        elif source.HasField("job_id"):
            self.require_result(client, source.job_id)
        return source.upload_id or source.job_id

    def require_size(self, source: api.Volume) -> None:
        if source.files > self._limits.source_files or source.bytes > self._limits.source_bytes:
            most = f"{self._limits.source_files:,} files and {self._limits.source_bytes:,} bytes"
            raise Refusal(StatusCode.OUT_OF_RANGE, f"A source may have at most {most}.")

    def _require_room(self, client: str, size: int) -> None:
        [[used]] = self.query(
            "SELECT total(stored_bytes + ?2) FROM (SELECT stored_bytes FROM uploads WHERE client = ?1 "
            "UNION ALL SELECT stored_bytes FROM jobs WHERE client = ?1)",
            *(client, _ROW_BYTES),
        )
        if used + self._arriving[client] + size > self._limits.quota_bytes:
            message = f"A client may store {self._limits.quota_bytes:,} bytes: delete some jobs or uploads."
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, message)


def page_token(row: sqlite3.Row) -> str:
    return f"{row['created']}-{row['id']}"


def _files_of(job: sqlite3.Row) -> list[str]:
    parts = {
        api.JOB_STATE_SUCCEEDED: ("files", "finish"),
        api.JOB_STATE_FAILED: ("error",),
        api.JOB_STATE_CANCELLED: (),
    }.get(job["state"], ("request", "error"))
    return [f"{job['id']}.{part}" for part in parts]
