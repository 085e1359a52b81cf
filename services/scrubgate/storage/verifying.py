"""Verifies a copy where it lies in a bucket. Only the report's folder is downloaded to disk."""

import functools
import hashlib
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from deid_engine.report.manifest import REPORT_FOLDER, ManifestEntry, is_proof
from scrubgate import trust, verification
from scrubgate.storage.bucket import Prefix
from scrubgate.storage.claims import CLEAN
from scrubgate.storage.place import Entry, Place, Unreadable, is_plain

_PROOF = re.compile(rf"{REPORT_FOLDER}/\w[\w.-]{{0,100}}", re.ASCII)


def verify_bucket(out: Place, keys: Iterable[trust.TrustedKey]) -> tuple[verification.Verdict, Place]:
    """And the prefix that was checked: `out`, or its `clean/`."""
    is_out = not any((out / REPORT_FOLDER).entries()) and any((out / CLEAN / REPORT_FOLDER).entries())
    clean = out / CLEAN if is_out else out
    assert isinstance(clean, Prefix)
    with tempfile.TemporaryDirectory(prefix="scrubgate-") as folder:
        proof = {
            f"{REPORT_FOLDER}/{each.path}" for each in (clean / REPORT_FOLDER).entries() if not each.type
        }
        proof = {path for path in proof if _PROOF.fullmatch(path) and is_proof(path)}
        for path in proof:
            Path(folder, REPORT_FOLDER).mkdir(exist_ok=True)
            with Path(folder, path).open("xb") as file:
                file.writelines(clean.read(path))
        return verification.verify(Path(folder), [], keys, _found(clean, proof)), clean


def _found(clean: Prefix, proof: set[str]) -> Iterator[verification.Found]:
    def hashed(entry: Entry) -> verification.Found:
        return entry.path, functools.partial(_difference, _measured(clean, entry.path))

    yield from clean.each(hashed, (each for each in clean.objects() if not _is_passed_over(each, proof)))


def _is_passed_over(entry: Entry, proof: set[str]) -> bool:
    is_a_marker = not entry.size and (
        not entry.path or (entry.path.endswith("/") and is_plain(entry.path[:-1]))
    )
    return is_a_marker or entry.path in proof


def _measured(clean: Place, path: str) -> tuple[int, str] | None:
    if not is_plain(path):
        return None
    size, digest = 0, hashlib.sha256()
    try:
        for chunk in clean.read(path):
            size += len(chunk)
            digest.update(chunk)
    except Unreadable:
        return None
    return size, digest.hexdigest()


def _difference(measured: tuple[int, str] | None, expected: ManifestEntry) -> str | None:
    if measured is None:
        return "unreadable"
    return None if measured == (expected.size, expected.sha256) else "changed"
