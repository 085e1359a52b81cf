"""Writes the clean files."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from deid_engine.report.manifest import ManifestEntry
from scrubgate import git_folder
from scrubgate.orchestrator.items import SourceFile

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
