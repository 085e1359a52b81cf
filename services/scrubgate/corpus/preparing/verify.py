"""Checks a run by computing again all that can be computed from it. No message quotes a record."""

import hashlib
import heapq
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from scrubgate.corpus.lines import json_line
from scrubgate.corpus.preparing import setting
from scrubgate.corpus.preparing.checks import derived_differences, fault_in_record, fault_in_rejection
from scrubgate.corpus.preparing.digests import json_document, line_digest, position_of
from scrubgate.corpus.preparing.pinned import pinned
from scrubgate.corpus.preparing.private import WorkFolder, closing, is_private, open_folder
from scrubgate.corpus.preparing.profile import Tally
from scrubgate.corpus.preparing.reading import Progress
from scrubgate.corpus.preparing.schemas import (
    COMMITTED,
    MANIFEST,
    PREPARED,
    PROFILE,
    RECEIPT,
    REJECTIONS,
    Artifact,
    Manifest,
    Marker,
    Receipt,
    Record,
    RejectedRow,
)
from scrubgate.errors import JobFailure, UsageProblem

Stored = TypeVar("Stored", bound=Mapping[str, object])

_MARKER, _MANIFEST, _RECEIPT = TypeAdapter(Marker), TypeAdapter(Manifest), TypeAdapter(Receipt)
_RECORD, _REJECTION = TypeAdapter(Record), TypeAdapter(RejectedRow)
_LONGEST_DOCUMENT = 1 << 20
_LONGEST_LINE = 256 << 20
_LINES_BETWEEN_REPORTS = 1000
_LATER_FORMAT = re.compile(rb'"format": "scrubgate\.corpus\.commit\.v(?!1")\d+"')


def verify(
    run_folder: Path,
    scratch: Path,
    known_manifest_sha256: str | None = None,
    progress: Progress = lambda phase, done, total: None,
) -> dict[str, Any]:
    """Gives the summary, or raises JobFailure."""
    with closing(open_folder(scratch)) as parent:
        if not is_private(os.fstat(parent)):
            raise UsageProblem("--scratch-dir must be yours alone: make one with `install -d -m 700 DIR`.")
        if scratch.resolve().is_relative_to(run_folder.resolve()):
            raise UsageProblem("--scratch-dir must lie outside the run.")
        with pinned(run_folder) as run, WorkFolder(parent) as work:
            manifest, manifest_sha256 = _sealed_manifest(run.files)
            if known_manifest_sha256 not in (None, manifest_sha256):
                raise JobFailure("The run's manifest is not the one that --manifest-sha256 names.")
            verification = _Verification(run.files, manifest, Tally(work.database()))
            verification.check_lines(progress)
            verification.check_aggregates()
    # Anyone can write another release into a manifest, so the claim alone excuses nothing.
    if verification.not_recomputed and known_manifest_sha256 is None:
        raise JobFailure(
            f"Some records have {' and '.join(sorted(verification.not_recomputed))} that their text does not "
            f"give here, and the run says that it differs in {', '.join(verification.differs_in)}. Give "
            "--manifest-sha256 as `corpus prepare` printed it, or verify it where it was prepared."
        )
    return verification.tally.summary(manifest_sha256, manifest["setting"]["provenance"]) | {
        "differs_in": verification.differs_in,
        "not_recomputed": dict(sorted(verification.not_recomputed.items())),
        "private": run.is_private,
    }


def _sealed_manifest(files: Mapping[str, IO[bytes]]) -> tuple[Manifest, str]:
    """With the marker and the receipt checked against it."""
    contents = {name: files[name].read(_LONGEST_DOCUMENT) for name in (COMMITTED, MANIFEST, RECEIPT)}
    if _LATER_FORMAT.search(contents[COMMITTED]):
        raise JobFailure("A later release of Scrubgate prepared this run: upgrade to verify it.")
    marker = _read(_MARKER, contents[COMMITTED], json_document, COMMITTED)
    for name, sha256 in ((MANIFEST, marker["manifest_sha256"]), (RECEIPT, marker["receipt_sha256"])):
        _require(
            hashlib.sha256(contents[name]).hexdigest() == sha256, f"{name} is not the one that was committed"
        )
    manifest = _read(_MANIFEST, contents[MANIFEST], json_document, MANIFEST)
    receipt = _read(_RECEIPT, contents[RECEIPT], json_document, RECEIPT)
    rows, provenance = manifest["counts"]["source_rows"], manifest["setting"]["provenance"]
    _require(
        provenance["expected_rows"] in (None, rows) and rows <= (provenance["max_rows"] or rows),
        f"{MANIFEST} counts other rows than its source was to have",
    )
    transport = receipt["transport"]
    _require(
        receipt["rows_read"] == rows
        and transport["files"] > 0
        and (transport["sha256"] is None) == bool(provenance["max_rows"])
        and (receipt["source_kind"] != "hub" or bool(provenance["dataset"] and provenance["revision"])),
        f"{RECEIPT} does not agree with {MANIFEST}",
    )
    return manifest, marker["manifest_sha256"]


def _read(schema: TypeAdapter[Stored], data: bytes, write: Callable[[Stored], bytes], where: str) -> Stored:
    try:
        content = schema.validate_json(data)
    except ValidationError:
        raise JobFailure(f"{where} does not fit its schema.") from None
    # A repeated key, for one, could hide text that no check sees.
    _require(write(content) == data, f"{where} is not in its canonical form")
    return content


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise JobFailure(f"{otherwise}.")


class _Lines(Generic[Stored]):
    def __init__(self, name: str, file: IO[bytes], schema: TypeAdapter[Stored]) -> None:
        self._name, self._file, self._schema = name, file, schema
        self._hash = hashlib.sha256()

    def __iter__(self) -> Iterator[tuple[str, Stored]]:
        for number, line in enumerate(iter(lambda: self._file.readline(_LONGEST_LINE), b""), 1):
            self._hash.update(line)
            where = f"Line {number} of {self._name}"
            content = _read(self._schema, line, json_line, where)
            _require(content["line_sha256"] == line_digest(content), f"{where} is not the one hashed")
            yield where, content

    def artifact(self) -> Artifact:
        return Artifact(sha256=self._hash.hexdigest(), bytes=self._file.tell())


class _Verification:
    def __init__(self, files: Mapping[str, IO[bytes]], manifest: Manifest, tally: Tally) -> None:
        self._files, self._manifest, self.tally = files, manifest, tally
        self._records = _Lines(PREPARED, files[PREPARED], _RECORD)
        self._rejections = _Lines(REJECTIONS, files[REJECTIONS], _REJECTION)
        self.not_recomputed: Counter[str] = Counter()
        stored = manifest["setting"]
        here: Mapping[str, object] = setting.environment()
        self.differs_in = [name for name, value in stored["environment"].items() if here[name] != value]
        if stored["policies"] != setting.policies():
            _require(
                "code_sha256" in self.differs_in, f"{MANIFEST} names policies that its code does not have"
            )
            self.differs_in.append("policies")

    def check_lines(self, progress: Progress) -> None:
        """The two files are read as one, so that a row cannot be in both."""
        last, total = "", os.fstat(self._files[PREPARED].fileno()).st_size
        merged = heapq.merge(self._checked_records(), self._checked_rejections())
        for number, (position, where) in enumerate(merged):
            _require(position > last, f"{where} is repeated or out of order")
            last = position
            if number % _LINES_BETWEEN_REPORTS == 0:
                progress("Verifying", self._files[PREPARED].tell(), total)

    def check_aggregates(self) -> None:
        manifest, tally = self._manifest, self.tally
        profile = self._files[PROFILE].read(_LONGEST_DOCUMENT)
        artifacts = {
            PREPARED: self._records.artifact(),
            REJECTIONS: self._rejections.artifact(),
            PROFILE: Artifact(sha256=hashlib.sha256(profile).hexdigest(), bytes=len(profile)),
        }
        for name, artifact in artifacts.items():
            _require(manifest["artifacts"].get(name) == artifact, f"{name} is not the one in {MANIFEST}")
        _require(
            tally.commitment.hexdigest() == manifest["source_commitment"],
            "The records and rejections are not the rows that were committed to",
        )
        expected = json_document(tally.manifest(manifest["setting"], artifacts))
        _require(json_document(manifest) == expected, f"{MANIFEST} does not agree with the records")
        expected = json_document(tally.profile(manifest["setting"]))
        _require(profile == expected, f"{PROFILE} does not agree with the records")

    def _checked_records(self) -> Iterator[tuple[str, str]]:
        for where, record in self._records:
            if fault := fault_in_record(record, self._manifest["setting"]["limits"]):
                raise JobFailure(f"{where} has {fault}.")
            for what in derived_differences(record):
                # Other code, or another Python's tables, may rightly come to something else.
                _require(bool(self.differs_in), f"{where} has {what} that its text does not give")
                self.not_recomputed[what] += 1
            self.tally.add_record(record)
            yield self._position(record["source_sha256"]), where

    def _checked_rejections(self) -> Iterator[tuple[str, str]]:
        for where, row in self._rejections:
            if fault := fault_in_rejection(row):
                raise JobFailure(f"{where} has {fault}.")
            self.tally.add_rejection(row)
            yield self._position(row["source_sha256"]), where

    def _position(self, source_sha256: str) -> str:
        return position_of(source_sha256, self._manifest["source_commitment"])
