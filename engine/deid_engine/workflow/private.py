"""The only copy of the score that leaves: the report's section, which is also metrics.json.

Withholding the counts from 1 to 10 is not enough, since nearly every figure is a part of another. So
only the number of cases is exact. Every other count is rounded down to a grid whose points lie at least
11 from it, from 0 and from one another. Shares, buckets and the band follow from the rounded counts.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from deid_engine import data
from deid_engine.report.cells import SMALLEST_SHOWN
from deid_engine.workflow.facts import LinkageKept, Range, WorkflowFacts
from deid_engine.workflow.vocabulary import NUDGES

Section = dict[str, Any]
Key = TypeVar("Key")

SETTINGS = data.load("workflow_bands")
NOT_MEASURED = "Not measured"
_ROUNDING, _BUCKETS = SETTINGS["rounding"], SETTINGS["buckets"]
_SHARE_DIGITS = 7  # Times its denominator, a share gives the rounded count again.
_MINUTE = 60


def section(facts: WorkflowFacts) -> Section:
    grid = _Grid(facts.cases)
    figures, linkage = _figures(facts, grid), _linkage(facts.linkage, grid)
    head = {
        "version": SETTINGS["version"],
        **_band(facts.cases, figures, linkage),
        "confidential": facts.is_confidential,
        "log": facts.log,
        "truncated": facts.is_truncated,
    }
    if not facts.is_confidential:
        return {**head, **figures, "linkage": linkage}
    shares = {name: figures[name]["share"] for name in ("multiSystem", "withOutcome", "episodes")}
    shares["linkageKept"] = linkage.pop("kept")
    del linkage["joins"]
    buckets = {
        **{
            name: _bucket(getattr(facts, name), _BUCKETS["counts"]) for name in ("cases", "records", "events")
        },
        **{name: _bucket(share, _BUCKETS["shares"]) for name, share in shares.items()},
    }
    return {**head, "buckets": buckets, "linkage": linkage}


class _Grid:
    def __init__(self, cases: int) -> None:
        self._cases = cases if cases >= SMALLEST_SHOWN else 0

    def count(self, exact: int) -> int | None:
        """None if it is withheld."""
        shown = _rounded_down(exact)
        if exact < self._cases:
            shown = min(shown, _rounded_down(self._cases - SMALLEST_SHOWN))
        elif shown < self._cases + SMALLEST_SHOWN:
            shown = self._cases
        return shown if shown or not exact else None

    def counts(self, exact: Mapping[Key, int]) -> dict[Key, int]:
        """Without the small ones. The order tells no more than the counts do."""
        shown = {key: count for key in exact if (count := self.count(exact[key]))}
        return dict(sorted(shown.items(), key=lambda each: (-each[1], each[0])))

    def part(self, exact: int) -> Section:
        count = self.count(exact)
        share = round(count / self._cases, _SHARE_DIGITS) if self._cases and count is not None else None
        return {"count": count, "of": self._cases or None, "share": share}

    def of_counts(self, exact: Range) -> Section:
        """A median of steps is one case's own count, so only its range is given."""
        return self._range(exact, [_bucket(each, SETTINGS["ranges"]) for each in exact[:2]])

    def of_seconds(self, exact: Range) -> Section:
        """Two digits of whole minutes, so that it does not single out the case that it comes from."""
        minutes = [each // _MINUTE for each in exact[:2]]
        return self._range(exact, [round(each, 2 - len(str(each))) * _MINUTE for each in minutes])

    def _range(self, exact: Range, shown: list[Any]) -> Section:
        median, p90 = shown if (sample := self.count(exact.sample)) else (None, None)
        return {"median": median, "p90": p90, "sample": sample}


def _rounded_down(count: int) -> int:
    if count >= _ROUNDING["from"]:
        return int(count - count % _ROUNDING["multiple"])
    return max((each for each in _ROUNDING["smallest_counts"] if each <= count), default=0)


def _bucket(value: float | None, lowest: Mapping[str, float]) -> str | None:
    return None if value is None else [name for name in lowest if lowest[name] <= value][-1]


def _figures(facts: WorkflowFacts, grid: _Grid) -> Section:
    functions = grid.counts(facts.functions)
    nudge = next((each for each in NUDGES if each not in functions), None)
    return {
        **{name: grid.count(getattr(facts, name)) for name in ("cases", "records", "objects", "events")},
        "variants": grid.count(facts.variants),
        "joined": grid.part(facts.joined),
        "multiSystem": grid.part(facts.multi_system),
        "withOutcome": grid.part(facts.with_outcome),
        "checkableOutcome": grid.part(facts.checkable_outcome),
        "withException": grid.part(facts.with_exception),
        "episodes": grid.part(facts.episodes),
        "steps": grid.of_counts(facts.steps),
        "systemsPerCase": grid.of_counts(facts.systems_per_case),
        "objectsPerCase": grid.of_counts(facts.objects_per_case),
        "seconds": grid.of_seconds(facts.seconds),
        "secondsToOutcome": grid.of_seconds(facts.seconds_to_outcome),
        "systems": [
            {"id": system_id(place), "function": each.function, "records": grid.count(each.records)}
            for place, each in enumerate(facts.systems)
        ],
        "systemPairs": [
            {"systems": list(map(system_id, pair)), "cases": cases}
            for pair, cases in grid.counts(facts.system_pairs).items()
        ],
        "functions": functions,
        **({"nudge": nudge} if nudge and facts.cases >= SETTINGS["fewest_cases"] else {}),
        "outcomes": grid.counts(facts.outcomes),
        "activities": grid.counts(facts.activities),
        "follows": [
            {"from": first, "to": second, "cases": cases}
            for (first, second), cases in grid.counts(facts.follows).items()
        ],
    }


def system_id(place: int) -> str:
    return f"s{place + 1}"


def _linkage(exact: LinkageKept, grid: _Grid) -> Section:
    target, joins = SETTINGS["linkage_target"], grid.count(exact.before)
    shown = {"target": target, "sampled": exact.is_sampled, "joins": joins, "kept": None, "met": None}
    if not joins:
        return {**shown, "reason": "too_few_joins" if exact.before else "no_joins"}
    step = next(each for each in _ROUNDING["percent_steps"] if each * joins >= 100 * SMALLEST_SHOWN)
    kept = exact.after * 100 // exact.before // step * step / 100
    is_a_small_loss = 0 < exact.before - exact.after < SMALLEST_SHOWN
    # Among 30 joins, a loss that meets the target is a loss of exactly one.
    if not is_a_small_loss or joins >= SETTINGS["fewest_joins_to_judge_a_small_loss"]:
        shown["met"] = exact.after / exact.before >= target
    is_withheld = (is_a_small_loss and kept < target) or (exact.after and not kept)
    return {**shown, "basis": exact.basis, **({"reason": "small_count"} if is_withheld else {"kept": kept})}


def _band(cases: int, figures: Section, linkage: Section) -> Section:
    if cases < SETTINGS["fewest_cases"]:
        return {"band": NOT_MEASURED, "reason": "too_few_cases"}
    metrics = {
        **{name: figures[name]["share"] for name in ("joined", "multiSystem", "withOutcome", "episodes")},
        "steps": SETTINGS["ranges"].get(figures["steps"]["median"]),
        "functions": len(figures["functions"]),
        "linkageMet": linkage["met"],
    }
    for band, thresholds in SETTINGS["bands"].items():
        if all((metrics[name] or 0) >= least for name, least in thresholds.items()):
            return {"band": band}
    return {"band": NOT_MEASURED, "reason": "no_band_applies"}
