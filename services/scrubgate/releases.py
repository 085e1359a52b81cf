"""Whether a copy may be delivered."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from deid_engine.report.manifest import RELEASE_FILE, REPORT_FOLDER
from deid_engine.report.release import CONSENTS, consents_needed
from deid_engine.report.schema import Report
from scrubgate import trust, verification
from scrubgate.desk.records import record_of
from scrubgate.errors import JobFailure


class Released(NamedTuple):
    clean: Path
    report: Report
    release: Report
    sha256: str  # Of release.json: what the next envelope names as its parent.


def deliverable(out: Path, keys: Iterable[trust.TrustedKey], deal_folder: Path | None = None) -> Released:
    """Raises JobFailure unless OUT is released, unchanged since, and has the consents that it needs.

    With the deal, the release must also be that deal's, and not withdrawn.
    """
    verdict = verification.verify(out, [], keys)
    if not (verdict.ok and verdict.report):
        raise JobFailure(f"This copy is not what was signed ({verdict.problems[0]}): scrub the source again.")
    if verdict.delivery:
        raise JobFailure("This copy is already marked for a buyer: deliver the OUT that it came from.")
    if not verdict.release:
        raise JobFailure("This copy has not been released: review it with `scrubgate review`.")
    require_consent(verdict.report, verdict.release)
    sha256 = hashlib.sha256((verdict.folder / REPORT_FOLDER / RELEASE_FILE).read_bytes()).hexdigest()
    if deal_folder:
        require_standing(deal_folder, verdict.release["parent"], sha256)
    return Released(verdict.folder, verdict.report, verdict.release, sha256)


def require_standing(deal_folder: Path, report_sha256: str, release_sha256: str) -> None:
    record = record_of(deal_folder, report_sha256)
    if not record.is_file() or hashlib.sha256(record.read_bytes()).hexdigest() != release_sha256:
        raise JobFailure(
            f"This copy's release was withdrawn or replaced, or is not one of the deal in {deal_folder}."
        )


def require_consent(report: Report, release: Report) -> None:
    for consent in consents_needed(report):
        if consent not in release["consent"]:
            raise JobFailure(
                f"This copy has {CONSENTS[consent]}, and the desk has recorded no consent: "
                f"once you have it, run `scrubgate review OUT --consent {consent}`."
            )
