"""A copy's bands: when its report is signed, and again at its release, with the desk's figures.

They follow from the report as a recipient sees it, so they give nothing more away.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from deid_engine import data
from deid_engine.card.section import NOT_APPLICABLE
from deid_engine.report.schema import Report
from deid_engine.small_cells import SMALL_CELL, SMALLEST_SHOWN

Limit = Mapping[str, float]  # `least` or `most`. Yes is 1 and no is 0.


class Known(NamedTuple):
    """Where a metric is known to lie."""

    least: float
    most: float

    def meets(self, limit: Limit) -> bool | None:
        """None if it may lie on either side."""
        least, most = limit.get("least", -math.inf), limit.get("most", math.inf)
        if least <= self.least and self.most <= most:
            return True
        return False if self.most < least or most < self.least else None


UNMEASURED = Known(-math.inf, math.inf)
INAPPLICABLE = Known(math.inf, -math.inf)  # It lies nowhere, so it meets any limit.


class Reviewed(NamedTuple):
    """What only the desk measures."""

    miss_upper: float | None = None
    high_misses: int | None = None
    precision: float | None = None


NOT_REVIEWED = Reviewed()


def table() -> dict[str, Any]:
    loaded: dict[str, Any] = data.load("report_bands")
    return loaded


def bands(report: Report, reviewed: Reviewed = NOT_REVIEWED) -> Report:
    loaded, known = table(), metrics(report, reviewed)
    return {
        "version": loaded["version"],
        **{area: _best(ladder, known) for area, ladder in loaded["areas"].items()},
        **({"workflow": {"band": report["workflow"]["band"]}} if "workflow" in report else {}),
    }


def metrics(report: Report, reviewed: Reviewed = NOT_REVIEWED) -> dict[str, Known]:
    privacy, card = report["privacy"], report["dataCard"]
    canaries, limitations = privacy["canaries"], set(card["limitations"])
    exact = {
        "missUpper95": reviewed.miss_upper,
        "highMisses": reviewed.high_misses,
        "precision": reviewed.precision,
        "coverageOpen": privacy.get("coverage", {}).get("open"),
        "canaryMisses": canaries["planted"] - canaries["removed"] if canaries["planted"] else None,
        "everyFileChecked": privacy["gates"]["everyFileChecked"] if card["formats"] else None,
        "workersConfined": "confinement_partial" not in limitations,
        "networkLocked": "egress_unpinned" not in limitations,
        "malwareScanned": "no_malware_scan" not in limitations,
        "detectorsAsAsked": limitations.isdisjoint({"detectors_fell_back", "detector_failed"}),
    }
    shares = ("exactDuplicates", "nearDuplicates", "machineGenerated", "padding")
    return {
        **{name: UNMEASURED if value is None else Known(value, value) for name, value in exact.items()},
        **{name: _share(report.get("quality", {}).get(name, {})) for name in shares},
    }


def _share(figure: Report) -> Known:
    if "share" not in figure:
        return INAPPLICABLE if figure.get("basis") == NOT_APPLICABLE else UNMEASURED
    if not isinstance(share := figure["share"], str):
        return Known(share, share)
    few = (SMALLEST_SHOWN - 1) / figure["n"]
    return Known(0, few) if share == SMALL_CELL else Known(1 - few, 1)


def _best(ladder: Mapping[str, Mapping[str, Limit]], known: Mapping[str, Known]) -> Report:
    """The best band that is proven. It is provisional if only unmeasured metrics bar a better one."""
    provisional: Report = {}
    for band, limits in ladder.items():
        met = {metric: known[metric].meets(limit) for metric, limit in limits.items()}
        if all(met.values()):
            return {"band": band, **provisional}
        if False not in met.values() and not provisional:
            unmeasured = [metric for metric in met if met[metric] is None]
            provisional = {"provisional": unmeasured[0], "unmeasured": unmeasured, "upTo": band}
    raise ValueError("an area's last band must have no condition")
