"""The release gate: what a review must show under each profile, and the bands that follow."""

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


def bands(report: Report, bound: Report, queue: Report, precision: float | None) -> Report:
    """Each is the best band that the measurements prove."""
    has_no_high_miss = not (bound["misses"]["high"] or queue["misses"]["high"])
    limitations = set(report["dataCard"]["limitations"])
    is_confined = "confinement_partial" not in limitations
    is_as_asked = is_confined and limitations.isdisjoint(
        {"egress_unpinned", "no_malware_scan", "detectors_fell_back", "detector_failed"}
    )
    quality = {"band": "C", "provisional": "precision"}
    return {
        "version": "1.0.0",
        "privacy": _band(*(has_no_high_miss and bound["upper"] <= most for most in (0.01, 0.02))),
        "quality": quality if precision is None else _band(precision >= 0.95, precision >= 0.85),
        "provenance": _band(is_as_asked, is_confined),
    }


def _band(is_a: bool, is_b: bool) -> Report:
    return {"band": "A" if is_a else "B" if is_b else "C"}
