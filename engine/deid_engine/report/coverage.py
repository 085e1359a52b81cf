"""The coverage matrix: how far each class of identifier that a law or standard names is handled."""

from collections.abc import Mapping
from typing import Any

from deid_engine import data
from deid_engine.report.schema import Report

FACE = "face"  # Counts among a row's kinds, though no stand-in replaces it.


def matrix() -> dict[str, Any]:
    loaded: dict[str, Any] = data.load("coverage")
    return loaded


def quoted(cells: Mapping[str, int | str]) -> Report:
    """`cells` are the removals by kind as the report shows them, so a row's sum gives no small count away."""
    loaded = matrix()
    rows = [row for framework in loaded["frameworks"] for row in framework["rows"]]
    return {
        "version": loaded["version"],
        "open": sum(row["status"] != "covered" for row in rows),
        "rows": {row["id"]: {"status": row["status"], **_removals(row["kinds"], cells)} for row in rows},
    }


def _removals(kinds: list[str], cells: Mapping[str, int | str]) -> Report:
    if not kinds:
        return {}
    own = [cells.get(kind, 0) for kind in kinds]
    return {
        "removed": sum(cell for cell in own if isinstance(cell, int)),
        "plusSmallCounts": any(isinstance(cell, str) for cell in own),
    }
