"""The only copy of the score that leaves: the report's section, which is also metrics.json.

A count is exact, but one from 1 to 10 is withheld, and one that is 1 to 10 short of its total is a bound.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from deid_engine import data
from deid_engine.small_cells import SMALLEST_SHOWN
from deid_engine.workflow.facts import LinkageKept, Range, WorkflowFacts
from deid_engine.workflow.vocabulary import NUDGES

Section = dict[str, Any]
Count = int | dict[str, int] | None  # Exact, a bound or withheld.
Key = TypeVar("Key")

SETTINGS = data.load("workflow_bands")
NOT_MEASURED = "Not measured"
_BOUND = "atLeast"
_FEW = range(1, SMALLEST_SHOWN)
_SHARE_STEPS = 10_000
_COARSE_STEP = 50


def section(facts: WorkflowFacts) -> Section:
    figures, linkage = _figures(facts), _linkage(facts.linkage)
    head = {
        "version": SETTINGS["version"],
        **_band(facts.cases, figures, linkage),
        "confidential": facts.is_confidential,
        "log": facts.log,
        "truncated": facts.is_truncated,
    }
    if not facts.is_confidential:
        return {**head, **figures, "linkage": linkage}
    del linkage["kept"], linkage["joins"]
    return {**head, "buckets": _buckets(facts), "linkage": linkage}


def least(figure: Any) -> Any:
    """The number in a published count or share, whether it is exact or a bound."""
    return figure[_BOUND] if isinstance(figure, dict) else figure


def system_id(place: int) -> str:
    return f"s{place + 1}"


def _count(exact: int, total: int = 0) -> Count:
    if exact in _FEW:
        return None
    if not exact or total - exact not in _FEW:
        return exact
    bound = max(total - _FEW[-1], SMALLEST_SHOWN)
    return {_BOUND: bound} if bound < total - 1 else None  # Of 12, "at least 11" is exactly 11.


def _counts(exact: Mapping[Key, int], total: int) -> dict[Key, Count]:
    """Without the small ones. The order tells no more than the counts do."""
    shown = {key: count for key in exact if (count := _count(exact[key], total))}
    return dict(sorted(shown.items(), key=lambda each: (-least(each[1]), each[0])))


def _share(exact: int, total: int) -> float | dict[str, float] | None:
    """Rounded down, so that it meets a threshold only if the count does."""
    if total < SMALLEST_SHOWN or (count := _count(exact, total)) is None:
        return None
    share: float = least(count) * _SHARE_STEPS // total / _SHARE_STEPS
    return {_BOUND: share} if isinstance(count, dict) else share


def _figures(facts: WorkflowFacts) -> Section:
    cases = facts.cases

    def part(exact: int) -> Section:
        return {"count": _count(exact, cases), "of": _count(cases), "share": _share(exact, cases)}

    def spread(exact: Range) -> Section:
        median, p90 = exact[:2] if exact.sample >= SMALLEST_SHOWN else (None, None)
        return {"median": median, "p90": p90, "sample": _count(exact.sample, cases)}

    functions = _counts(facts.functions, cases)
    nudge = next((each for each in NUDGES if each not in functions), None)
    return {
        "cases": _count(cases),
        "records": _records(facts),
        "objects": _count(facts.objects),
        "events": _count(facts.events),
        "variants": _count(facts.variants, cases),
        "joined": part(facts.joined),
        "multiSystem": part(facts.multi_system),
        "withOutcome": part(facts.with_outcome),
        "checkableOutcome": part(facts.checkable_outcome),
        "withException": part(facts.with_exception),
        "episodes": part(facts.episodes),
        "steps": spread(facts.steps),
        "systemsPerCase": spread(facts.systems_per_case),
        "objectsPerCase": spread(facts.objects_per_case),
        "seconds": spread(facts.seconds),
        "secondsToOutcome": spread(facts.seconds_to_outcome),
        "systems": [
            {"id": system_id(place), "function": each.function, "records": _count(each.records)}
            for place, each in enumerate(facts.systems)
        ],
        "systemPairs": [
            {"systems": list(map(system_id, pair)), "cases": count}
            for pair, count in _counts(facts.system_pairs, cases).items()
        ],
        "functions": functions,
        **({"nudge": nudge} if nudge and cases >= SETTINGS["fewest_cases"] else {}),
        "outcomes": _counts(facts.outcomes, cases),
        "activities": _counts(facts.activities, cases),
        "follows": [
            {"from": first, "to": second, "cases": count}
            for (first, second), count in _counts(facts.follows, cases).items()
        ],
    }


def _records(facts: WorkflowFacts) -> Count:
    """The systems add up to it, so it would give back what is withheld of theirs."""
    listed = sum(each.records for each in facts.systems if each.records not in _FEW)
    if listed == facts.records or facts.records < SMALLEST_SHOWN:
        return _count(facts.records)
    return {_BOUND: listed or max(SMALLEST_SHOWN, facts.records // _COARSE_STEP * _COARSE_STEP)}


def _linkage(exact: LinkageKept) -> Section:
    target, joins, lost = SETTINGS["linkage_target"], exact.before, exact.before - exact.after
    shown = {"target": target, "sampled": exact.is_sampled, "joins": _count(joins), "kept": None, "met": None}
    if joins < SMALLEST_SHOWN:
        return {**shown, "reason": "too_few_joins" if joins else "no_joins"}
    # Among 30 joins, a small loss that meets the target is of exactly one. Among 190, one that misses is ten.
    tolerated = sum((joins - each) / joins >= target for each in _FEW)
    if lost not in _FEW or tolerated not in (1, len(_FEW) - 1):
        shown["met"] = exact.after / joins >= target
    if isinstance(kept := _share(exact.after, joins), dict) and shown["met"]:
        kept = {_BOUND: max(least(kept), target)}
    return {**shown, "basis": exact.basis, **({"reason": "small_count"} if kept is None else {"kept": kept})}


def _buckets(facts: WorkflowFacts) -> Section:
    parts = {
        "multiSystem": (facts.multi_system, facts.cases),
        "withOutcome": (facts.with_outcome, facts.cases),
        "episodes": (facts.episodes, facts.cases),
        "linkageKept": (facts.linkage.after, facts.linkage.before),
    }
    return {
        **{name: _bucket(getattr(facts, name), "counts") for name in ("cases", "records", "events")},
        **{
            name: None if total < SMALLEST_SHOWN or count in _FEW else _bucket(count / total, "shares")
            for name, (count, total) in parts.items()
        },
    }


def _bucket(value: float, scale: str) -> str:
    lowest: Mapping[str, float] = SETTINGS["buckets"][scale]
    return [name for name in lowest if lowest[name] <= value][-1]


def _band(cases: int, figures: Section, linkage: Section) -> Section:
    if cases < SETTINGS["fewest_cases"]:
        return {"band": NOT_MEASURED, "reason": "too_few_cases"}
    shares = ("joined", "multiSystem", "withOutcome", "episodes")
    metrics = {
        **{name: least(figures[name]["share"]) for name in shares},
        "steps": figures["steps"]["median"],
        "functions": len(figures["functions"]),
        "linkageMet": linkage["met"],
    }
    for band, thresholds in SETTINGS["bands"].items():
        if all((metrics[name] or 0) >= lowest for name, lowest in thresholds.items()):
            return {"band": band}
    return {"band": NOT_MEASURED, "reason": "no_band_applies"}
