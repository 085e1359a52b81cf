"""Reads a source once into a spool, then writes its rows in an order of their own."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Literal

from scrubgate.corpus.lines import json_line
from scrubgate.corpus.preparing import hub, setting
from scrubgate.corpus.preparing.digests import Commitment, json_document, position_of
from scrubgate.corpus.preparing.profile import Tally
from scrubgate.corpus.preparing.reading import NO_BODY_COLUMN, REPLY, Progress, Reading, Reply, Source
from scrubgate.corpus.preparing.records import line_for
from scrubgate.corpus.preparing.schemas import (
    MANIFEST,
    PREPARED,
    PROFILE,
    RECEIPT,
    REJECTIONS,
    Artifact,
    Marker,
    Provenance,
    Receipt,
    Setting,
    StoredLimits,
)
from scrubgate.corpus.preparing.transaction import Transaction, transaction
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.mail_rows import Limits, Rejection

_ROWS_BETWEEN_REPORTS = 1000
_NOT_JSONL = "The source is not JSONL, which has one object on each line."
_WHY_NO_RECORD: dict[str, str] = {
    Rejection.NO_BODY_COLUMN: NO_BODY_COLUMN,
    Rejection.MALFORMED_JSON: _NOT_JSONL,
    Rejection.NOT_AN_OBJECT: _NOT_JSONL,
    Rejection.INVALID_ENCODING: "The source is not JSONL in UTF-8.",
    Rejection.NOT_MAIL: "The source has no file that opens with mail headers.",
}


def prepare(
    source: Source | None,
    out: Path,
    provenance: Provenance,
    limits: Limits = Limits(),  # noqa: B008
    *,
    allow_unignored: bool = False,
    progress: Progress = lambda phase, done, total: None,
) -> dict[str, Any]:
    """With no `source`, the data set that `provenance` names is downloaded. Gives the summary."""
    started = time.monotonic()
    if source:
        _check_source(source.path, out)
    else:
        hub.require_pin(provenance)
    kind: Literal["jsonl", "parquet", "mail", "hub"] = source.kind.value if source else "hub"
    with transaction(out, allow_unignored=allow_unignored) as run:
        source = source or hub.download(provenance, run.work.folder("download"), progress)
        reading = Reading(source, limits, provenance["max_rows"], run.work.folder("parser"))
        database = run.work.database()
        spool, tally = _Spool(run.work.create("spool"), database), Tally(database)
        with contextlib.closing(reading.rows(progress)) as rows:
            spool.fill(rows)
        _check_rows(spool.commitment.rows, provenance["expected_rows"])
        artifacts = _write_lines(run, spool.in_order(progress), tally)
        told = Setting(
            provenance=provenance,
            limits=StoredLimits(**limits._asdict()),  # type: ignore[typeddict-item]
            policies=setting.policies(),
            environment=setting.environment(),
        )
        artifacts[PROFILE] = run.write(PROFILE, json_document(tally.profile(told)))
        manifest = run.write(MANIFEST, json_document(tally.manifest(told, artifacts)))
        receipt = Receipt(
            format="scrubgate.corpus.receipt.v1",
            source_kind=kind,
            transport=reading.transport,
            rows_read=spool.commitment.rows,
            elapsed_seconds=round(time.monotonic() - started, 3),
        )
        marker = Marker(
            format="scrubgate.corpus.commit.v1",
            manifest_sha256=manifest["sha256"],
            receipt_sha256=run.write(RECEIPT, json_document(receipt))["sha256"],
        )
        run.commit(json_document(marker))
    return tally.summary(manifest["sha256"], provenance) | {"confined": reading.transport["confined"]}


def _check_source(path: Path, out: Path) -> None:
    if not (path.is_file() or path.is_dir()):
        raise UsageProblem(f"The source {path} is neither a file nor a folder.")
    if out.resolve().is_relative_to(path.resolve()):
        raise UsageProblem("--output-dir must lie outside the source.")


def _check_rows(rows: int, expected: int | None) -> None:
    if not rows:
        raise JobFailure("The source has no rows. In a folder, shards must end in .jsonl(.gz) or .parquet.")
    if expected and rows != expected:
        raise JobFailure(f"The source has {rows:,} rows where {expected:,} were expected.")


def _write_lines(run: Transaction, replies: Iterator[tuple[Reply, int]], tally: Tally) -> dict[str, Artifact]:
    prepared, rejections = run.create(PREPARED), run.create(REJECTIONS)
    for reply, occurrences in replies:
        line = line_for(reply, occurrences)
        if "reason" in line:
            tally.add_rejection(line)
            rejections.write(json_line(line))
        else:
            tally.add_record(line)
            prepared.write(json_line(line))
    if not tally.counts()["records"]:
        [(reason, _)] = tally.reasons.most_common(1)
        raise JobFailure(_WHY_NO_RECORD.get(reason, f"No row can be used; most are rejected as `{reason}`."))
    return {PREPARED: prepared.artifact(), REJECTIONS: rejections.artifact()}


class _Spool:
    """The parser's replies in a file, and where each lies in the database."""

    def __init__(self, file: IO[bytes], database: sqlite3.Connection) -> None:
        self.commitment = Commitment()
        self._file, self._database = file, database
        database.execute("CREATE TABLE arrived (digest, start, size)")
        database.execute(
            "CREATE TABLE ordered (position PRIMARY KEY, start, size, occurrences) WITHOUT ROWID"
        )

    def fill(self, rows: Iterator[tuple[str, bytes]]) -> None:
        start = 0
        for digest, reply in rows:
            self.commitment.add(digest)
            self._database.execute("INSERT INTO arrived VALUES (?, ?, ?)", (digest, start, len(reply)))
            start += self._file.write(reply)
        self._file.flush()

    def in_order(self, progress: Progress) -> Iterator[tuple[Reply, int]]:
        """Each distinct row, with how often it occurs."""
        commitment, database = self.commitment.hexdigest(), self._database
        database.executemany(
            "INSERT INTO ordered VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET occurrences = occurrences + 1",
            (
                (bytes.fromhex(position_of(digest, commitment)), start, size)
                for digest, start, size in database.execute("SELECT * FROM arrived")
            ),
        )
        done, total = 0, self._file.tell()
        ordered = database.execute("SELECT start, size, occurrences FROM ordered ORDER BY position")
        for number, (start, size, occurrences) in enumerate(ordered):
            if number % _ROWS_BETWEEN_REPORTS == 0:
                progress("Writing", done, total)
            done += size * occurrences
            yield REPLY.validate_json(os.pread(self._file.fileno(), size, start)), occurrences
