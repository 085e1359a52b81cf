"""Writes a job's output to a place, where it counts only once the report's envelope is there."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from deid_engine.report import manifest
from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.storage.claims import CLEAN, ENVELOPE, RENEWAL_SECONDS, check_claim
from scrubgate.storage.folder import DRAFT
from scrubgate.storage.place import EntryType, Place
from scrubgate.storage.streams import File, files_in, store_files
from scrubgate.v1.files_pb2 import FileItem

_IN_OUT = {CLEAN, "forensics.json", "held.jsonl.gz", "scrub-report.json"}
_MANIFEST = f"{CLEAN}/{manifest.REPORT_FOLDER}/{manifest.MANIFEST_FILE}"


class Withheld(NamedTuple):
    envelope: bytes | None
    for_the_deal: dict[str, bytes]  # By path: the identity map, and all else that OUT must never hold.


def write_out(
    items: Iterable[FileItem],
    out: Place,
    job_id: str | None = None,
    commit: Callable[[dict[str, bytes]], None] = lambda for_the_deal: None,
) -> None:
    """All of `write_files` and, if the stream has an envelope, `finish_out`."""
    withheld = write_files(items, out, job_id)
    if withheld.envelope is not None:
        commit(withheld.for_the_deal)
        finish_out(out, withheld.envelope, job_id)


def write_files(items: Iterable[FileItem], out: Place, job_id: str | None = None) -> Withheld:
    """With `job_id`, it stops when the claim is no longer that job's. It may be done again."""
    kept: dict[str, bytes] = {}

    def while_claimed() -> Iterator[FileItem]:
        checked = 0.0
        for item in items:
            # The wall clock also counts the time for which a machine was suspended.
            if job_id and abs(time.time() - checked) > RENEWAL_SECONDS:
                check_claim(out, job_id)
                checked = time.time()
            yield item

    def to_write() -> Iterator[File]:
        for entry, chunks in files_in(while_claimed()):
            if entry.type > EntryType.EMPTY_FOLDER:
                raise TransientFailure("The job could not read back one of its own files.")
            if entry.path == ENVELOPE or entry.path.partition("/")[0] not in _IN_OUT:
                kept[entry.path] = b"".join(chunks)
            else:
                yield entry, chunks

    store_files(to_write(), out)
    return Withheld(kept.pop(ENVELOPE, None), kept)


def finish_out(out: Place, envelope: bytes | None, job_id: str | None = None) -> None:
    """Writes the envelope, if `clean/` has just the names and sizes that its manifest lists."""
    if envelope is None:
        raise JobFailure("The job gave back no report.")
    if job_id:
        check_claim(out, job_id)
    listed = map(manifest.parse_line, _lines(out.read(_MANIFEST)))
    if _fingerprint((each.path, each.size) for each in listed) != _fingerprint(_shipped(out / CLEAN)):
        raise TransientFailure("OUT does not hold just what the job wrote, so it gets no report.")
    if not out.create(ENVELOPE, envelope) and out.get(ENVELOPE) != envelope:
        raise JobFailure("OUT already has a report, and is never overwritten.")


def _shipped(clean: Place) -> Iterator[tuple[str, int]]:
    for entry in clean.entries():
        if entry.path.rpartition("/")[2].startswith(DRAFT):  # Of a writer that was killed.
            clean.remove([entry.path])
        elif entry.type != EntryType.EMPTY_FOLDER and not manifest.is_proof(entry.path):
            yield entry.path, entry.size


def _fingerprint(files: Iterable[tuple[str, int]]) -> int:
    """The same in any order, so neither side is held in memory."""
    return sum(int.from_bytes(hashlib.sha256(ascii(file).encode()).digest()) for file in files)


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line + b"\n" for line in lines)
