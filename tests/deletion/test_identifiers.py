"""Identifiers as people type them, and the stand-ins that they lead to."""

import pytest

from deid_engine.deletion import identifiers
from deid_engine.deletion.lookup import Candidates
from deid_engine.identity.carried import Carried, UnknownRecord
from deid_engine.identity.map import IdentityMap
from deid_engine.kinds import Kind
from deid_engine.stand_ins import StandIns
from deid_engine.surrogates import Surrogates
from deid_engine.surrogates.originals import Originals

SALT = bytes(range(32))
NAME, EMAIL = "Ilse Varnhagen", "ilse.varnhagen@northfork.example"
PHONE = "415-555-0134"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Varnhagen, Ilse", [("name", "Varnhagen, Ilse")]),
        ('"Varnhagen, Ilse"', [("name", "Varnhagen, Ilse")]),
        ("Street, Ilse", [("name", "Street, Ilse")]),
        (f"- E-Mail: <{EMAIL}>", [("email", EMAIL)]),
        (f"mailto:{EMAIL}", [("email", EMAIL)]),
        (f'"Varnhagen, Ilse" <{EMAIL}>', [("email", EMAIL), ("name", "Varnhagen, Ilse")]),
        (f"{NAME},{EMAIL},415-555-0134", [("email", EMAIL), ("name", NAME), ("phone", "415-555-0134")]),
        (f"{NAME};415 555 0134;", [("name", NAME), ("phone", "415 555 0134")]),
        ("\u202a+44 20 7946 0958\u202c", [("phone", "+44 20 7946 0958")]),
        ("tel:+14155550134", [("phone", "+14155550134")]),
        ("Mobile\t415.555.0134", [("phone", "415.555.0134")]),
        ("1. 415 555 0134", [("phone", "415 555 0134")]),
        ("name,Ilse Varnhagen", [("name", NAME)]),
        ("SSN = 536221987", [("ssn", "536221987")]),
        ("536-22-1987", [("ssn", "536-22-1987")]),
        ("loyalty code: 20417", [("id", "20417")]),
        ("#20417", [("id", "#20417")]),
        ("fe80::1", [("ip", "fe80::1")]),
        ("@ivarn", [("username", "@ivarn")]),
        ("1984-03-02", [("date", "1984-03-02")]),
        ("14 Alder Row, Leeds", [("address", "14 Alder Row, Leeds")]),
        *(
            (line, [("name", NAME), ("phone", PHONE)])
            for line in (
                f"Name: {NAME}, Phone: {PHONE}",
                f"Name: {NAME}; Phone: {PHONE}",
                f"Name: {NAME}; {PHONE}",
                f"Name: {NAME} {PHONE}",
                f"name;{NAME};phone;{PHONE}",
                f'"name": "{NAME}", "phone": "{PHONE}"',
                f"{NAME} {PHONE}",
                f"{PHONE} {NAME}",
                f"{NAME}: {PHONE}",
                f"{NAME} - {PHONE}",
                f"{NAME}, tel. {PHONE}",
                f"name,email,phone\n{NAME},,{PHONE}",
                f'"First Name";"Mobile";"customer_id";"Notes"\n{NAME};{PHONE}',
            )
        ),
        (f"{NAME}: {EMAIL}", [("name", NAME), ("email", EMAIL)]),
        (f"Will Price: {EMAIL}", [("name", "Will Price"), ("email", EMAIL)]),
        (f"From: {NAME} ({EMAIL})", [("email", EMAIL), ("name", NAME)]),
        (f"{NAME},{EMAIL},20417", [("email", EMAIL), ("name", NAME), ("id", "20417")]),
        (f"Anna Street; {PHONE}", [("name", "Anna Street"), ("phone", PHONE)]),
        (f"Anna Street: {PHONE}", [("name", "Anna Street"), ("phone", PHONE)]),
        (f"Anna Street, {EMAIL}", [("name", "Anna Street"), ("email", EMAIL)]),
        (f"Phone: {PHONE}, {NAME}", [("phone", PHONE), ("name", NAME)]),
        ("account: 20417; 20418", [("account", "20417"), ("account", "20418")]),
        ("customer_id\t20417", [("id", "20417")]),
        ("GitHub login: ivarn", [("name", "ivarn")]),
        ("Stripe ID: cus_20417", [("id", "cus_20417")]),
        ("ilse_street", [("name", "ilse_street")]),
        (f"Name: {NAME}; Phone:", [("name", NAME)]),
        ("AC 2041755", [("id", "AC 2041755")]),
        ("name,Will Price", [("name", "Will Price")]),
        ("First name: Ilse, Last name: Street", [("name", "Ilse Street")]),
        ("First name;Ilse;Last name;Street", [("name", "Ilse Street")]),
        ("# From the form\nkind,value\n\n;;\nFirst name: Ilse\nSurname: Varnhagen", [("name", NAME)]),
    ],
)
def test_a_line_as_it_is_typed(line, expected):
    assert [(each.kind, each.value) for each in identifiers.read(line.split("\n"))] == expected


@pytest.mark.parametrize(
    "lines", [[], [" ", "# none"], ["Varnhagen " * 200], ["Varnhagen " * 20], [NAME] * 201]
)
def test_a_refusal_quotes_nothing(lines):
    with pytest.raises(identifiers.UnusableRequest) as refusal:
        identifiers.read(lines)
    assert "Varn" not in str(refusal.value)


@pytest.mark.parametrize(
    "line",
    [
        f"{NAME} 20417",
        f"{NAME}, 14 Alder Row",
        f"Name: {NAME} Account: 20417",
        f"Varnhagen: {EMAIL}",
        f"山田太郎: {EMAIL}",
        f"Rain Street: {EMAIL}",
        f"Rain Street; {PHONE}",
        f"Ilse {PHONE}",
        f"{NAME} @ivarn",
        f"{PHONE} 212-555-0188",
        f"{NAME} {PHONE} 212-555-0188",
    ],
)
def test_what_is_not_understood_is_named_by_its_line(line):
    with pytest.raises(identifiers.UnusableRequest, match=r"^line 2 is not understood") as refusal:
        identifiers.read([EMAIL, line])
    assert "Varn" not in str(refusal.value)


def deal(mode, digits=16):
    identity = IdentityMap("random" if "random" in mode else "keyed")
    if "surrogate" in mode:
        return identity, Surrogates(SALT, digits, identity, Originals(()), set())
    return identity, StandIns(SALT, digits, identity.drawn)


def looked_up(typed, identity, digits=16):
    return Candidates(identifiers.read([typed]), SALT, digits, [identity.lookup()])


def delivered(identity, *texts):
    carried = Carried(SALT, (each for drawn in identity.surrogates.values() for each in drawn))
    for text in texts:
        carried.add(f"Ask {text}, please.")
    return Carried.unpacked(SALT, carried.packed())


MODES = ["keyed", "random", "keyed surrogate", "random surrogate"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("typed", "kind", "written"),
    [
        ("VARNHAGEN, ilse", Kind.NAME, NAME),
        ("Dr. Ilse M. Varnhagen, PhD", Kind.NAME, NAME),
        ("varnhagen ilse", Kind.NAME, NAME),
        (NAME, Kind.NAME, "Ilse"),
        (NAME, Kind.NAME, "ivarnhagen"),
        ("jorg muller", Kind.NAME, "Jörg Müller"),
        (EMAIL.upper(), Kind.EMAIL, EMAIL),
        ("ilse.varnhagen+shop@northfork.example", Kind.EMAIL, EMAIL),
        ("+1 415 555 0134", Kind.PHONE, "(415) 555-0134"),
        ("415.555.0134 ext. 12", Kind.PHONE, "1-415-555-0134"),
        ("+44 (0)20 7946 0958", Kind.PHONE, "020 7946 0958"),
        ("0044 20 7946 0958", Kind.PHONE, "+44 20 7946 0958"),
        ("536221987", Kind.SSN, "536-22-1987"),
        ("ac-20417", Kind.ACCOUNT, "AC 20417"),
        ("198.51.100.7", Kind.IP, "198.51.100.7"),
    ],
)
def test_what_a_job_wrote_is_listed_and_found_in_its_delivery(mode, typed, kind, written):
    identity, stand_ins = deal(mode)
    theirs, another = stand_ins.text(kind, written), stand_ins.text(Kind.NAME, "Corwin Blakeslee")
    candidates = looked_up(typed, identity)
    assert theirs in [each.stand_in for each in candidates.worth_listing()]
    assert theirs in [each.stand_in for each in candidates.carried_by(delivered(identity, theirs, another))]
    assert not candidates.carried_by(delivered(identity, another))


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize(
    ("typed", "kind", "written"),
    [
        ("020 7946 0958", Kind.PHONE, "+44 20 7946 0958"),
        (NAME, Kind.NAME, "Ilse Q. Varnhagen"),
        ("Robert Varnhagen", Kind.NAME, "Bob Varnhagen"),
        ("Jörg Müller", Kind.NAME, "Joerg Mueller"),
        (EMAIL, Kind.ID, EMAIL),
    ],
)
def test_an_unlikely_form_is_listed_only_if_it_was_used(mode, typed, kind, written):
    identity, stand_ins = deal(mode, digits=10)
    theirs = stand_ins.text(kind, written)
    candidates = looked_up(typed, identity, digits=10)
    assert (theirs in [each.stand_in for each in candidates.worth_listing()]) == (mode == "random")
    candidates.carried_by(delivered(identity, theirs))
    assert theirs in [each.stand_in for each in candidates.worth_listing()]


@pytest.mark.parametrize("mode", MODES[:2])
def test_a_number_in_a_typed_column(mode):
    identity, stand_ins = deal(mode)
    number = stand_ins.number(Kind.PHONE, "4155550134")
    [found] = looked_up("(415) 555-0134", identity).carried_by(delivered(identity, number))
    assert (found.stand_in, found.form, found.is_shared) == (number, "number", False)


def test_a_random_deal_lists_every_draw_and_nothing_for_a_stranger():
    (identity, one), (other_map, other) = deal("random"), deal("random")
    drawn = {one.text(Kind.EMAIL, EMAIL), other.text(Kind.EMAIL, EMAIL)}
    for number in range(5000):  # So that the section is read in many pieces.
        one.text(Kind.ID, f"filler-{number}")
    identity.absorb(other_map)
    assert drawn <= {each.stand_in for each in looked_up(EMAIL, identity).worth_listing()}
    assert not looked_up("corwin@northfork.example", identity).worth_listing()
    listed = [looked_up(f"id: filler-{number}", identity).worth_listing() for number in range(0, 5000, 250)]
    assert all(listed)


def test_a_record_that_is_cut_short_or_another_deals_is_refused():
    packed = delivered(IdentityMap("keyed"), StandIns(SALT).text(Kind.NAME, NAME)).packed()
    for salt, content in ((SALT, packed[:-1]), (SALT, b""), (bytes(32), packed)):
        with pytest.raises(UnknownRecord):
            Carried.unpacked(salt, content)
