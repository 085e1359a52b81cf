"""The engine's figures on its synthetic corpus. They say nothing of any job's own files."""

from collections import Counter
from collections.abc import Iterable

from deid_engine import data
from deid_engine.report.facts import Counts
from deid_engine.report.schema import Report

FAULTS = frozenset({"leaked", "held", "fileLeakRate"})  # For these, lower is better.
_PLACES = 10_000


def summed(rows: Iterable[Counts]) -> Counter[str]:
    return sum(map(Counter, rows), Counter())


def fractions(row: Counts) -> dict[str, tuple[int, int]]:
    """Each metric that the row measures, as a part and a whole. A value that was held counts as removed."""
    counts = Counter(row)
    metrics = {
        "recallOverlap": (counts["touched"], counts["spans"]),
        "recallExact": (counts["exact"], counts["spans"]),
        "precision": (counts["correct"], counts["detections"]),
        "removed": (counts["values"] - counts["leaked"], counts["values"]),
        "leaked": (counts["leaked"], counts["values"]),
        "held": (counts["held"], counts["values"]),
        "fileLeakRate": (counts["leaky_files"], counts["files"]),
    }
    return {metric: (part, whole) for metric, (part, whole) in metrics.items() if whole}


def quoted(mode: str) -> Report | None:
    """None if no baseline has been recorded for these detectors."""
    baseline = data.load("benchmark")
    if mode not in baseline["modes"]:
        return None
    rows = {
        name: row for part in baseline["modes"][mode].values() for name, row in part["modalities"].items()
    }
    return {
        "basis": "synthetic",
        **{name: baseline[name] for name in ("version", "corpus", "seed", "profile")},
        "overall": _figures(summed(rows.values())),
        "byModality": {name: _figures(row) for name, row in rows.items()},
    }


def _figures(row: Counts) -> Report:
    # Rounded against the engine, so that one leak never reads as none.
    shares = {
        metric: (-(-part * _PLACES // whole) if metric in FAULTS else part * _PLACES // whole) / _PLACES
        for metric, (part, whole) in fractions(row).items()
    }
    return {"values": row["values"], **shares}
