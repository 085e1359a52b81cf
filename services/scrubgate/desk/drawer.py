"""The deal's samples and reviews, filed by Merkle root and report, and the holds that its desk released."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from deid_engine.report.gate import SEVERITIES
from scrubgate import durable, locks
from scrubgate.desk import records
from scrubgate.desk.review import Review
from scrubgate.desk.sample import Queue, Sample
from scrubgate.errors import JobFailure
from scrubgate.signing_key import config_folder

FOLDER = "samples"
_HOLDS_FILE, _HOLDS_VERSION = "holds.json", 1


class Drawer:
    def __init__(self, deal_folder: Path, data_key: bytes) -> None:
        self.deal_folder = deal_folder
        self._data_key = data_key

    def keep(self, sealed_sample: bytes) -> None:
        sample = Sample.opened(sealed_sample, self._data_key)
        _write(self._path(sample, ".sample"), sealed_sample)
        with contextlib.suppress(OSError):  # Without the note, `review` needs --deal.
            place = os.fsencode(self.deal_folder.absolute())
            _write(_notes() / hashlib.sha256(place).hexdigest()[:16], place)

    def sample_for(self, merkle_root: str, report_sha256: str) -> Sample | None:
        """Another run that gives the same files is no second chance: the sample that had a miss stays."""
        folder = self.deal_folder / FOLDER / merkle_root
        own = folder / f"{report_sha256}.sample"
        if not own.is_file():
            return None
        reviews = ((path, self._review_at(path)) for path in sorted(folder.glob("*.review")))
        with_a_miss = [path.with_suffix(".sample") for path, each in reviews if each.misses or each.failed]
        chosen = with_a_miss[0] if with_a_miss and own not in with_a_miss else own
        return Sample.opened(chosen.read_bytes(), self._data_key)

    def has_another_miss(self, sample: Sample) -> bool:
        own = self._path(sample, ".review")
        return any(self._review_at(path).misses for path in own.parent.glob("*.review") if path != own)

    def review_of(self, sample: Sample) -> Review:
        path = self._path(sample, ".review")
        return self._review_at(path) if path.exists() else Review()

    def save(self, sample: Sample, review: Review) -> None:
        _write(self._path(sample, ".review"), review.sealed(self._data_key))

    def missed_values(self) -> list[str]:
        reviews = map(self._review_at, (self.deal_folder / FOLDER).glob("*/*.review"))
        return sorted({value for each in reviews for mark in each.marks.values() for value in mark.values})

    def severities(self) -> dict[str, str]:
        """The worst that each missed value was given. No gate allows a miss of the owner, so that is high."""
        worst: dict[str, str] = {}
        for path in (self.deal_folder / FOLDER).glob("*/*.review"):
            misses, of_the_owner = self._review_at(path).misses, set()
            sample = path.with_suffix(".sample")
            if sample.exists() and any(mark.severity != "high" for mark in misses.values()):
                entries = Sample.opened(sample.read_bytes(), self._data_key).of(Queue.OWNER)
                of_the_owner = {entry.id for entry in entries}
            for entry, mark in misses.items():
                severity = "high" if entry in of_the_owner else str(mark.severity)
                for value in mark.values:
                    worst[value] = min(severity, worst.get(value, severity), key=SEVERITIES.index)
        return worst

    def released_holds(self) -> list[str]:
        path = self.deal_folder / records.FOLDER / _HOLDS_FILE
        if not path.exists():
            return []
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > _HOLDS_VERSION:
                raise JobFailure(f"{path} was written by a later release: upgrade Scrubgate.")
            return list(map(str, stored["released"]))
        except (ValueError, KeyError, TypeError):
            raise JobFailure(f"{path} is damaged: delete it, and release those holds again.") from None

    def set_hold(self, code: str, *, is_released: bool) -> None:
        with self.locked():
            codes = {*self.released_holds(), code} - (set() if is_released else {code})
            content = json.dumps({"version": _HOLDS_VERSION, "released": sorted(codes)})
            _write(self.deal_folder / records.FOLDER / _HOLDS_FILE, content.encode())

    def record(self, report_sha256: str, release: bytes) -> None:
        _write(records.record_of(self.deal_folder, report_sha256), release)

    def withdraw(self, merkle_root: str) -> list[str]:
        """The release of every copy with these files. Gives the hashes of their reports."""
        reports = (path.stem for path in (self.deal_folder / FOLDER / merkle_root).glob("*.sample"))
        standing = [each for each in reports if records.record_of(self.deal_folder, each).exists()]
        for report in standing:
            records.record_of(self.deal_folder, report).unlink()
        return standing

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Around each change, since two desks may be open."""
        with locks.locked(self.deal_folder / FOLDER):
            yield

    def _path(self, sample: Sample, suffix: str) -> Path:
        return self.deal_folder / FOLDER / sample.merkle_root / f"{sample.report_sha256}{suffix}"

    def _review_at(self, path: Path) -> Review:
        return Review.opened(path.read_bytes(), self._data_key)


def deal_with(report_sha256: str) -> Path | None:
    """Among the deals in which this user has run a job."""
    deals = (Path(os.fsdecode(note.read_bytes())) for note in sorted(_notes().glob("[!.]*")))
    return next((deal for deal in deals if any((deal / FOLDER).glob(f"*/{report_sha256}.sample"))), None)


def _notes() -> Path:
    return config_folder() / "deal-places"


def _write(path: Path, content: bytes) -> None:
    for folder in (path.parent.parent, path.parent):
        folder.mkdir(mode=0o700, exist_ok=True)
    durable.replace(path, content)
