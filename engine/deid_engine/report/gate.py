"""The release gate: what a review must show under each profile."""

from collections.abc import Iterator
from typing import NamedTuple

from deid_engine.report.bounds import miss_upper_bound
from deid_engine.report.release import percent, rounded
from deid_engine.report.schema import Report

SEVERITIES = ("high", "medium", "low")
CONFIDENCE = 0.95


class Thresholds(NamedTuple):
    max_upper: float
    forbidden: tuple[str, ...]  # Severities of which one miss is too many.
    min_windows: int = 300

    def section(self) -> Report:
        return {
            "version": 1,
            "confidence": CONFIDENCE,
            "minWindows": self.min_windows,
            "maxUpper": self.max_upper,
            "forbidden": list(self.forbidden),
        }


THRESHOLDS = {
    "strict": Thresholds(0.01, ("high",)),
    "standard": Thresholds(0.02, ("high",)),
    "b2b": Thresholds(0.02, ("high",)),
    "hipaa_safe_harbor": Thresholds(0.01, SEVERITIES),
    "hipaa_expert": Thresholds(0.01, SEVERITIES),
}


def upper_bound(found: int, read: int, population: int) -> float:
    """With every window read there is nothing to estimate."""
    return rounded(found / read if 0 < read == population else miss_upper_bound(found, read))


def forbidden_misses(thresholds: Thresholds, bound: Report, queue: Report) -> Iterator[str]:
    """A miss in the queue is outside the bound, but it is in the copy all the same."""
    for severity in thresholds.forbidden:
        if misses := bound["misses"][severity] + queue["misses"][severity]:
            yield f"{misses} {severity}-severity miss{'es' * (misses > 1)}, where none is allowed"


def shortfalls(thresholds: Thresholds, bound: Report, queue: Report) -> Iterator[str]:
    """Of a finished review."""
    if bound["n"] < thresholds.min_windows and not bound["census"]:
        yield f"the gate needs {thresholds.min_windows} windows, and the sample has {bound['n']}"
    yield from forbidden_misses(thresholds, bound, queue)
    if bound["upper"] > thresholds.max_upper:
        figure = "share of windows with a miss" if bound["census"] else "miss bound"
        yield f"the {figure} is {percent(bound['upper'])}, over the limit of {percent(thresholds.max_upper)}"
