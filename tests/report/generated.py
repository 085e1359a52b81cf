"""A job's exact facts, from any counts at all."""

from dataclasses import replace
from typing import NamedTuple

from hypothesis import strategies as st

from deid_engine import phi
from deid_engine.anonymity.classes import Spread
from deid_engine.card.facts import CardFacts, Portion
from deid_engine.report.facts import LinkageFacts, MediaFacts, PeopleFacts, PolicyFacts, TableFacts, Volume
from deid_engine.workflow.facts import JoinCounts, LinkageKept, Range, SystemFacts, WorkflowFacts
from tests.report.sample import FACTS, HASH

KINDS = ("name", "email", "mrn", "npi")
OF_THE_CASES = ("joined", "multi_system", "with_outcome", "checkable_outcome", "with_exception", "episodes")
STEPS = ("created", "shipped", "paid")
FUNCTIONS = ("sales", "finance")
SLOTS = (
    *KINDS,
    *("encrypted", "health", "flagged", "disputed", "faces", "terms", "part2", "recalled", "suppressed"),
    *("rows", "rare_rows", "more_rows", "more_rare_rows", "smallest", "people", "cut"),
    *("records", "duplicates", "bytes", "padding", "english", "german", "tokens"),
    *(
        "cases",
        *OF_THE_CASES,
        *STEPS,
        *FUNCTIONS,
        "moves",
        "returns",
        "variants",
        "joins",
        "joins_kept",
        "steps",
    ),
)
COUNT = st.integers(0, 10) | st.integers(11, 130) | st.integers(131, 5000)


class Job(NamedTuple):
    counts: dict[str, int]
    counts_the_rest: bool  # A part's count is then of what is left of its whole.
    is_linked: bool
    is_confidential: bool

    def having(self, slot, count):
        return self._replace(counts={**self.counts, slot: count})

    def part(self, slot, whole):
        count = min(self.counts[slot], whole)
        return whole - count if self.counts_the_rest else count


JOBS = st.builds(
    Job, st.fixed_dictionaries(dict.fromkeys(SLOTS, COUNT)), st.booleans(), st.booleans(), st.booleans()
)


def facts_of(job):
    counts = job.counts
    removed = {kind: counts[kind] for kind in KINDS}
    return replace(
        FACTS,
        source=Volume(files=4 + counts["encrypted"]),
        held=Volume(files=counts["encrypted"]),
        held_files={"encrypted": counts["encrypted"]},
        held_records={"sensitive_held:health": counts["health"]},
        sensitive_held={"health": counts["health"]},
        sensitive_flagged={"religion": counts["flagged"]},
        removed=removed,
        hits={"detector_a": sum(removed.values())},
        disputed=counts["disputed"],
        owner_terms=counts["terms"],
        policy=PolicyFacts(sha256=HASH, deny_terms=counts["terms"]),
        media=MediaFacts(pictures=counts["faces"], faces_blurred=counts["faces"]),
        phi=phi.signal({**removed, "files": counts["health"], "part2": counts["part2"]}),
        people=_people(job),
        card=_card(job, sum(removed.values())),
        workflow=_workflow(job),
    )


def _people(job):
    counts, tables = job.counts, []
    for rows, rare, path_hash in (("rows", "rare_rows", "a" * 32), ("more_rows", "more_rare_rows", "b" * 32)):
        if counts[rows]:
            spread = Spread(counts[rows], max(counts["smallest"], 1), job.part(rare, counts[rows]))
            tables.append(TableFacts(["zip", "age"], spread, path_hash))
    everyone = counts["people"] + counts["cut"]
    linked = Spread(everyone, max(counts["smallest"], 1), counts["cut"]) if everyone else None
    return PeopleFacts(
        has_map=True,
        recalled=counts["recalled"],
        tables=tables,
        linkage=LinkageFacts("written", everyone, counts["cut"], 0, linked) if job.is_linked else None,
        is_k_enforced=True,
        suppressed_rows=counts["suppressed"],
    )


def _card(job, removals):
    records, size = job.counts["records"], job.counts["bytes"]
    return CardFacts(
        exact_duplicates=Portion(job.part("duplicates", records), records),
        near_duplicates=Portion(job.part("duplicates", records), records, sample=records),
        padding=Portion(job.part("padding", size), size),
        redacted=Portion(min(removals, size), size, weight=0.2),
        languages={"en": job.counts["english"], "de": job.counts["german"]},
        tokens=job.counts["tokens"],
    )


def _workflow(job):
    counts, cases = job.counts, job.counts["cases"]
    systems = [SystemFacts(function, counts[function]) for function in FUNCTIONS if counts[function]]
    of_the_cases = {slot: job.part(slot, cases) for slot in SLOTS}
    kept = job.part("joins_kept", counts["joins"])
    return WorkflowFacts(
        is_confidential=job.is_confidential,
        log="written",
        cases=cases,
        records=sum(each.records for each in systems),
        events=counts["created"] + counts["paid"],
        variants=of_the_cases["variants"],
        systems=sorted(systems, key=lambda each: -each.records),
        system_pairs={(0, 1): of_the_cases["multi_system"]} if len(systems) == 2 else {},
        functions={function: of_the_cases[function] for function in FUNCTIONS},
        outcomes={"paid": of_the_cases["paid"]},
        activities={step: of_the_cases[step] for step in STEPS},
        follows={("created", "paid"): of_the_cases["moves"], ("paid", "shipped"): of_the_cases["returns"]},
        linkage=LinkageKept(JoinCounts(counts["joins"], counts["joins"]), JoinCounts(kept, kept)),
        steps=Range(counts["steps"], 2 * counts["steps"], cases),
        seconds=Range(3600 * counts["steps"], 7200 * counts["steps"], of_the_cases["joined"]),
        **{slot: of_the_cases[slot] for slot in OF_THE_CASES},
    )
