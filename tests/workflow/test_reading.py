from datetime import UTC, datetime

import pytest

from deid_engine.business_ids import BusinessIds
from deid_engine.date_order import Order
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.workflow.events import event
from deid_engine.workflow.reading import Layout, Reader
from deid_engine.workflow.systems import MESSAGES, System, Systems
from deid_engine.workflow.times import orders_in, seconds_of
from deid_engine.workflow.vocabulary import Use, column_of, stated_outcomes, terminal_status

IDS = BusinessIds()
TOKEN = "[ORDER_ab34567890123456]"


def utc(*fields):
    return int(datetime(*fields, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("header", "activity"),
    {
        "Shipped At": "shipped",
        "shipDate": "shipped",
        "SHIPDATE": "shipped",
        "PAID_ON": "paid",
        "Date Paid (UTC)": "paid",
        "InvoiceDate": "invoiced",
        "invoice_sent_date": "sent",
        "invoice_payment_date": "paid",
        "CreatedDate__c": "created",
        "Order Date": "created",
        "canceled_at": "cancelled",
        "Resolved": "resolved",
        "date": "recorded",
        "Timestamp": "recorded",
        "zeta_at": "other",
        "status_date": "other",
    }.items(),
)
def test_a_time_columns_activity(header, activity):
    assert column_of(header)[:2] == (Use.TIME, activity)


@pytest.mark.parametrize("header", ["due_date", "DUEDATE", "updatedAt", "Expected Ship Date", "birthdate"])
def test_plans_and_bookkeeping_are_no_events(header):
    assert column_of(header).use in (Use.NEVER, Use.UPDATE)


@pytest.mark.parametrize(
    ("value", "fields"),
    {
        "2024-03-04": (2024, 3, 4),
        " 2024-03-04T10:30:05.123Z": (2024, 3, 4, 10, 30, 5),
        "2024-03-04 10:30:05+02:00": (2024, 3, 4, 8, 30, 5),
        "2024-03-04T10:30-05:00": (2024, 3, 4, 15, 30),
        "3/4/2024": (2024, 3, 4),
        "3/4/24 12:05 AM": (2024, 3, 4, 0, 5),
        "03/04/2024 1:05:09 pm": (2024, 3, 4, 13, 5, 9),
        "25.12.2024 18:00": (2024, 12, 25, 18),
        "Mon, 4 Mar 2024 10:30:00 -0800 (PST)": (2024, 3, 4, 18, 30),
        "4 Mar 2024 10:30:00 EST": (2024, 3, 4, 15, 30),
        "Mon Mar  4 10:30:00 2024": (2024, 3, 4, 10, 30),
        "March 4, 2024": (2024, 3, 4),
        "04-Mar-2024": (2024, 3, 4),
        "4. März 2024": (2024, 3, 4),
        "20240304": (2024, 3, 4),
        "20240304103005": (2024, 3, 4, 10, 30, 5),
        "1709548200": (2024, 3, 4, 10, 30),
        "1709548200000": (2024, 3, 4, 10, 30),
        "1709548200.000100": (2024, 3, 4, 10, 30),
        "45355.5": (2024, 3, 4, 12),
    }.items(),
)
def test_spellings_of_a_time(value, fields):
    assert seconds_of(value, Order.MONTH_FIRST) == utc(*fields)


@pytest.mark.parametrize(
    "value",
    ["", "n/a", "10:30", "May 2024", "May 3-5", "1970-01-01", "9999-12-31", "0", "4200000000", "2024"],
)
def test_what_is_no_time(value):
    assert seconds_of(value, Order.MONTH_FIRST) is None


def test_a_files_own_dates_say_which_comes_first():
    assert list(orders_in(["03/04/2024", "25/12/2023 10:00", "1.2.3"])) == [Order.DAY_FIRST]
    assert seconds_of("03/04/2024", Order.DAY_FIRST) == utc(2024, 4, 3)


def test_only_a_whole_status_is_terminal():
    values = ("Closed - Won", "ＣＡＮＣＥＬＥＤ", "partially paid", "unpaid", "open")
    assert list(map(terminal_status, values)) == ["won", "cancelled", None, None, None]


@pytest.mark.parametrize(
    ("text", "outcomes"),
    {
        "Payment received. The pallets have\r\nbeen delivered.": ["paid", "delivered"],
        "We've refunded you.": ["refunded"],
        "Was it true that it was paid?": [],
        "No payment received so far": [],
        "I don't think it was delivered": [],
        "We will close it once it is paid": [],
        "Thanks\n> It was cancelled.": [],
        "Thanks\n-----Original Message-----\nIt was cancelled.": [],
    }.items(),
)
def test_outcomes_in_words(text, outcomes):
    assert list(stated_outcomes(text)) == outcomes


def read(*cells, layout=Layout.TABLE, dates="deal_offset"):
    """A cell is its record, path and text, and what it becomes if it changes."""
    reader = Reader(IDS, "file", layout, Order.MONTH_FIRST, dates)
    for record, path, text, *new in cells:
        changes = [(Span(0, len(text), Kind.ID if "[" in each else Kind.DATE, text), each) for each in new]
        reader.add(record, reader.field(Role.FIELD, path.rpartition(".")[2], path), text, changes)
    return reader.take(is_last=True)


def test_a_status_takes_the_latest_time_that_is_no_plan():
    [record] = read(
        (1, "order_id", "SO-12", TOKEN),
        (1, "shipped_at", "2024-01-01", "2024-01-08"),
        (1, "updated_at", "2024-01-02", "2024-01-09"),
        (1, "due_date", "2024-02-01", "2024-02-08"),
        (1, "status", "Shipped"),
        (1, "payment_status", "Paid"),
    )
    assert record.events == (event(utc(2024, 1, 8), "shipped"), event(utc(2024, 1, 9), "paid"))
    assert (record.raw_objects, record.objects) == (("order:12",), (TOKEN[1:-1],))


def test_nothing_that_the_scrub_left_or_dropped_reaches_a_record():
    [record] = read(
        (1, "order_id", "SO-12", TOKEN),
        (1, "created_at", "2024-01-01"),
        (1, "note", "INVOICE_ab34567890123456"),
        (1, "status", "paid", ""),
    )
    assert (record.objects, record.events) == ((TOKEN[1:-1],), ())


@pytest.mark.parametrize(
    ("dates", "new", "fields"), [("keep", (), (2024, 3, 4)), ("year", ("2024",), (2024, 1, 1))]
)
def test_times_are_as_the_profile_ships_them(dates, new, fields):
    [record] = read((1, "order_id", "SO-12", TOKEN), (1, "Lieferung", "2024-03-04", *new), dates=dates)
    assert record.events == (event(utc(*fields), "other"),)


def test_objects_under_their_ids_are_records_of_their_own():
    cells = [(0, f"orders.SO-{n}.order_id", f"SO-{n}") for n in (4100, 4101)]
    assert [each.raw_objects for each in read(*cells, layout=Layout.JSON)] == [
        ("order:4100",),
        ("order:4101",),
    ]


def test_systems():
    systems = Systems({"erp/": System("ERP", "sales"), "ERP/ar": System("Billing"), "old/": System("ERP")})
    assert systems.of("erp/a.csv") == systems.of("old/b.csv") != systems.of("erp/ar/c.csv")
    assert systems.of("erp/a.eml", is_mail=True).function == "sales"
    assert systems.of("x/a.eml", is_mail=True) == MESSAGES
    assert systems.of("x/a.csv") == systems.of("x/y/b.csv") != systems.of("x/a.db", is_a_database=True)
