"""One object has one token in every file, and nothing else changes for it."""

import csv
import gzip
import io
import json
import re
import sqlite3
from contextlib import closing

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.deletion.asking import looked_up
from tests.delivery.selling import Sale, released
from tests.jobs.running import RULES, message, readable

NUMBERS = range(4100, 4160)
ORDINARY = (
    "Please order 3 pizzas in order 2 do it. Order 66 of the court stands, as does invoice 2023.\n"
    "We order 1500 units, and made a payment 2500 for invoice 1,250.00 in all.\n"
)
DATABASE = """
    CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, sort_order INTEGER);
    CREATE TABLE lines (id INTEGER PRIMARY KEY, header INTEGER NOT NULL REFERENCES orders (id));
    INSERT INTO orders VALUES (4100, 1), (4101, 2);
    INSERT INTO lines VALUES (1, 4100), (2, 4100), (3, 4101);
"""
PAYLOAD = json.dumps({"order_id": 4100, "phone": 6085550142, "order_ids": [4100, 4101], "items": 3})
CLAIM = {
    "systems": {"shop": {"label": "Tidewater ERP", "function": "sales"}},
    "id_formats": {"project": {"patterns": [r"\d\d[A-Z]\d{3}"]}},
    "policy": {"fields": {"old_order_id": "keep"}, "allow_terms": ["SO-009999"]},
}


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Orders"
    for row in (("ID", "Invoice No.", "Order Total"), (4100, "INV-0007", 4100), (4101, "INV-0008", 25)):
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def parquet():
    pq.write_table(pa.table({"orderNumber": pa.array([4100, 4101], pa.int32())}), file := io.BytesIO())
    return file.getvalue()


def write_source(user):
    orders = "".join(f"SO-{n:06},2024-03-04T09:00:00Z,2024-03-06T09:00:00Z,{n}\n" for n in NUMBERS)
    tickets = (
        {"id": n - 4000, "opened_at": "2024-03-07T09:00:00Z", "text": f"Where is order #{n}?"}
        for n in NUMBERS
    )
    source = user.write(
        {
            "a/notes.txt": f"{ORDINARY}Order 4100, so4100, ZQ-77, 24K118, SO-009999 and CUST-0042.\n",
            "a/SO-004100.txt": "Paid order 4111 1111 1111 1111 and order #219-09-9999.\n",
            "a/mail.eml": message("Customer number CUST-0042.").replace("Pallets", "Re: Invoice #7"),
            "a/app.log": "2024-03-04T09:00:00Z INFO shipped order_id=4100 in 1500 ms\n" * 3,
            "a/json.log": f"2024-03-04T09:00:00Z INFO got {PAYLOAD}\n"
            f"2024-03-04T09:00:01Z INFO sent {json.dumps(PAYLOAD)}\n",
            "a/events.tsv": f"n\tpayload\n1\t{PAYLOAD}\n2\t{PAYLOAD}\n",
            "shop/orders.csv": "Order No.,created_at,shipped_at,order_total\n" + orders,
            "shop/book.xlsx": workbook(),
            "shop/sales.parquet": parquet(),
            "shop/dump.sql": DATABASE,
            "support/tickets.jsonl": "".join(json.dumps(each) + "\n" for each in tickets),
            "z/shipments.csv.gz": gzip.compress(b"id,old_order_id\nZQ-77,SO-004100\nZQ-78,SO-004101\n"),
        }
    )
    with closing(sqlite3.connect(source / "shop/shop.sqlite")) as database:
        database.executescript(DATABASE)
    user.write({"claim.json": json.dumps(CLAIM)}, ".")
    return source


@pytest.fixture(scope="module")
def copy(new_user):
    user = new_user()
    user.pinned_deal()
    return released(user, write_source(user), "--claim", "claim.json")


def tokens(text, label="ORDER"):
    return re.findall(rf"\[{label}_([0-9a-f]{{16}})\]", text)


def first_order(output):
    return tokens(output.text("shop/orders.csv"))[0]


def as_a_number(digits):
    return 900_000_000_000_000 + int(digits[:10], 16)


def test_nothing_is_held_and_the_report_names_the_table(copy):
    assert copy.holds == {}
    assert "bizids" in copy.report["engine"]["rules"]


def test_sixty_orders_share_their_tokens_with_sixty_tickets(copy):
    orders = tokens(copy.text("shop/orders.csv"))
    assert len(set(orders)) == 60
    assert tokens(copy.text("support/tickets.jsonl")) == orders


def test_a_token_never_changes(copy):
    assert first_order(copy) == "e022f50f117afcb5"


def test_text_logs_subjects_and_file_names_join(copy):
    order = first_order(copy)
    assert tokens(copy.text("a/notes.txt")) == [order] * 2
    assert f"order_id=[ORDER_{order}] in 1500 ms" in copy.text("a/app.log")
    assert f"a/[ORDER_{order}].txt" in copy.files
    invoice = openpyxl.load_workbook(copy.clean / "shop/book.xlsx").active["B2"].value
    assert f"Subject: Re: Invoice {invoice}" in copy.text("a/mail.eml") and tokens(invoice, "INVOICE")


def test_json_inside_a_text_is_still_json(copy):
    plain, quoted = (json.loads(line.split(" ", 3)[3]) for line in copy.text("a/json.log").splitlines())
    in_a_cell = json.loads(copy.text("a/events.tsv").splitlines()[1].split("\t")[1])
    assert plain == json.loads(quoted) == in_a_cell
    assert plain["order_id"] == plain["order_ids"][0] == f"[ORDER_{first_order(copy)}]"
    assert (plain["phone"][:7], plain["items"]) == ("[PHONE_", 3)


def test_typed_keys_stay_numbers_and_join_the_text(copy):
    number = as_a_number(first_order(copy))
    assert openpyxl.load_workbook(copy.clean / "shop/book.xlsx").active["A2"].value == number
    assert pq.read_table(copy.clean / "shop/sales.parquet")["orderNumber"][0].as_py() == number
    assert json.loads(copy.text("support/tickets.jsonl").splitlines()[0])["id"] > 9e14
    with closing(sqlite3.connect(":memory:")) as dump, closing(sqlite3.connect(":memory:")) as file:
        dump.executescript(copy.text("shop/dump.sql"))
        file.deserialize(copy.files["shop/shop.sqlite"])
        for database in (dump, file):
            joined = "SELECT lines.id FROM lines JOIN orders ON header = orders.id WHERE header = ?"
            assert database.execute(joined, [number]).fetchall() == [(1,), (2,)]
            assert database.execute("PRAGMA foreign_key_check").fetchall() == []


def test_a_prefix_is_learned_from_a_later_file_and_a_format_from_the_claim(copy):
    shipments = gzip.decompress(copy.files["z/shipments.csv.gz"]).decode()
    assert tokens(copy.text("a/notes.txt"), "SHIPMENT") == tokens(shipments, "SHIPMENT")[:1] != []
    assert tokens(copy.text("a/notes.txt"), "PROJECT")


def test_what_is_no_id_or_is_kept_by_the_policy_stays(copy):
    assert copy.text("a/notes.txt").startswith(ORDINARY) and "SO-009999" in copy.text("a/notes.txt")
    assert [row[3] for row in csv.reader(io.StringIO(copy.text("shop/orders.csv")))][1:] == [
        *map(str, NUMBERS)
    ]
    assert b",SO-004100\n" in gzip.decompress(copy.files["z/shipments.csv.gz"])


def test_a_persons_number_keeps_its_own_stand_in(copy):
    text = copy.text(f"a/[ORDER_{first_order(copy)}].txt")
    assert re.sub("_[0-9a-f]{16}", "", text) == "Paid order [CARD] and order #[SSN].\n"


def test_a_customer_id_joins_and_lookup_finds_it(copy):
    [customer] = tokens(copy.text("a/notes.txt"), "ID")
    assert tokens(copy.text("a/mail.eml"), "ID") == [customer]
    assert f"[ID_{customer}]" in json.dumps(looked_up(copy.user, "CUST-0042"))


def test_a_buyers_copy_is_marked_and_still_joins(copy):
    sale = Sale(copy.user, "Harbourline")
    order = first_order(sale)
    assert order != first_order(copy) and as_a_number(order) == as_a_number(first_order(copy))
    assert tokens(sale.text("support/tickets.jsonl")) == tokens(sale.text("shop/orders.csv"))
    assert f"a/[ORDER_{order}].txt" in sale.files


def test_a_deal_that_ran_without_the_switch_gets_random_tokens_that_join_across_shards(user):
    filler = "The pallets left the yard on time. " * 300
    source = user.write(
        {
            "a.txt": f"{filler}Charged to account ZQ-7700123, as order #4100 was.\n",
            "z.csv": f"order_id,note\nZQ-7700123,{filler}\nZQ-4100,\n",
            "../policy.yaml": "profile: {stand_ins: random}",
        }
    )
    flags = (*RULES, "--deal", "deal", "--policy", "policy.yaml")
    before = readable(user.scrub(source, *flags, out="before").files)
    assert "account [ACCOUNT_" in before and "order #4100" in before and "ZQ-4100" in before
    after = user.scrub(source, *flags, "--workflow", "--shards", "2")
    assert tokens(after.text("a.txt")) == tokens(after.text("z.csv"))
    assert len(set(tokens(after.text("a.txt")))) == 2
