"""What the gate makes of a review."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from deid_engine.report import gate
from deid_engine.report.bands import Reviewed, bands
from deid_engine.report.schema import Report
from scrubgate.desk.review import Review
from scrubgate.desk.sample import MOST_OWNER_ITEMS, Queue, Sample


class Judgement(NamedTuple):
    figures: Report  # As a release has them.
    shortfalls: list[str]

    @property
    def failure(self) -> str:
        return f"Not released: {'; '.join(self.shortfalls)}."


def judged(report: Report, sample: Sample, review: Review) -> Judgement:
    windows = sample.of(Queue.SAMPLE)
    read = [window for window in windows if window.id in review.marks]
    queued = [entry.id for entry in sample.entries if entry.queue is not Queue.SAMPLE]
    misses = _by_severity(review, [window.id for window in windows])
    queued_misses = _by_severity(review, queued)
    upper = gate.upper_bound(sum(misses.values()), len(read), sample.population)
    bound = {
        "n": len(read),
        "census": 0 < len(read) == sample.population,
        "misses": misses,
        "withdrawn": len(set(review.failed) - review.misses.keys()),
        "upper": upper,
    }
    queue = {
        "items": len(queued),
        "reviewed": len(review.marks.keys() & queued),
        "misses": queued_misses,
    }
    verdicts = [(window, review.marks[window.id].verdict) for window in read]
    redacted = [said for window, said in verdicts if window.shows_a_replacement or said == "over_redacted"]
    wrong = redacted.count("over_redacted")
    precision = round(1 - wrong / len(redacted), 4) if redacted else None
    thresholds = gate.THRESHOLDS[report["profile"]["id"]]
    high_misses = misses["high"] + queued_misses["high"]
    # Until every window is read, a miss may still lie among the rest.
    is_whole = 0 < len(read) == len(windows)
    reviewed = Reviewed(
        upper if is_whole else None, high_misses if is_whole or high_misses else None, precision
    )
    figures = {
        "profile": report["profile"]["id"],
        "gate": thresholds.section(),
        "missBound": bound,
        "precision": {"n": len(redacted), "overRedacted": wrong, "value": precision},
        "queue": queue,
        "intruder": _intruder(review),
        "consent": sorted(set(review.consent)),
        "bands": bands(report, reviewed),
    }
    # All of them, or a reviewer could stop while the figures are good, or pass over the hard ones.
    if len(read) < len(windows):
        of_the_bound = [f"{len(windows) - len(read):,} of the {len(windows):,} windows have no mark"]
        of_the_bound += gate.forbidden_misses(thresholds, bound, queue)
    else:
        of_the_bound = list(gate.shortfalls(thresholds, bound, queue)) if windows else ["nothing shipped"]
    return Judgement(figures, of_the_bound + _of_the_owner(sample, review))


def _by_severity(review: Review, entries: Sequence[str]) -> dict[str, int]:
    counts = Counter(str(review.marks[entry].severity) for entry in entries if entry in review.marks)
    return {severity: counts[severity] for severity in gate.SEVERITIES}


def _intruder(review: Review) -> Report:
    """Unsure counts as identified."""
    counts, asked = Counter(review.answers.values()), len(review.answers)
    if not asked:
        return {"basis": "not yet measured"}
    return {
        "basis": "review sample",
        "n": asked,
        "identified": counts["identified"],
        "unsure": counts["unsure"],
        "upper": gate.upper_bound(asked - counts["no"], asked, population=0),
        "confidence": gate.CONFIDENCE,
    }


def _of_the_owner(sample: Sample, review: Review) -> list[str]:
    items = {entry.id for entry in sample.of(Queue.OWNER)}
    if len(items) > MOST_OWNER_ITEMS:
        return [
            f"there are more than {MOST_OWNER_ITEMS:,} owner-identity items, and the desk cannot show "
            "them all, so scrub the source in parts"
        ]
    standing = {"no mark": items - review.marks.keys(), "a miss": items & review.misses.keys()}
    return [
        f"{len(some):,} owner-identity {'item has' if len(some) == 1 else 'items have'} {what}"
        for what, some in standing.items()
        if some
    ]
