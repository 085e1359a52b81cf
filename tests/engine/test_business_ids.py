import itertools
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine import dates
from deid_engine.business_ids import CLASSES, FUNCTIONS, BusinessIds, Format, Learned, Token, tokens_in
from deid_engine.business_ids.spans import overlaid
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.stand_ins import SHAPE, StandIns
from deid_engine.watermark.marks import Finder

IDS = BusinessIds()
RULE, MODEL, COLUMN, OWNER = ("detector_a:any",), ("detector_c",), ("structure",), ("owner",)


def marked(text, *place, ids=IDS):
    for each in reversed(ids.find(text, *place)):
        text = f"{text[: each.start]}«{each.id_class.name}:{each.core}»{text[each.end :]}"
    return text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SO-001234, so1234, SO 1234, SO\u20111234", ", ".join(["«order:1234»"] * 4)),
        ("order #1234. Order 1234 shipped", "order «order:1234». Order «order:1234» shipped"),
        ("Order No. 12, ORDER NUMBER: 12", "Order No. «order:12», ORDER NUMBER: «order:12»"),
        ('{"orderId": "A-77"} order_id=5', '{"orderId": "«order:77»"} order_id=«order:5»'),
        ('{"order_ids":[4100, 4101]}', '{"order_ids":[«order:4100», «order:4101»]}'),
        ('{"ticket_ids": ["7100","7101"]}', '{"ticket_ids": ["«ticket:7100»","«ticket:7101»"]}'),
        ("invoice #42 for INV-2024-0042", "invoice «invoice:42» for «invoice:20240042»"),
        (
            "purchase order 5521, order PO-881",
            "purchase order «purchase_order:5521», order «purchase_order:881»",
        ),
        ("orders 4100, 4101 and 4102.", "orders «order:4100», «order:4101» and «order:4102»."),
        ("tickets #7 and #12, 3 days old", "tickets «ticket:7» and «ticket:12», 3 days old"),
        ("your order\n> 4100 is late", "your order\n> «order:4100» is late"),
        ("order 4100 2024-03-04 SO-4101/SO-4102", "order «order:4100» 2024-03-04 «order:4101»/«order:4102»"),
        ("\x1b[32mSO-4100\x1b[0m 注文SO-4101は", "\x1b[32m«order:4100»\x1b[0m 注文«order:4101»は"),
        ("GET /api/orders/4100 200", "GET /api/orders/«order:4100» 200"),
        ("Rechnungsnummer: 2024-0815", "Rechnungsnummer: «invoice:20240815»"),
        ("payment ref 9, pi_3MtwBwLkdIwHu7ix", "payment ref «payment:9», «payment:3mtwbwlkdiwhu7ix»"),
        ("CUST-0042 and customer #42", "«customer:cust0042» and customer #42"),
        ("SKU AB-100, 1Z999AA10123456784", "SKU «sku:ab100», «tracking:1z999aa10123456784»"),
    ],
)
def test_found_in_text(text, expected):
    assert marked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *(
            "order 3 pizzas",
            "in order 2 do",
            "Order 66 of the court",
            "Executive Order 14028",
            "order 1500 kg",
        ),
        *("please order 1200 blue widgets", "minimum order 500", "Total orders: 1500", "Tickets 1234"),
        *("invoice 2023", "invoice 2024-03-04", "invoice 04/03/2024", "contract 2023-2025", "invoice FY2023"),
        *(
            "invoice 1,250.00",
            "invoice 1500 EUR",
            "invoice $1500",
            "payment 1500",
            "order 100-200",
            "order 250%",
        ),
        *(
            "order 500ml",
            "order of 1500",
            "so 1234 of them",
            "sub-1000 ms",
            "ACME INC 1234",
            "SO-2",
            "PO Box 123",
        ),
        *("order #415 555 0142", "order 4111 1111 1111 1111", "reorder 1234", "border 1000", "order 10:30"),
        *("order_total=1500", "ticket_count: 1500", "sort_order=1000", "sort order\n1000", "return 1000"),
        *("refund USD1500", "issue CVE-2021-44228", "flight ticket 250", "#so2012", "River Project\nISB251"),
        *("INV-4111 1111 1111 1111", "[ORDER_e022f50f117afcb5]"),
    ],
)
def test_left_in_text(text):
    assert IDS.find(text) == []


def test_file_names_and_code():
    assert marked("Invoice_0042_final", Role.PATH) == "Invoice_«invoice:42»_final"
    assert IDS.find("orders_001", Role.PATH) == IDS.find("invoice_20240304", Role.PATH) == []
    assert marked("// See ticket #12.", Role.CODE) == "// See ticket «ticket:12»."
    assert marked("order_id = 12; PO_1234; 'INV-0042'", Role.CODE) == "order_id = 12; PO_1234; '«invoice:42»'"


@pytest.mark.parametrize(
    ("name", "places"),
    [
        (
            "order",
            ["Order No.", "ORDER_ID", "orderNumber", "orderid", "Order #", "related_order_ref", "id_order"],
        ),
        ("order", ["orders.id", "Sales Orders.ID", "id@orders_2024.csv.gz", "Sheet1.Id@Order export.xlsx"]),
        ("invoice", ["InvoiceLine.InvoiceId", "Rechnungsnummer", "data.id@invoices.json", "inv no"]),
        ("purchase_order", ["PO Number", "purchase_order_id", "id@purchase-orders.csv"]),
        ("opportunity", ["opportunities.id"]),
        (
            None,
            ["order_total", "order_date", "sort_order", "ticket_count", "Number of orders", "sort_order_id"],
        ),
        (None, ["InvoiceLineId", "order_status_id", "return_code", "order_items.id", "id@order_items.csv"]),
        (None, ["lines.id@orders.json", "id", "customer_id", "payment"]),
    ],
)
def test_columns(name, places):
    for place in places:
        path, _, file_name = place.partition("@")
        label = path if path.endswith(".") else path.rpartition(".")[2]
        found = marked("4100", Role.FIELD, label, path, file_name)
        assert found == (f"«{name}:4100»" if name else "4100"), place


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (" #001234 ", " «order:1234» "),
        ("1234.0", "«order:1234»"),
        ("SO-1; SO-2", "«order:1»; «order:2»"),
        ("a12cd9", "«order:a12cd9»"),
        ("see order 1234", "see order «order:1234»"),
        *((same, same) for same in ("", "0", "-1", "n/a", "pending", "12.50", "x1@northfork.example")),
    ],
)
def test_cells(cell, expected):
    assert marked(cell, Role.FIELD, "order_id") == expected


def taught(*columns):
    learned = Learned()
    for label, cells in columns:
        IDS.learn(part := Learned(), cells, label, label, "")
        learned.add(part)
    return BusinessIds(learned=learned)


def test_a_prefix_takes_two_ids_in_any_order():
    columns = [("ticket_id", ["HD-1"]), ("order_id", ["HD-7", "WEB-1", "WEB-1"]), ("ticket_id", ["HD-2"])]
    for order in itertools.permutations(columns):
        assert marked("HD-3 WEB-1000", ids=taught(*order)) == "«ticket:3» WEB-1000"


def test_a_bare_header_is_over_ids_only_if_no_cell_is_a_rank_or_an_amount():
    place = (Role.FIELD, "Order", "Order")
    assert marked("4100", *place, ids=taught(("Order", ["4100", "4101"]))) == "«order:4100»"
    assert marked("1000", *place, ids=taught(("Order", ["999", "1000"]))) == "1000"


def test_the_deals_own_formats():
    ids = BusinessIds({"quote": Format(["ang"], ["sales.Doc No"], [r"\d\dQ\d{3}"])})
    assert marked("ANG-7 24Q118 x24Q118", ids=ids) == "«quote:7» «quote:24q118» x24Q118"
    assert marked("7", Role.NUMBER, "doc_no", "doc_no", "sales.csv", ids=ids) == "«quote:7»"


@pytest.mark.parametrize(
    ("text", "kind", "sources", "gives_way"),
    [
        ("order #«4100778»", Kind.ACCOUNT, RULE, True),
        ("«order #4100778.»", Kind.ADDRESS, MODEL, True),
        ("INV-«20240304»", Kind.DATE, RULE, True),
        ("«PO»-1234", Kind.ORG, OWNER, True),
        ("order #«4111111111111111»", Kind.CARD, RULE, False),
        ("order «219099999»", Kind.SSN, RULE, False),
        ("order #«415-555-0142»", Kind.PHONE, RULE, False),
        ("«INV-123456»", Kind.MRN, COLUMN, False),
        ("order «4100 Harbour Row»", Kind.ADDRESS, MODEL, False),
        ("Case #«00001026»", Kind.GOV_ID, ("detector_a:gov_id_numbered",), True),
        ("Case No. «18-10248»", Kind.GOV_ID, ("detector_a:gov_id_numbered",), False),
        ("«order1234»", Kind.SECRET, MODEL, False),
    ],
)
def test_what_gives_way(text, kind, sources, gives_way):
    start, end, text = text.index("«"), text.index("»") - 1, re.sub("[«»]", "", text)
    span, [reading] = Span(start, end, kind, text[start:end], sources), IDS.find(text)
    [kept], displaced = overlaid(text, [span], [reading])
    assert (kept[:2], displaced) == ((reading[:2], [span]) if gives_way else (span[:2], []))


@given(st.data())
def test_no_letter_or_digit_of_a_value_comes_back_but_a_class_word(data):
    pieces = st.sampled_from(["order", " ", "#", "SO-", "4100", "-", "Ilse", ", "])
    text = "".join(data.draw(st.lists(pieces, min_size=4, max_size=12)))
    edges = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=4)))
    kind, sources = data.draw(st.sampled_from(Kind)), data.draw(st.sampled_from([RULE, MODEL, COLUMN, OWNER]))
    spans = [Span(start, end, kind, text[start:end], sources) for start, end in itertools.pairwise(edges)]
    after, _ = overlaid(text, spans, IDS.find(text))
    assert all(one.end <= other.start for one, other in itertools.pairwise(after))
    before, now = ({at for span in each for at in range(*span[:2])} for each in (spans, after))
    assert {text[at] for at in before - now} <= set("order #-,")


@pytest.mark.parametrize("digits", [16, 10])
def test_every_token_is_known_to_the_gates_the_watermark_and_the_score(digits):
    stand_ins, classes = (
        StandIns(bytes(32), digits),
        [each for each in CLASSES.values() if each.has_own_token],
    )
    for number, id_class in zip(range(1000), itertools.cycle(classes)):
        token = Token(id_class, stand_ins.business_digits(str(number)))
        text = token.text(brackets=True)
        assert SHAPE.fullmatch(text) and Finder(digits).stand_ins(text) == {token.digits}
        assert tokens_in(text) == [token] and dates.find(text) == []
        [typed] = IDS.shipped(token.number, f"{id_class.name}_id")
        assert (typed.id_class, typed.key) == (id_class, token.key)


def test_the_sources_own_numbers_never_pass_for_tokens():
    assert SHAPE.search("ORDER_4111111111111111 INVOICE_4155550142") is None


def test_the_manual_lists_every_class_with_its_function_and_prefixes():
    manual = (Path(__file__).parents[2] / "docs/business-ids.md").read_text()
    for each in (each for each in CLASSES.values() if each.scope == "internal"):
        [row] = re.findall(rf"(?m)^\| `{each.name}` \|.*", manual)
        assert each.function in FUNCTIONS
        assert all(word in row for word in (each.function, *each.prefixes, *each.words, *each.marked_words))
