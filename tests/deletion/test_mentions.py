"""Who counts as an excluded person, and who only looks like one."""

import pytest

from deid_engine.deletion import identifiers
from deid_engine.deletion.exclusions import Exclusions
from deid_engine.deletion.mentions import Mentions
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind

KEY = bytes(range(32))


def excluding(*lines):
    return Mentions(Exclusions(KEY, Exclusions(KEY).entry_for(identifiers.read(lines)).digests))


CASES = {
    "Ilse Varnhagen": (
        [
            *("Ask ILSE VARNHAGEN.", "ilse varnhagen's order", "Varnhagen, Ilse", "Varnhagen^Ilse^M"),
            *("Ilse M. Varnhagen", "Ilse Marit Varnhagen", "> Ilse\n> Varnhagen", "?q=Ilse%20Varnhagen"),
            *(
                "cv_ilse_varnhagen",
                "ilse.varnhagen@home.example",
                "/home/ilsevarnhagen",
                "Dear Varnhagen, Ilse",
            ),
        ],
        [
            *("Ilse", "Mrs Varnhagen", "Ilse Brandt", "Otto Varnhagen", "I. Varnhagen", "Ilse and Varnhagen"),
            *("Otto Varnhagen, Ilse Brandt", "Thank Ilse. Varnhagen is out.", "Ilse, Varnhagen"),
        ],
    ),
    "Ilse Marit Varnhagen": (
        ["Ilse Varnhagen", "Ilse M Varnhagen"],
        ["Ilse K. Varnhagen", "Varnhagen, Ilse K."],
    ),
    "Will Price": (
        ["Ask Will Price", "PRICE, WILL", "William Price"],
        ["We will price it", "Price will rise"],
    ),
    "Seán O'Brien": (["Sean O\u2019Brien", "Sea\u0301n OBrien", "O'Brien, Sean"], ["Niamh O'Brien"]),
    "Anna van der Berg": (["Anna van der Berg", "van der Berg, Anna"], ["Anna van Dijk"]),
    "Jörg Müller": (["Joerg Mueller", "JORG MULLER"], ["Jörg Meier"]),
    "Ilse.V@northfork.example": (
        ["<ilse.v@NORTHFORK.example>.", "ilse.v+shop@northfork.example", "to=ilse.v%40northfork.example"],
        ["elilse.v@northfork.example", "ilse.v@northfork.example.org", "otto@northfork.example"],
    ),
    "+44 20 7946 0958": (
        ["020 7946 0958", "+442079460958", "0044 (0)20-7946-0958"],
        ["020 7946 0959", "7946 0958"],
    ),
    "(415) 555-0134": (["4155550134", "+1 415 555 0134", "+14155550134"], ["215-555-0134", "9415555013400"]),
    "account: AC-20417": (["ac20417", "Ref. AC 20417"], ["AC-204170", "20417"]),
    "account: 20417": ([], ["We shipped 20417 units"]),
    "username: ivarn": (["login for ivarn failed"], ["ivarn@other.example", "ivarnes"]),
    "14 Alder Row, Leeds": (["at 14 ALDER ROW"], ["114 Alder Row", "Leeds"]),
}


@pytest.mark.parametrize(
    ("typed", "text", "is_theirs"),
    [(typed, text, not side) for typed, sides in CASES.items() for side in (0, 1) for text in sides[side]],
)
def test_in_text_that_no_detector_marked(typed, text, is_theirs):
    assert bool(excluding(typed).places(text, [], "", 0)) == is_theirs


@pytest.mark.parametrize(
    ("typed", "text", "kind", "value", "is_theirs"),
    [
        ("account: 20417", "20417", Kind.ACCOUNT, "20417", True),
        ("account: 20417", "20417", Kind.POSTCODE, "20417", False),
        ("Will Price", "will price", Kind.NAME, "will price", True),
        ("020 7946 0958", "+442079460958", Kind.PHONE, "+442079460958", True),
        (
            "ilse@northfork.example",
            "aWxzZUBub3J0aGZvcmsuZXhhbXBsZQ==",
            Kind.EMAIL,
            "ilse@northfork.example",
            True,
        ),
        ("山田太郎", "山田太郎", Kind.NAME, "山田太郎", True),
        ("198.51.100.17", "19.85.110.017", Kind.IP, "19.85.110.017", False),
        ("198.51.100.17", "198.51.100.17", Kind.IP, "198.51.100.17", True),
    ],
)
def test_where_a_detector_has_read_it(typed, text, kind, value, is_theirs):
    assert bool(excluding(typed).places(text, [Span(0, len(text), kind, value)], "", 0)) == is_theirs


@pytest.mark.parametrize(
    ("row", "is_theirs"),
    [
        ({"first_name": "Ilse", "city": "Leeds", "id": "7", "last_name": "Varnhagen"}, True),
        ({"Nachname": "VARNHAGEN", "Vorname": "Ilse Marit"}, True),
        ({"#1": "Varnhagen", "#2": "Ilse"}, True),
        ({"Customer ID": "20417"}, True),
        ({"first_name": "Ilse", "last_name": "Brandt", "manager_last_name": "Varnhagen"}, False),
        ({"first_name": "Varnhagen", "last_name": "Ilse"}, False),
        ({"buyer": "Ilse Brandt", "seller": "Otto Varnhagen"}, False),
        ({"amount": "20417"}, False),
    ],
)
def test_in_a_row(row, is_theirs):
    mentions = excluding("Ilse Varnhagen", "customer_id: 20417")
    assert any(mentions.places(text, [], label, 1) for label, text in row.items()) == is_theirs


def test_parts_of_two_rows_or_two_people_make_no_name():
    mentions = excluding("Ilse Varnhagen", "Corwin Blakeslee")
    assert not mentions.places("Ilse", [], "first_name", 1) + mentions.places("Varnhagen", [], "last_name", 2)
    assert not mentions.places("Ilse Blakeslee", [], "", 3)


def test_what_singles_nobody_out_is_not_kept():
    lines = ["Varnhagen", "I. Varnhagen", "1984-03-02", "company: Northfork", "zip: 94107"]
    entry = Exclusions(KEY).entry_for(identifiers.read(lines))
    assert (entry.digests, entry.unused_lines) == ([], [1, 2, 3, 4, 5])
