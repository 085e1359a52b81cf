"""Finds a copy's report, in a folder or a bucket, and the deal that it came from."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from deid_engine.report.manifest import ENVELOPE_FILE, REPORT_FOLDER
from scrubgate import trust, verification
from scrubgate.desk.drawer import deal_with
from scrubgate.errors import UsageProblem
from scrubgate.storage import Place, place_at

_ENVELOPE = f"{REPORT_FOLDER}/{ENVELOPE_FILE}"


class Copy:
    def __init__(self, out: Path | Place) -> None:
        """`out` is a job's OUT, or its clean/."""
        self._out = out
        self.given = place_at(out) if isinstance(out, Path) else out
        is_a_file = isinstance(out, Path) and out.is_file()
        for clean in () if is_a_file else (self.given, self.given / "clean"):
            if envelope := clean.get(_ENVELOPE):
                self.clean, self.report_sha256 = clean, hashlib.sha256(envelope).hexdigest()
                return
        raise UsageProblem(f"{out} is not a job's output: it has no clean/{_ENVELOPE}.")

    @property
    def proof(self) -> Place:
        return self.clean / REPORT_FOLDER

    def verdict(self, keys: Iterable[trust.TrustedKey]) -> verification.Verdict:
        if isinstance(self._out, Path):
            return verification.verify(self._out, [], keys)
        from scrubgate.storage.verifying import verify_bucket  # It loads the bucket's client.

        return verify_bucket(self._out, keys)[0]

    def is_replaced(self) -> bool:
        return Copy(self._out).report_sha256 != self.report_sha256


def deal_of(out: Path | Place) -> Path:
    if deal := deal_with(Copy(out).report_sha256):
        return deal
    raise UsageProblem(f"Cannot find the deal that {out} was made in: give it with --deal.")
