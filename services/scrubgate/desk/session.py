"""One copy at the desk of its deal. The page and the command's flags both work through it."""

import contextlib
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from deid_engine.report.manifest import RELEASE_FILE, RELEASE_PAGE_FILE
from deid_engine.report.schema import Report
from scrubgate import custody, holds, ledger, signing_key
from scrubgate.desk import records
from scrubgate.desk import sample as samples
from scrubgate.desk.certificate import release_files
from scrubgate.desk.drawer import Drawer
from scrubgate.desk.finding import Copy, deal_of
from scrubgate.desk.judgement import Judgement, judged
from scrubgate.desk.review import Review
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.launcher.signing import confined_signer
from scrubgate.storage import Place
from scrubgate.trust import TrustedKey


class Session:
    def __init__(
        self, out: Path | Place, deal_folder: Path | None, kek_file: Path | None, keys: list[TrustedKey]
    ) -> None:
        self._keys = keys
        self.copy = Copy(out)
        self._parent = self.copy.report_sha256
        self._signed = self.copy.proof.get(RELEASE_FILE)
        if not self._signed and self.copy.proof.get(RELEASE_PAGE_FILE):  # A release that was cut short.
            self.copy.proof.remove([RELEASE_PAGE_FILE])
        self.report = self.verified()
        if self.report["profile"]["ephemeral"]:
            raise JobFailure("An --ephemeral copy has no sample: scrub the source again in a deal.")
        folder = deal_folder or deal_of(out)
        if not custody.is_a_deal(folder):
            raise UsageProblem(f"{folder} is not a deal: give the --deal that {out} was made in.")
        self.drawer = Drawer(folder, custody.open_deal(folder, kek_file=kek_file).data_key)
        self.sample = self._sample()

    def verified(self) -> Report:
        verdict = self.copy.verdict([*self._keys, *signing_key.own_keys()])
        if not (verdict.ok and verdict.report):
            remedy = ", so give its signing.pub with --public-key" * (
                verdict.problems[0].code == "untrusted_key"
            )
            raise JobFailure(f"This copy cannot be reviewed: {verdict.problems[0]}{remedy}.")
        if self.copy.is_replaced():
            raise JobFailure("This copy was replaced while the desk was open: review it again.")
        return verdict.report

    def _sample(self) -> samples.Sample:
        root = self.report["provenance"]["manifest"]["merkleRoot"]
        if not self.drawer.sample_for(root, self._parent) and (left := self.copy.given.get(samples.FILE)):
            self.drawer.keep(left)  # A gateway's result has it.
        if sample := self.drawer.sample_for(root, self._parent):
            return sample
        raise JobFailure(
            f"The deal in {self.drawer.deal_folder} has no sample of this copy: "
            "give the deal that it was made in, or scrub the source again."
        )

    @property
    def review(self) -> Review:
        return self.drawer.review_of(self.sample)

    @property
    def is_released(self) -> bool:
        record = records.record_of(self.drawer.deal_folder, self._parent)
        return record.is_file() and record.read_bytes() == self._signed

    def judged(self, review: Review) -> Judgement:
        return judged(self.report, self.sample, review)

    @contextlib.contextmanager
    def changing(self) -> Iterator[Review]:
        """A release stands only for as long as the review that it was signed for."""
        custody.require_unshredded(self.drawer.deal_folder)
        with self.drawer.locked():
            before, review = self.review, self.review
            yield review
            if review != before:
                for entry in self.sample.entries if review.misses else ():
                    if (miss := review.marks.get(entry.id)) and miss != before.marks.get(entry.id):
                        miss.spell_as_in(f"{entry.path} {entry.whole}")
                if self._is_on_record() or review.misses.keys() - before.misses.keys():
                    self._withdraw()
                self.drawer.save(self.sample, review)

    def apply_gate(self) -> Judgement:
        """Signs a release, unless the judgement has shortfalls."""
        custody.require_unshredded(self.drawer.deal_folder)
        with self.drawer.locked():
            review = self.review
            judgement = self.judged(review)
            if not (review.misses or review.failed) and self.drawer.has_another_miss(self.sample):
                judgement.shortfalls.append(
                    "another sample of the same files has a miss, so open the desk again"
                )
            if not (judgement.shortfalls or self.is_released):
                self._release(judgement)
            if review.misses:
                review.failed = sorted({*review.failed, *review.misses})
                self.drawer.save(self.sample, review)
            if judgement.shortfalls and review.misses:
                self._log("failed", self._parent, **_logged(judgement))
        return judgement

    def withdraw(self) -> None:
        with self.drawer.locked():
            self._withdraw()

    def holds(self) -> dict[str, dict[str, int | str]]:
        """By reason and unit. The operator's file has exact counts, where the report has `<11`."""
        by_unit = self.report["privacy"]["held"]
        with contextlib.suppress(ValueError, KeyError, TypeError):
            exact = json.loads(self.copy.given.get("scrub-report.json") or b"")
            by_unit = exact["holds"] if exact["job_id"] == self.report["subject"]["jobId"] else by_unit
        by_code: dict[str, dict[str, int | str]] = defaultdict(dict)
        for unit, counts in by_unit.items():
            for code, count in counts.items():
                by_code[code][unit] = count
        return by_code

    def may_release(self, code: str) -> bool:
        is_barred = code == holds.sensitive_code("biometric") and self.report["profile"]["id"].startswith(
            "hipaa"
        )
        return code in holds.RELEASABLE and not is_barred

    def set_hold(self, code: str, *, is_released: bool) -> None:
        if not self.may_release(code):
            raise UsageProblem(
                "Only sensitive subjects and unclassified pictures can be released, as the profile allows."
            )
        self.drawer.set_hold(code, is_released=is_released)

    def _is_on_record(self) -> bool:
        """Another desk may have released it, or another download of the same copy."""
        return records.record_of(self.drawer.deal_folder, self._parent).exists()

    def _release(self, judgement: Judgement) -> None:
        with confined_signer() as sign:
            files = release_files(self.report, self._parent, judgement.figures, sign)
        self.copy.proof.remove([RELEASE_FILE])
        for name, content in files.items():
            self.copy.proof.write(name, [content])
        self._signed = files[RELEASE_FILE]
        release_sha256 = hashlib.sha256(files[RELEASE_FILE]).hexdigest()
        # Logged before it counts, so that no delivery can precede its release in the log.
        self._log("passed", self._parent, release_sha256=release_sha256, **_logged(judgement))
        self.drawer.record(self._parent, files[RELEASE_FILE])

    def _withdraw(self) -> None:
        for report in self.drawer.withdraw(self.sample.merkle_root):
            self._log("withdrawn", report)
        for name in (RELEASE_FILE, RELEASE_PAGE_FILE):
            self.copy.proof.remove([name])
        self._signed = None

    def _log(self, outcome: str, report: str, **facts: ledger.Fact) -> None:
        about = {"outcome": outcome, "report_sha256": report, "merkle_root": self.sample.merkle_root}
        ledger.append(self.drawer.deal_folder, "release", {**about, **facts})


def _logged(judgement: Judgement) -> dict[str, ledger.Fact]:
    figures = judgement.figures
    bound = figures["missBound"]
    return {
        "profile": figures["profile"],
        "windows": bound["n"],
        "misses": (Counter(bound["misses"]) + Counter(figures["queue"]["misses"])).total(),
        "miss_upper": bound["upper"],
        "consent": figures["consent"],
    }
