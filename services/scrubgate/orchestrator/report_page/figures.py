"""How the page spells its figures."""

import math
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import jinja2

from deid_engine.report.bands import INAPPLICABLE, UNMEASURED, Known, Limit
from deid_engine.report.schema import Report
from deid_engine.small_cells import SMALL_CELL
from deid_engine.workflow.private import least

Cell = int | str | dict[str, int] | None  # The workflow's counts may be bounds, or null if withheld.

_COUNTED = ("highMisses", "coverageOpen", "canaryMisses")
_YES_OR_NO = ("everyFileChecked", "workersConfined", "networkLocked", "malwareScanned", "detectorsAsAsked")
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60}


def count(cell: Cell) -> str:
    if isinstance(cell, dict):
        return f"{least(cell):,}+"
    return f"{cell:,}" if isinstance(cell, int) else SMALL_CELL


def in_words(cell: Cell) -> str:
    if isinstance(cell, dict):
        return f"at least {least(cell):,}"
    if not isinstance(cell, int):
        return "fewer than 11"
    return f"{cell:,}" if cell else "no"


def brief(cell: Cell) -> str:
    """Rounded down to four characters or so."""
    if (number := least(cell)) < 10_000:
        return count(cell)
    return f"{number // 1000}k" if number < 1_000_000 else f"{number // 100_000 / 10:g}M"


def size(byte_count: int) -> str:
    return jinja2.filters.do_filesizeformat(byte_count).replace("Byte", "byte")


def day(time: str) -> str:
    moment = datetime.fromisoformat(time)
    return f"{moment.day} {moment:%B %Y}"


def duration(seconds: int) -> str:
    for unit, length in _UNITS.items():
        if seconds >= 2 * length:
            return f"{round(seconds / length):,} {unit}s"
    return "about a minute" if seconds else "under a minute"


def percent(bound: float) -> str:
    return f"{math.ceil(round(bound * 1000, 6)) / 10:g}%"


def percent_down(share: float, digits: int = 1) -> str:
    return f"{math.floor(round(share * 100 * 10**digits, 6)) / 10**digits:g}%"


def of_the_whole(share: float | dict[str, float] | None) -> str:
    if share is None:
        return "withheld"
    if 0 < least(share) < 0.001:
        return "under 0.1%"
    return percent_down(least(share)) + "+" * isinstance(share, dict)


def removals(row: Report) -> str:
    if "removed" not in row:
        return "–"
    if not row["plusSmallCounts"]:
        return count(row["removed"])
    return f"over {count(row['removed'])}" if row["removed"] else "a few"


def shown_first(cells: Mapping[str, Cell]) -> list[tuple[str, Cell]]:
    """The counts that are shown, from the largest down."""
    shown = [(code, cell) for code, cell in cells.items() if isinstance(cell, int | dict)]
    return sorted(shown, key=lambda row: (-least(row[1]), row[0]))


def withheld(cells: Mapping[str, Cell]) -> list[str]:
    return sorted(code for code, cell in cells.items() if not isinstance(cell, int))


def measured(known: Known, metric: str) -> str:
    if known == UNMEASURED:
        return "not measured"
    if known == INAPPLICABLE:
        return "not applicable"
    if known.least == known.most:
        return _value(known.least, metric)
    return f"at least {percent_down(known.least, 0)}" if known.least else f"at most {percent(known.most)}"


def limit(bounds: Limit, metric: str) -> str:
    [(side, value)] = bounds.items()
    is_absolute = metric in (*_COUNTED, *_YES_OR_NO)
    return _value(value, metric) if is_absolute else f"at {side} {percent(value)}"


def _value(value: float, metric: str) -> str:
    if metric in _YES_OR_NO:
        return "yes" if value else "no"
    return f"{value or 'none'}" if metric in _COUNTED else percent(value)


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        *(count, in_words, brief, size, day, duration, percent, percent_down),
        *(removals, shown_first, withheld, measured, limit, least, of_the_whole),
    )
}
