import json
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from deid_engine.report import schema
from deid_engine.workflow import private
from deid_engine.workflow.events import event
from deid_engine.workflow.facts import JoinCounts, LinkageKept, Range, SystemFacts, WorkflowFacts
from deid_engine.workflow.ocel import Distinct
from deid_engine.workflow.records import Record
from deid_engine.workflow.scoring import Scorer, range_of
from deid_engine.workflow.systems import System
from deid_engine.workflow.vocabulary import ACTIVITIES, LIMITS
from tests.report.disclosure import small_counts
from tests.report.test_payload import nodes

DEFINITION = schema.definition()
VALIDATOR = Draft202012Validator({**DEFINITION["properties"]["workflow"], "$defs": DEFINITION["$defs"]})
NOON = 1_709_553_600
CREATED = event(NOON, "created")


def token(number, label="ORDER"):
    return f"{label}_a{number:09x}000000"


def record(*objects, thread=(), events=(CREATED,)):
    return Record(1, False, objects, objects, thread, (), tuple(events))


def scored(*systems, **options):
    scorer = Scorer()
    for number, records in enumerate(systems):
        scorer.start_file(100)
        for each in records:
            scorer.add(each, System(str(number)), ships=True)
    facts, log = scorer.finish(**options)
    return facts, json.loads("".join(log.chunks()))


@pytest.mark.parametrize(("orders", "cases"), [(200, 1), (201, 201)])
def test_an_object_with_more_than_200_others_links_nothing(orders, cases):
    facts, log = scored([record(token(n), token(0, "PROJECT")) for n in range(orders)] * 2)
    assert facts.cases == cases
    assert max(len(each["relationships"]) for each in log["objects"]) == (20 if cases == 1 else 0)


@pytest.mark.parametrize(("links", "records"), [(200, 1), (201, 0)])
def test_a_digest_is_skipped(links, records):
    assert scored([record(*map(token, range(links)))])[0].records == records


def test_a_thread_joins_objects_but_is_no_case_alone():
    messages = [record(token(1), thread=("b",)), record(token(2), thread=("c",)), record(thread=("x",))]
    facts, log = scored([*messages, record(thread=("d", "c", "b"))])
    assert (facts.cases, facts.objects_per_case.median, facts.events) == (1, 2, 3)
    assert [each["id"] for each in log["objects"] if each["type"] == "conversation"] == ["conversation_1"]


def test_a_typed_number_joins_its_token_and_two_tokens_that_start_alike_stay_apart():
    facts, log = scored([record(token(1)[:-6])], [record(token(1)), record(token(1)[:-1] + "f")])
    assert (facts.cases, facts.multi_system) == (2, 1)
    assert [each["id"] for each in log["objects"]] == [token(1), token(1)[:-1] + "f"]


def test_a_trace_is_cut_but_its_outcome_and_duration_are_not():
    events = [*(event(NOON + n, "email") for n in range(70)), event(NOON + 600, "refunded", is_stated=True)]
    facts, _ = scored([record(token(1), events=events), record(token(2), events=[event(None, "closed")])])
    assert (facts.steps, facts.seconds) == (Range(0, 64, 2), Range(600, 600, 1))
    assert (facts.outcomes, facts.checkable_outcome) == ({"refunded": 1, "resolved": 1}, 1)
    assert (facts.with_exception, facts.events, facts.follows) == (1, 71, {("email", "email"): 1})


def test_years_alone_give_no_order_and_no_duration():
    facts, _ = scored([record(token(1), events=[event(0, "created"), event(0, "paid")])], has_days=False)
    assert (facts.with_outcome, facts.follows, facts.seconds.sample) == (1, {}, 0)


def test_limits_say_that_they_were_reached(monkeypatch):
    monkeypatch.setitem(LIMITS, "linked_records", 3)
    monkeypatch.setitem(LIMITS, "raw_bytes", 250)
    facts, _ = scored([record(token(1))], [record(token(1))], [record(token(2)), record(token(2))])
    assert (facts.records, facts.is_truncated) == (3, True)
    assert facts.linkage == LinkageKept(JoinCounts(1, 1), JoinCounts(1, 1), is_sampled=True)


@pytest.mark.parametrize(("size", "median", "p90"), [(1, 1, 1), (4, 2, 4), (10, 5, 9), (11, 6, 10)])
def test_nearest_rank(size, median, p90):
    assert range_of(Counter(range(1, size + 1))) == (median, p90, size)


def test_the_gates_read_whatever_is_in_a_log_once():
    distinct = Distinct()
    line = '{"id":"event_%d","time":"2024-03-04T12:00:00Z","x":"Odile Fenwick"} 536-90-4399'
    expected = {"event_", "2024-03-04", "12:00:00", "Odile Fenwick", "} 536-90-4399"}
    assert set(distinct.new_in(line % 1)) > expected
    assert distinct.new_in(line % 2) == []


@st.composite
def facts(draw):
    cases = draw(st.integers(0, 70) | st.integers(0, 3_000_000))
    part = st.integers(0, cases) | st.integers(max(0, cases - 12), cases)
    count = part | st.integers(cases, cases + 30)
    spread = st.builds(Range, st.integers(0, 700), st.integers(0, 700), part)
    before = draw(count)
    after = draw(st.integers(0, before) | st.integers(max(0, before - 12), before))
    return WorkflowFacts(
        cases=cases,
        **{name: draw(count) for name in ("records", "objects", "events")},
        **{name: draw(part) for name in ("joined", "multi_system", "with_outcome", "episodes", "variants")},
        **{name: draw(spread) for name in ("steps", "systems_per_case", "seconds")},
        systems=[SystemFacts("sales", draw(count))],
        outcomes={"paid": draw(part), "won": draw(part)},
        follows={("created", "paid"): draw(part)},
        linkage=LinkageKept(JoinCounts(before, before), JoinCounts(after, after)),
    )


@given(facts(), st.booleans())
def test_no_small_count_is_shown_or_follows_from_what_is(exact, is_confidential):
    shown = private.section(replace(exact, is_confidential=is_confidential))
    VALIDATOR.validate(shown)
    assert not list(small_counts({"workflow": shown, "privacy": {"kAnonymity": {"k": 5}}}))
    if kept := private.least(shown["linkage"].get("kept")):
        assert kept <= exact.linkage.after / exact.linkage.before
    assert not is_confidential or not any(type(each) is int for each in nodes(shown))


@pytest.mark.parametrize(
    ("cases", "exact", "count", "share"),
    [
        (61, 61, 61, 1),
        (61, 57, {"atLeast": 51}, {"atLeast": 0.836}),
        (61, 50, 50, 0.8196),
        (61, 11, 11, 0.1803),
        (61, 10, None, None),
        (61, 0, 0, 0),
        (15, 14, {"atLeast": 11}, {"atLeast": 0.7333}),
        (12, 11, None, None),
    ],
)
def test_a_count_is_exact_unless_it_or_its_remainder_is_small(cases, exact, count, share):
    shown = private.section(WorkflowFacts(cases=cases, with_outcome=exact, outcomes={"paid": exact}))
    assert shown["withOutcome"] == {"count": count, "of": cases, "share": share}
    assert shown["outcomes"] == ({"paid": count} if count else {})


@pytest.mark.parametrize(
    ("sizes", "records"),
    [((503, 41), 544), ((503, 41, 4), {"atLeast": 544}), ((9, 4), {"atLeast": 11}), ((4, 4), None)],
)
def test_the_records_do_not_give_back_a_small_system(sizes, records):
    exact = WorkflowFacts(records=sum(sizes), systems=[SystemFacts("sales", each) for each in sizes])
    assert private.section(exact)["records"] == records


def test_a_median_is_exact_over_eleven_cases_or_more():
    shown = private.section(WorkflowFacts(cases=61, steps=Range(4, 7, 61), seconds=Range(86_461, 90_000, 10)))
    assert shown["steps"] == {"median": 4, "p90": 7, "sample": 61}
    assert shown["seconds"] == {"median": None, "p90": None, "sample": None}


def test_a_confidential_share_is_in_its_true_bucket():
    shown = private.section(WorkflowFacts(is_confidential=True, cases=61, with_outcome=60, episodes=3))
    assert (shown["buckets"]["withOutcome"], shown["buckets"]["episodes"]) == ("95-100%", None)


@pytest.mark.parametrize("cases", [12, 21, 22, 41, 61, 130])
def test_a_small_count_or_remainder_reads_as_its_neighbour_does(cases):
    def shown(count):
        return private.section(WorkflowFacts(cases=cases, with_outcome=count))

    assert all(shown(count) == shown(1) for count in range(1, 11))
    assert all(shown(cases - count) == shown(cases - 1) for count in range(1, 11))


@pytest.mark.parametrize(
    ("before", "after", "kept", "met", "reason"),
    [
        (0, 0, None, None, "no_joins"),
        (10, 10, None, None, "too_few_joins"),
        (30, 29, {"atLeast": 0.6666}, None, None),
        (60, 60, 1, True, None),
        (60, 59, {"atLeast": 0.95}, True, None),
        (60, 55, {"atLeast": 0.8333}, False, None),
        (60, 40, 0.6666, False, None),
        (60, 4, None, False, "small_count"),
        (400, 397, {"atLeast": 0.975}, True, None),
        (2000, 1891, 0.9455, False, None),
    ],
)
def test_linkage_kept(before, after, kept, met, reason):
    exact = WorkflowFacts(linkage=LinkageKept(JoinCounts(before), JoinCounts(after)))
    linkage = private.section(exact)["linkage"]
    assert (linkage["kept"], linkage["met"], linkage.get("reason")) == (kept, met, reason)


@pytest.mark.parametrize(
    ("figures", "band", "reason"),
    [
        ({"cases": 10, "steps": Range(5, 5, 10)}, "Not measured", "too_few_cases"),
        ({"cases": 11, "steps": Range(0, 0, 11)}, "Not measured", "no_band_applies"),
        ({"cases": 11, "steps": Range(1, 1, 11)}, "D", None),
        ({"cases": 80, "steps": Range(1, 1, 80), "joined": 25}, "C", None),
    ],
)
def test_bands(figures, band, reason):
    shown = private.section(WorkflowFacts(**figures))
    assert (shown["band"], shown.get("reason")) == (band, reason)


def test_the_schema_knows_every_activity():
    assert DEFINITION["$defs"]["activity"]["enum"] == list(ACTIVITIES)
    VALIDATOR.validate(private.section(WorkflowFacts(cases=20, activities=dict.fromkeys(ACTIVITIES, 20))))
