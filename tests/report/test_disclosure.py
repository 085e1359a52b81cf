"""No source value, and no count of the data from 1 to 10, is in the report, its page or the metrics."""

import contextlib
import json
import random
import re
from dataclasses import replace
from datetime import date, timedelta
from unittest import mock

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from deid_engine.card import section as card
from deid_engine.report import payload, people, schema
from deid_engine.report.manifest import ManifestDigest
from deid_engine.workflow import private
from deid_engine.workflow.facts import SystemFacts
from scrubgate.orchestrator.report_page import figures, render_page
from tests.jobs.running import RULES
from tests.report.disclosure import FEW, disclosures, places_that_follow
from tests.report.generated import JOBS, SLOTS, Job, facts_of
from tests.report.sample import HASH

UNSHRUNK = settings(phases=[Phase.explicit, Phase.generate], report_multiple_bugs=False)
# A median is no count, and a confidential deal's share has no total beside it.
# The events are those of the log, which the recipient has.
GIVES_NO_COUNT = re.compile(r"/workflow/(\w+/(median|p90)|buckets/\w+|events)")
WORDS = st.text("jqxzkvw", min_size=6, max_size=9)
# The leaks below must be found whatever is drawn.
PLAIN = Job(dict.fromkeys(SLOTS, 500), counts_the_rest=False, is_linked=False, is_confidential=False)
RARE = PLAIN.having("name", 3).having("smallest", 7).having("rare_rows", 0).having("joined", 4)


def built(facts):
    return payload.build(facts, ManifestDigest(), HASH)


def unchecked(facts):
    """Without the schema, which is slow, and would hide a builder's leak behind its own refusal."""
    with mock.patch.object(schema, "parse", json.loads):
        return built(facts)


@settings(UNSHRUNK, max_examples=60)
@given(JOBS)
@example(RARE)
@example(RARE._replace(counts_the_rest=True))
def test_no_small_count_is_shown(job):
    report = unchecked(facts_of(job))
    assert not disclosures(report, render_page(report))
    assert schema.parse(schema.serialize(report)) == report


@settings(UNSHRUNK, max_examples=30)
@given(JOBS, st.lists(st.sampled_from(SLOTS), min_size=6, max_size=6, unique=True))
@example(PLAIN, ["mrn", "duplicates"])
@example(PLAIN.having("finance", 9)._replace(counts_the_rest=True), ["sales", "variants"])
def test_no_figure_follows_a_small_count(job, slots):
    """So no share, total or difference gives it back. The page is drawn from the report alone."""
    for slot in slots:
        reports = [unchecked(facts_of(job.having(slot, count))) for count in (1, 4, 7, 10)]
        followers = [path for path in places_that_follow(reports) if not GIVES_NO_COUNT.fullmatch(path)]
        assert not followers, slot


@settings(UNSHRUNK, max_examples=3)
@given(JOBS, WORDS)
def test_a_value_among_the_facts_is_dropped_or_refused(job, value):
    facts = facts_of(job.having("cases", 500)._replace(is_confidential=False))
    counted, workflow = {value: 200}, facts.workflow
    for changes in (
        *(
            {name: counted}
            for name in ("formats", "removed", "held_parts", "sensitive_released", "languages")
        ),
        {"card": replace(facts.card, languages=counted)},
        *(
            {"workflow": replace(workflow, **{name: counted})}
            for name in ("activities", "outcomes", "functions")
        ),
        {"workflow": replace(workflow, follows={("paid", value): 200})},
        {"workflow": replace(workflow, systems=[SystemFacts(value, 200)], system_pairs={})},
    ):
        with contextlib.suppress(schema.InvalidReport):
            report = built(replace(facts, **changes))
            assert not disclosures(report, "", [value])


@pytest.mark.parametrize(
    ("module", "name", "leaky", "test"),
    [
        (payload, "cell", lambda count: count, test_no_small_count_is_shown),
        (people, "_k_floor", lambda spread, k: spread.smallest, test_no_small_count_is_shown),
        (private, "_count", lambda count, total=0: count, test_no_small_count_is_shown),
        (
            private,
            "_count",
            lambda count, total=0: None if count in FEW else count,
            test_no_small_count_is_shown,
        ),
        (figures, "SMALL_CELL", "7", test_no_small_count_is_shown),
        (people, "_score_floor", lambda score: score, test_no_figure_follows_a_small_count),
        (card, "share", lambda part: part.having / part.among, test_no_figure_follows_a_small_count),
        (schema, "parse", json.loads, test_a_value_among_the_facts_is_dropped_or_refused),
    ],
    ids=["cell", "smallest class", "workflow", "remainder", "page", "sum", "share", "value"],
)
def test_the_properties_can_fail(monkeypatch, module, name, leaky, test):
    monkeypatch.setattr(module, name, leaky)
    with pytest.raises(AssertionError):
        test()


PLACES = ("folder", "file", "system", "header", "time", "status", "prefix", "name", "company", "key", "note")


def source_of(planted, orders, few):
    """Orders and their tickets, with a few of each thing that is rare."""
    prefix, rows, tickets = planted["prefix"][:5].upper(), [], []
    for number in range(orders):
        day, is_rare = date(2024, 1, 8) + timedelta(number), number < few
        status = planted["status"] if is_rare else "paid"
        contact = f"{planted['name']}{number}@{planted['company']}.example" if is_rare else ""
        title = planted["note"] if is_rare else "Buyer"
        cells = (
            f"{prefix}-{4100 + number}",
            day,
            day + timedelta(3),
            status,
            contact,
            title,
            planted["note"],
        )
        rows.append(",".join(map(str, cells)))
        text = f"About {prefix}-{4100 + number}: {planted['note']}"
        times = {
            "opened_at": f"{day + timedelta(5)}",
            **({"refunded_at": f"{day + timedelta(9)}"} if is_rare else {}),
        }
        tickets.append(
            json.dumps({"ticket_id": f"T-{900 + number}", "text": text, planted["key"]: 1, **times})
        )
    header = f"order_id,created_at,{planted['time']}_at,status,email,job_title,{planted['header']}"
    return {
        f"{planted['folder']}/{planted['file']}.csv": "\n".join([header, *rows, ""]),
        "desk/tickets.jsonl": "\n".join([*tickets, ""]),
        **{f"{planted['file']}{number}.bin": b"\0\1\2\xff" * 64 for number in range(few)},
    }


@settings(UNSHRUNK, max_examples=2)
@given(st.integers(), st.integers(25, 60), st.integers(1, 10))
def test_real_jobs(new_user, seed, orders, few):
    user, letters = new_user(), random.Random(seed)
    planted = {place: "".join(letters.choices("jqxzkvw", k=8)) for place in PLACES}
    claim = {"systems": {f"{planted['folder']}/": planted["system"]}, "linkage": True}
    (user.home / "claim.json").write_text(json.dumps(claim))
    job = user.scrub(user.write(source_of(planted, orders, few)), *RULES, "--claim", "claim.json")
    report, page = job.report, (job.clean / "__report__/deid_report.html").read_text()
    assert report["workflow"]["cases"] == orders and report["privacy"]["held"]["files"]
    assert json.loads(job.files["__workflow__/metrics.json"]) == report["workflow"]
    values = [*planted.values(), planted["prefix"][:5], "2024-0", "T-900"]
    assert not disclosures(report, page, values)
