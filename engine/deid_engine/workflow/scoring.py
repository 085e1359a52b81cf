"""From a job's records to the score's exact figures."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate, combinations, pairwise
from typing import Any

from deid_engine.business_classes import CLASSES, FUNCTIONS
from deid_engine.workflow.cases import Cases
from deid_engine.workflow.events import STEP_BITS, STEP_MASK, UNTIMED, activity_of, is_checkable
from deid_engine.workflow.facts import LinkageKept, Range, SystemFacts, WorkflowFacts
from deid_engine.workflow.joins import Joins
from deid_engine.workflow.ledger import Ledger
from deid_engine.workflow.ocel import Log
from deid_engine.workflow.private import SETTINGS
from deid_engine.workflow.records import Record, joining_part
from deid_engine.workflow.systems import System
from deid_engine.workflow.vocabulary import ACTIVITIES, EXCEPTIONS, LIMITS, OUTCOMES

_FUNCTIONS = {each.label: each.function for each in CLASSES.values() if each.is_object}
_ACTIVITY_OF_STEP = [activity_of(step) for step in range(2 * len(ACTIVITIES))]


class Scorer:
    """Give it the files in order, each after `start_file`."""

    def __init__(self) -> None:
        self._ledger = Ledger()
        self._systems: dict[System, int] = {}
        self._raw, self._clean = Joins(), Joins()
        self._raw_bytes = 0
        self._is_compared, self._is_sampled = True, False

    def start_file(self, size: int) -> None:
        """Joins are compared on whole files, and on the same ones before and after."""
        has_room = self._raw.records < LIMITS["linked_records"]
        self._is_compared = has_room and self._raw_bytes + size <= LIMITS["raw_bytes"]
        self._raw_bytes += size * self._is_compared
        self._is_sampled |= not self._is_compared

    def add(self, record: Record, system: System, *, ships: bool) -> None:
        number = self._systems.setdefault(system, len(self._systems))
        if self._is_compared:
            self._raw.add(record.raw_objects, number)
            if ships:
                self._clean.add(set(map(joining_part, record.objects)), number)
        if ships:
            self._ledger.add(record, number)

    def finish(self, *, has_days: bool = True) -> tuple[WorkflowFacts, Log]:
        """Without `has_days`, the times are only years: they give no order of steps, and no durations."""
        ledger, linkage = (
            self._ledger,
            LinkageKept(self._raw.counts(), self._clean.counts(), self._is_sampled),
        )
        del self._raw, self._clean
        ledger.close()
        sizes = Counter(ledger.systems).most_common()
        places = {system: place for place, (system, _) in enumerate(sizes)}
        stated = [system.function for system in self._systems]
        cases, measures = Cases(ledger), _Measures(ledger, places, stated, has_days)
        for records in cases:
            measures.add(records, cases.hubs)
        log, usual = Log(ledger, cases, places), _usual_functions(ledger)
        facts = WorkflowFacts(
            is_truncated=ledger.is_truncated,
            records=len(ledger),
            objects=sum(ledger.is_business),
            events=log.events,
            systems=[
                SystemFacts(stated[system] or usual.get(system, "communication"), size)
                for system, size in sizes[: LIMITS["systems_listed"]]
            ],
            linkage=linkage,
            **measures.figures(),
        )
        return facts, log


class _Measures:
    def __init__(self, ledger: Ledger, places: Mapping[int, int], stated: list[str], has_days: bool) -> None:
        self._ledger, self._places, self._stated, self._has_days = ledger, places, stated, has_days
        self._counts: Counter[str] = Counter()
        self._tables: dict[str, Counter[Any]] = defaultdict(Counter)
        self._spreads: dict[str, Counter[int]] = defaultdict(Counter)
        self._traces: Counter[tuple[str, ...]] = Counter()

    def add(self, records: list[int], hubs: set[int]) -> None:
        ledger = self._ledger
        events = sorted([event for record in records for event in ledger.events[record]])
        timed = [event for event in events if event < UNTIMED]
        trace = tuple([_ACTIVITY_OF_STEP[event & STEP_MASK] for event in timed[: LIMITS["steps"]]])
        endings = [event for event in events if _ACTIVITY_OF_STEP[event & STEP_MASK] in OUTCOMES]
        systems = {ledger.systems[record] for record in records}
        objects = {each for record in records for each in ledger.objects[record] if ledger.is_business[each]}
        objects = objects.difference(hubs)
        least = SETTINGS["episode"]
        is_deep = len(trace) >= least["steps"] and len(systems) >= least["systems"]
        traits = {
            "cases": True,
            "joined": len(records) > 1,
            "multi_system": len(systems) > 1,
            "with_outcome": endings,
            "checkable_outcome": any(map(is_checkable, endings)),
            "with_exception": not EXCEPTIONS.isdisjoint(map(activity_of, events)),
            "episodes": endings and is_deep,
        }
        self._counts.update([name for name, has_it in traits.items() if has_it])
        self._traces[trace] += 1
        listed = sorted(place for each in systems if (place := self._places[each]) < LIMITS["systems_listed"])
        functions = {
            *(_function_of(ledger.names[each]) for each in objects),
            *(self._stated[each] for each in systems),
        }
        self._tables["system_pairs"].update(combinations(listed, 2))
        self._tables["functions"].update(functions.intersection(FUNCTIONS))
        self._tables["outcomes"].update({OUTCOMES[activity_of(event)] for event in endings})
        self._spreads["steps"][len(trace)] += 1
        self._spreads["systems_per_case"][len(systems)] += 1
        self._spreads["objects_per_case"][len(objects)] += 1
        if len(timed) > 1 and self._has_days:
            start = timed[0] >> STEP_BITS
            self._spreads["seconds"][(timed[-1] >> STEP_BITS) - start] += 1
            if endings and endings[0] < UNTIMED:
                self._spreads["seconds_to_outcome"][(endings[0] >> STEP_BITS) - start] += 1

    def figures(self) -> dict[str, Any]:
        """By the names that `WorkflowFacts` has."""
        for trace, cases in self._traces.items():
            self._tables["activities"].update(dict.fromkeys(trace, cases))
            self._tables["follows"].update(dict.fromkeys(pairwise(trace), cases) if self._has_days else {})
        return {
            **self._counts,
            **self._tables,
            **{name: range_of(spread) for name, spread in self._spreads.items()},
            "variants": len(self._traces.keys() - {()}),
        }


def range_of(spread: Counter[int]) -> Range:
    """The value at rank ⌈q·m⌉ of m."""
    values, sample = sorted(spread), spread.total()
    ranks = list(zip(accumulate(spread[value] for value in values), values, strict=True))
    median, p90 = (next(value for rank, value in ranks if 10 * rank >= tenths * sample) for tenths in (5, 9))
    return Range(median, p90, sample)


def _function_of(token: str) -> str:
    return _FUNCTIONS[token.rpartition("_")[0]]


def _usual_functions(ledger: Ledger) -> dict[int, str]:
    """A row's own id comes before those that it refers to."""
    firsts = ((system, ledger.objects[record][0]) for record, system in enumerate(ledger.systems))
    counts = Counter(
        (system, _function_of(ledger.names[first])) for system, first in firsts if ledger.is_business[first]
    )
    return dict(each for each, _ in reversed(counts.most_common()))
