"""Writes the clean files, and the operator's files beside them."""

import gzip
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from deid_engine.report.manifest import ManifestEntry
from scrubgate import git_folder
from scrubgate.orchestrator.items import SourceFile, holds_in
from scrubgate.source_tree import keyed_hash

FORMAT_VERSION = 1
_PLACES_LISTED = 100_000
# A file written this recently was copied or exported for the job. The report gives the job's date,
# so shifting such a time would give away the offset.
_RECENT = timedelta(weeks=4)
NO_TIME = datetime(2000, 1, 1, tzinfo=UTC).timestamp()


def clean_time(modified: float, started: datetime, weeks: int | None) -> float:
    if weeks is None:
        known = min(max(modified, 0), started.timestamp())
        return datetime(datetime.fromtimestamp(known, UTC).year, 1, 1, tzinfo=UTC).timestamp()
    if not weeks:
        return modified
    # Images and packages stamp their files with well-known early times, which would give it away too.
    is_telling = modified > (started - _RECENT).timestamp() or modified <= NO_TIME
    return NO_TIME if is_telling else int(modified) + timedelta(weeks=weeks).total_seconds()


def write_shipped(
    clean: Path, file: SourceFile, chunks: Iterable[bytes], modified: float
) -> Iterator[ManifestEntry]:
    if not file.is_repository:
        yield write_file(clean, file.clean_path, chunks, modified)
        return
    root = "".join(file.clean_path.rpartition("/")[:2])
    (clean / root / git_folder.EMPTY_FOLDER).mkdir(parents=True, exist_ok=True)
    for path, content in git_folder.unframed(chunks, git_folder.CLEAN_FILE):
        yield write_file(clean, root + path, content, modified)


def write_file(clean: Path, path: str, chunks: Iterable[bytes], modified: float) -> ManifestEntry:
    target, digest = clean / path, hashlib.sha256()
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("xb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
        size = file.tell()
    os.utime(target, (modified, modified))
    return ManifestEntry(path, size, digest.hexdigest())


def write_holds(out: Path, files: Sequence[SourceFile], path_key: bytes) -> dict[str, dict[str, object]]:
    """Gives, by item hash, where each held part or record lies in its file."""
    places: dict[str, dict[str, object]] = {}
    with gzip.GzipFile(out / "held.jsonl.gz", "wb", mtime=0) as listing:
        for file in files:
            for number, hold in enumerate(holds_in(file.item)):
                item_hash = keyed_hash(path_key, file.path, hold.place, hold.record or -number)
                line = [keyed_hash(path_key, file.path), hold.code, hold.size, item_hash]
                listing.write(json.dumps(line).encode() + b"\n")
                if len(places) < _PLACES_LISTED:
                    places[item_hash] = {"unit": hold.unit, "part": hold.place, "record": hold.record}
    return places


def write_json(path: Path, content: Mapping[str, object]) -> None:
    path.write_text(json.dumps({"version": FORMAT_VERSION, **content}, indent=2) + "\n")
