"""Finds the deal that a copy came from."""

import hashlib
from pathlib import Path

from deid_engine.report.manifest import ENVELOPE_FILE, REPORT_FOLDER
from scrubgate.desk.drawer import deal_with
from scrubgate.errors import UsageProblem
from scrubgate.verification import clean_folder


def report_sha256(out: Path) -> str:
    path = clean_folder(out) / REPORT_FOLDER / ENVELOPE_FILE
    if not path.is_file():
        raise UsageProblem(
            f"{out} is not a job's output folder: it has no clean/{REPORT_FOLDER}/{ENVELOPE_FILE}."
        )
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def deal_of(out: Path) -> Path:
    if deal := deal_with(report_sha256(out)):
        return deal
    raise UsageProblem(f"Cannot find the deal that {out} was made in: give it with --deal.")
