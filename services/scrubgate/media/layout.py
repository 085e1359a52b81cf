"""Puts the lines that OCR found into runs, rows and reading order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scrubgate.media import shapes
from scrubgate.media.ocr import Line

# In heights of a line.
_WORD_GAP, _LINE_GAP, _ROW_GAP = 0.6, 0.7, 2.5
_PARALLEL = math.cos(math.radians(20))


@dataclass(eq=False, repr=False)
class Run:
    """Lines that follow one another with no more than a space between: a cell, or a line of a paragraph."""

    text: str
    lines: list[int]
    corners: shapes.Points
    after: "Run | None" = None  # The next in its row, however far.
    under: "Run | None" = None  # The nearest below it.
    drop: float = math.inf  # How far that is, in heights.
    before: "Run | None" = field(default=None)


def runs_of(lines: Sequence[Line]) -> list[Run]:
    """Each paragraph whole, and paragraphs from top to bottom."""
    single = [
        Run(line.text, [index], shapes.points(line.quad)) for index, line in enumerate(lines) if line.text
    ]
    following = {run: other for run, (other, gap) in _next_in_row(single).items() if gap < _WORD_GAP}
    runs = [_joined(chain) for chain in _chains(single, following)]
    for run, (other, _) in _next_in_row(runs).items():
        run.after, other.before = other, run
    _find_under(runs)
    wrapping = {run: run.under for run in runs if run.under and _wraps(run, run.under)}
    return [run for chain in _chains(_in_rows(runs), wrapping) for run in chain]


def _chains(runs: list[Run], following: dict[Run, Run]) -> list[list[Run]]:
    followers, seen, chains = set(following.values()), set(), []
    for first in sorted(runs, key=followers.__contains__):
        chain, run = [], first
        while run not in seen:
            seen.add(run)
            chain.append(run)
            run = following.get(run, run)
        if chain:
            chains.append(chain)
    return chains


def _joined(chain: list[Run]) -> Run:
    first, last = chain[0].corners, chain[-1].corners
    return Run(
        " ".join(run.text for run in chain),
        [index for run in chain for index in run.lines],
        shapes.points([first[0], last[1], last[2], first[3]]),
    )


def _seen_from(run: Run, corners: shapes.Points) -> tuple[shapes.Points, ...]:
    """Everyone's left, top, right and bottom along this run's own axes, in its heights. NaN if askew."""
    along, down = run.corners[1] - run.corners[0], run.corners[3] - run.corners[0]
    length, height = shapes.size(run.corners)
    x, y = np.moveaxis(
        (corners - run.corners[0]) @ np.array([along / length, down / height]).T / height, 2, 0
    )
    heading = x[:, 1] - x[:, 0], y[:, 1] - y[:, 0]
    x[heading[0] <= _PARALLEL * np.hypot(*heading)] = np.nan
    return x[:, 0], y[:, 0], x[:, 1], y[:, 3]


def _next_in_row(runs: list[Run]) -> dict[Run, tuple[Run, float]]:
    corners, nearest = np.array([run.corners for run in runs]), {}
    for index, run in enumerate(runs):
        left, top, right, bottom = _seen_from(run, corners)
        shared = np.minimum(bottom, 1) - np.maximum(top, 0)
        gaps = left - right[index]
        is_beside = (
            (shared > 0.6 * np.minimum(bottom - top, 1)) & (gaps > -1) & (left > 0.1) & (right > right[index])
        )
        if is_beside.any():
            best = int(np.where(is_beside, gaps, np.inf).argmin())
            nearest[run] = runs[best], float(gaps[best])
    return nearest


def _find_under(runs: list[Run]) -> None:
    corners = np.array([run.corners for run in runs])
    for index, run in enumerate(runs):
        left, top, right, _ = _seen_from(run, corners)
        is_under = (top > 0.5) & (top < 1 + _ROW_GAP) & (left < right[index]) & (right > 0)
        if is_under.any():
            # Of those in the nearest row, the first.
            is_under &= top < top[is_under].min() + 0.4
            best = int(np.where(is_under, left, np.inf).argmin())
            run.under, run.drop = runs[best], float(top[best] - 1)


def _wraps(run: Run, under: Run) -> bool:
    """A label stays with the value beside it."""
    is_paired = any(
        (each.text.endswith(":") and each.after) or (each.before and each.before.text.endswith(":"))
        for each in (run, under)
    )
    return run.drop < _LINE_GAP and not is_paired


def _in_rows(runs: list[Run]) -> list[Run]:
    if not runs:
        return []
    longest = max(runs, key=lambda run: shapes.size(run.corners)[0]).corners
    runs = sorted(runs, key=lambda run: float(run.corners[0] @ (longest[3] - longest[0])))
    return [run for row in _chains(runs, {run: run.after for run in runs if run.after}) for run in row]
