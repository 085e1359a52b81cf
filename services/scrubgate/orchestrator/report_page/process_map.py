"""Lays out which step follows which: the steps in one column, skips to its right and returns to its left."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from deid_engine.report.schema import Report
from deid_engine.workflow.private import Count, least

_MOST_STEPS, _MOST_ARROWS, _LANES = 10, 18, 3
_WIDTH, _BOX_WIDTH, _BOX_HEIGHT, _GAP, _LANE_WIDTH = 440, 150, 44, 36, 40
_LEFT = (_WIDTH - _BOX_WIDTH) // 2
_MIDDLE, _RIGHT = _WIDTH // 2, _LEFT + _BOX_WIDTH
_HEAD = 9  # An arrowhead's length.

Follows = Mapping[tuple[str, str], Count]


class Step(NamedTuple):
    activity: str
    cases: Count
    top: int
    left: int = _LEFT
    width: int = _BOX_WIDTH
    height: int = _BOX_HEIGHT


class Arrow(NamedTuple):
    cases: Count
    line: str  # SVG paths.
    head: str
    label: tuple[int, int]
    is_beside_its_label: bool = False
    weight: float = 1


class ProcessMap(NamedTuple):
    steps: list[Step]
    arrows: list[Arrow]
    is_whole: bool
    height: int
    width: int = _WIDTH


def drawn(workflow: Report) -> ProcessMap | None:
    activities: Mapping[str, Count] = workflow.get("activities", {})
    pairs = {(each["from"], each["to"]): each["cases"] for each in workflow.get("follows", ())}
    # The steps of the commonest arrows, which come first.
    linked = dict.fromkeys(
        name for pair in pairs if pair[0] != pair[1] for name in pair if name in activities
    )
    names = list(linked)[:_MOST_STEPS]
    follows = {pair: cases for pair, cases in pairs.items() if len(set(pair) & set(names)) == 2}
    if not follows:
        return None
    order = _in_order(names, {pair: least(cases) for pair, cases in follows.items()})
    arrows = _arrows(order, follows)
    steps = [Step(name, activities[name], _top(row)) for row, name in enumerate(order)]
    return ProcessMap(steps, arrows, len(arrows) == len(pairs), _top(len(order)) - _GAP + 2)


def _in_order(names: Sequence[str], follows: Mapping[tuple[str, str], int]) -> list[str]:
    """From where cases begin, along the thickest arrows, so that the usual path runs straight down."""
    order: list[str] = []
    waiting = list(names)

    def claim(name: str) -> tuple[list[int], int]:
        from_the_latest = [follows.get((earlier, name), 0) for earlier in reversed(order)]
        beginnings = sum(follows.get((name, other), 0) - follows.get((other, name), 0) for other in names)
        return from_the_latest, beginnings

    while waiting:
        order.append(max(waiting, key=claim))
        waiting.remove(order[-1])
    return order


def _arrows(order: Sequence[str], follows: Follows) -> list[Arrow]:
    """An arrow that finds no free lane is left out, the rarest first."""
    arrows: list[Arrow] = []
    taken: set[tuple[int, int]] = set()  # By lane, negative on the left, and the gap between two rows.
    for (first, second), cases in list(follows.items())[:_MOST_ARROWS]:
        start, end = order.index(first), order.index(second)
        if end == start + 1:
            arrows.append(_straight(cases, start))
            continue
        side, gaps = 1 if start < end else -1, range(min(start, end), max(start, end))
        for lane in range(side, side * (_LANES + 1), side):
            if taken.isdisjoint(places := {(lane, gap) for gap in gaps}):
                taken |= places
                arrows.append(_around(cases, start, end, lane))
                break
    most = max(map(least, follows.values()))
    return [each._replace(weight=round(1.2 + 3 * least(each.cases) / most, 1)) for each in arrows]


def _straight(cases: Count, row: int) -> Arrow:
    foot, tip = _top(row) + _BOX_HEIGHT, _top(row + 1)
    head = f"M{_MIDDLE} {tip}l-6 -{_HEAD}h12z"
    return Arrow(cases, f"M{_MIDDLE} {foot}V{tip - _HEAD}", head, (_MIDDLE + 12, foot + _GAP // 2), True)


def _around(cases: Count, start: int, end: int, lane: int) -> Arrow:
    side, edge = (1, _RIGHT) if lane > 0 else (-1, _LEFT)
    x = edge + lane * _LANE_WIDTH
    leaves, enters = _top(start) + _BOX_HEIGHT // 2 + side * 9, _top(end) + _BOX_HEIGHT // 2 - side * 9
    bend = 8 * side
    line = (
        f"M{edge} {leaves}H{x - bend}q{bend} 0 {bend} {bend}"
        f"V{enters - bend}q0 {bend} {-bend} {bend}H{edge + side * _HEAD}"
    )
    # Between two rows, where no line crosses a lane.
    label = x, _top(start + (side > 0)) - _GAP // 2
    return Arrow(cases, line, f"M{edge} {enters}l{side * _HEAD} -6v12z", label)


def _top(row: int) -> int:
    return 2 + row * (_BOX_HEIGHT + _GAP)
