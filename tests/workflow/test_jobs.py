"""The score and the log of real jobs."""

import gzip
import json
import re
import shutil
from collections import Counter
from datetime import UTC, datetime, timedelta

import jsonschema
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.deletion.asking import looked_up
from tests.delivery.selling import Sale, release
from tests.jobs.running import PINNED_WEEKS, RULES, message
from tests.jobs.test_shards import archive
from tests.workflow.company import Company
from tests.workflow.ocel_schema import SCHEMA

LOG, METRICS = "__workflow__/ocel.json.gz", "__workflow__/metrics.json"
ORDER = r"ORDER_[0-9a-f]{16}"
HEALTH = "sensitive_held:health"
COMPANY = Company(150)


def log_of(copy):
    return json.loads(gzip.decompress(copy.files[LOG]))


def related(event):
    return {each["objectId"] for each in event["relationships"]}


def sixty():
    days = [(4100 + n, datetime(2024, 3, 1, 9) + timedelta(days=n)) for n in range(60)]
    orders = (f"SO-{n:06},{at.isoformat()},{(at + timedelta(days=2)).isoformat()}\n" for n, at in days)
    tickets = (
        {
            "text": f"Where is order #{n}?",
            "opened_at": (at + timedelta(days=3)).isoformat(),
            "resolved_at": (at + timedelta(days=4)).isoformat(),
        }
        for n, at in days
    )
    return {
        "orders.csv": "order_id,created_at,shipped_at\n" + "".join(orders),
        "tickets.jsonl": "".join(json.dumps(each) + "\n" for each in tickets),
    }


def mail(number, body, sender="Tobiah Quennell <tobiah@oakhollow.example>", answers=None):
    return (
        f"From x@oakhollow.example Fri Mar 15 01:00:00 2024\nFrom: {sender}\nTo: desk@tidewater.example\n"
        f"Date: Fri, 15 Mar 2024 1{number}:00:00 +0530\nSubject: Pallets\n"
        f"Message-ID: <m{number}@oakhollow.example>\n"
        + (f"In-Reply-To: <m{answers}@oakhollow.example>\n" if answers else "")
        + f"\n{body}\n\n"
    )


@pytest.fixture(scope="module")
def seller(new_user):
    user = new_user()
    user.pinned_deal()
    return user


@pytest.fixture(scope="module")
def orders(seller):
    source = seller.write(sixty() | {"__workflow__/metrics.json": '{"own": true}'}, "orders")
    return seller.scrub(source, *RULES, "--workflow", "--deal", "deal")


def test_sixty_orders_and_their_tickets_share_tokens_and_make_240_events(orders):
    tokens, log = set(re.findall(ORDER, orders.text("orders.csv"))), log_of(orders)
    assert len(tokens) == 60
    assert set(re.findall(ORDER, orders.text("tickets.jsonl"))) == tokens == {o["id"] for o in log["objects"]}
    assert Counter(each["type"] for each in log["events"]) == dict.fromkeys(
        ("created", "shipped", "opened", "resolved"), 60
    )
    first = datetime(2024, 3, 1, 9) + timedelta(weeks=PINNED_WEEKS)
    assert log["events"][0]["time"] == f"{first.isoformat()}Z"
    metrics = json.loads(orders.files[METRICS])
    assert metrics == orders.report["workflow"]
    assert (metrics["cases"], metrics["events"], metrics["linkage"]["kept"]) == (60, 240, 1)
    assert metrics["seconds"]["median"] == 4 * 86_400
    assert metrics["steps"] == {"median": 4, "p90": 4, "sample": 60}
    assert [(each["from"], each["to"]) for each in metrics["follows"]] == [
        ("created", "shipped"),
        ("opened", "resolved"),
        ("shipped", "opened"),
    ]
    assert "Workflow: band B; 60 cases, 60 across systems, 60 with an outcome; 60 of 60" in orders.run.stdout


def test_a_source_folder_of_the_same_name_is_renamed(orders):
    assert orders.text("__workflow__~2/metrics.json") == '{"own": true}'


def test_a_buyers_log_has_that_buyers_tokens(seller, orders):
    release(seller)
    sale = Sale(seller, "Harrowgate")
    tokens, log = set(re.findall(ORDER, sale.text("orders.csv"))), log_of(sale)
    assert tokens.isdisjoint(re.findall(ORDER, orders.text("orders.csv")))
    assert {each["id"] for each in log["objects"]} == tokens == set().union(*map(related, log["events"]))
    assert sale.files[METRICS] == orders.files[METRICS]
    run = seller.run("verify", sale.clean)
    assert run.status == 0, run.stderr


@pytest.fixture(scope="module")
def company(new_user):
    user = new_user()
    return user.scrub(user.write(COMPANY.files()), *RULES, "--workflow", "--json")


def test_a_known_process_over_four_systems_is_scored_as_it_happened(company):
    exact, section = company.run.json["workflow"], company.report["workflow"]
    assert {name: exact[name] for name in COMPANY.truth} == COMPANY.truth
    assert exact["outcomes"] == COMPANY.outcomes
    assert section["outcomes"] == {name: cases for name, cases in COMPANY.outcomes.items() if cases > 10}
    assert (section["cases"], section["events"]) == (COMPANY.truth["cases"], COMPANY.truth["events"])
    assert exact["joins"]["after"] == exact["joins"]["before"] > 200
    assert (section["band"], section["linkage"]["kept"], section["nudge"]) == ("A", 1, "supply_chain")
    assert [each["function"] for each in section["systems"]] == ["sales", "sales", "finance", "support"]
    assert not re.search("crm|erp|billing", json.dumps(section))
    # A date that was read in the wrong order would put some case's steps in another.
    assert {(each["from"], each["to"]) for each in section["follows"]} == {
        *(("created", each) for each in ("won", "lost", "shipped", "cancelled")),
        *(("invoiced", each) for each in ("opened", "paid")),
        ("won", "created"),
        ("shipped", "invoiced"),
        ("opened", "resolved"),
        ("resolved", "paid"),
    }


@pytest.mark.filterwarnings("ignore")
def test_an_independent_reader_finds_the_same_events_objects_and_relations(company):
    import pm4py  # It takes seconds, which every worker would spend on collecting.

    log = log_of(company)
    jsonschema.validate(log, SCHEMA)
    read = pm4py.read_ocel2_json(str(company.clean / LOG))

    def rows(table, *columns):
        return sorted(table[[f"ocel:{each}" for each in columns]].itertuples(index=False, name=None))

    def relations(things):
        return sorted((each["id"], *r.values()) for each in things for r in each["relationships"])

    events = sorted(
        (each["id"], each["type"], datetime.fromisoformat(each["time"])) for each in log["events"]
    )
    assert len(events) == COMPANY.truth["events"]
    assert rows(read.events, "eid", "activity", "timestamp") == events
    assert rows(read.objects, "oid", "type") == sorted((each["id"], each["type"]) for each in log["objects"])
    assert rows(read.relations, "eid", "oid", "qualifier") == relations(log["events"])
    assert rows(read.o2o, "oid", "oid_2", "qualifier") == relations(log["objects"]) != []
    assert {each["name"] for each in log["objectTypes"]} == {"quote", "order", "invoice", "ticket", "party"}


@pytest.fixture(scope="module")
def talk(new_user):
    """Orders 4100 to 4105, each of which is mentioned in one other place."""
    user = new_user()
    chat = [
        {"type": "message", "user": "U01AB2CD3EF", "text": "Who has SO-004101?", "ts": "1710500000.000100"},
        {"text": "It was delivered.", "thread_ts": "1710500000.000100", "ts": "1710503600.000200"},
        {"text": "Lunch?", "ts": "1710507200.000300"},
    ]
    source = user.write(
        {
            "orders.csv": "order_id,created_at\n" + "".join(f"SO-00410{n},2024-03-01\n" for n in range(6)),
            "mail.mbox": mail(1, "Please bill order #4100.")
            + mail(2, "Payment received, with thanks.\n> It was cancelled.", answers=1)
            + mail(3, "About order #4102.", sender="Marisol Ketterby <marisol@fernhollow.example>")
            + mail(4, "Order #4103 is late, since I was diagnosed with diabetes."),
            "slack.zip": archive({"general/2024-03-15.json": json.dumps(chat)}),
            "one.json": json.dumps({"order_id": "SO-004104", "lines": [{"n": 1}], "paid_at": "2024-03-09"}),
            "held.eml": message(
                "I was diagnosed with diabetes.", attachment=("a.csv", b"order_id,n\nSO-004105,1\n")
            ),
        }
    )
    deal = user.pinned_deal()
    looked_up(user, "marisol@fernhollow.example", "--exclude")
    shutil.copytree(deal, user.home / "twin")
    user.write({"policy.yaml": "profile: {special_categories: hold}"}, ".")
    flags = (*RULES, "--workflow", "--policy", "policy.yaml", "--json")
    return user.scrub(source, *flags, "--deal", deal), user.scrub(
        source, *flags, "--deal", "twin", "--shards", "2", out="sharded"
    )


def test_threads_join_cases_and_what_is_held_only_counts_against_linkage(talk):
    whole, _ = talk
    held = whole.run.json["holds"]
    assert (held["files"], held["records"]) == ({HEALTH: 1}, {"excluded": 1, HEALTH: 1})
    exact, log = whole.run.json["workflow"], log_of(whole)
    assert exact["joins"] == {"before": 6, "after": 3}
    assert (exact["cases"], exact["outcomes"]) == (6, {"paid": 2, "delivered": 1})
    moved = timedelta(weeks=PINNED_WEEKS)
    mailed = datetime(2024, 3, 15, 5, 30, tzinfo=UTC) + moved
    chatted, hour = datetime.fromtimestamp(1710500000, UTC) + moved, timedelta(hours=1)
    messages = [each for each in log["events"] if any("conversation" in name for name in related(each))]
    assert [
        (each["type"], datetime.fromisoformat(each["time"]), each["attributes"][1]["value"])
        for each in messages
    ] == [
        ("email", mailed, "yes"),
        ("email", mailed + hour, "yes"),
        ("paid", mailed + hour, "no"),
        ("chat", chatted, "yes"),
        ("chat", chatted + hour, "yes"),
        ("delivered", chatted + hour, "no"),
    ]
    shipped = b"".join(data for path, data in whole.files.items() if path != LOG).decode(errors="replace")
    addresses = [each["id"] for each in log["objects"] if "@" in each["id"]]
    assert len(addresses) == 3
    assert all(each in shipped for each in addresses)


def test_shards_write_the_same_bytes(talk):
    whole, sharded = talk
    assert sharded.files == whole.files
    assert sharded.run.json["workflow"] == whole.run.json["workflow"]


def test_typed_times_and_serials_are_events_to_the_second(user):
    times = [datetime(2024, 3, 10 + n, 9, 30, 15) for n in range(3)]
    source = user.write(
        {
            "serials.csv": "order_id,Timestamp\n"
            + "".join(f"SO-410{n},4536{n + 1}.3960069444\n" for n in range(3))
        }
    )
    book = openpyxl.Workbook()
    for row in (("order_id", "paid_at"), *enumerate(times, 4100)):
        book.active.append(row)
    book.save(source / "paid.xlsx")
    pq.write_table(
        pa.table({"order_id": [4100, 4101, 4102], "shipped_at": times}), source / "shipped.parquet"
    )
    log = log_of(user.scrub(source, *RULES, "--workflow", "--deal", user.pinned_deal()))
    assert [(each["type"], each["time"]) for each in log["events"]] == [
        (activity, f"{(at + timedelta(weeks=PINNED_WEEKS)).isoformat()}Z")
        for activity in ("paid", "recorded", "shipped")
        for at in times
    ]


def test_a_gate_holds_the_log_of_a_confidential_deal_that_keeps_its_dates(user):
    rows = (f"SO-{4100 + n:06},{n % 28 + 1:02}/02/2024,{n % 28 + 1:02}/03/2024\n" for n in range(30))
    source = user.write({"a/orders.csv": "order_id,created,paid\n" + "".join(rows)})
    policy = {"deny_terms": ["machine_checkable"], "profile": {"dates": "keep"}}
    claim = {"systems": {"a/": "Shop"}, "confidential": True, "policy": policy}
    user.write({"claim.json": json.dumps(claim)}, ".")
    output = user.scrub(source, *RULES, "--claim", "claim.json", "--json")
    metrics = json.loads(output.files[METRICS])
    assert (LOG in output.files, output.run.json["workflow"]["metrics"]) == (False, "written")
    assert (metrics["log"], output.run.json["workflow"]["events"]) == ("held", 60)
    assert (metrics["buckets"]["cases"], metrics["buckets"]["withOutcome"]) == ("11-99", "95-100%")
    assert not {"cases", "systems", "outcomes", "functions", "follows"} & metrics.keys()
