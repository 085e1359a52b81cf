import dataclasses
import hmac
import ipaddress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.profiles import PROFILES
from deid_engine.replacements import DateHabits, Replacer
from deid_engine.stand_ins import SHAPE, StandIns

SALT = bytes(range(32))
STAND_INS = StandIns(SALT)


def replaced(kind, value, role=Role.PROSE, before="", **overrides):
    replacer = Replacer(STAND_INS, dataclasses.replace(PROFILES["strict"], **overrides), 2026)
    span = Span(len(before), len(before + value), kind, value, ("detector_a",))
    return replacer.replacement(before + value, span, role, DateHabits())


# Users hold stand-ins keyed on these normal forms, so no row may ever change.
@pytest.mark.parametrize(
    ("kind", "normal", "spellings"),
    [
        (
            Kind.NAME,
            "jose vantreese",
            ["José Vantreese", "VANTREESE, Jose", "Dr. José  Vantreese", "jose_vantreese"],
        ),
        (Kind.ORG, "brightwaterholdings", ["Brightwater Holdings, Inc.", "BRIGHTWATERHOLDINGS"]),
        (Kind.PHONE, "4155550134", ["(415) 555-0134", "+1 415.555.0134", "４１５ ５５５ ０１３４"]),
        (Kind.CARD, "4111111111111111", ["4111 1111 1111 1111", "4111.1111.1111.1111"]),
        (Kind.IBAN, "gb82west12345698765432", ["GB82 WEST 1234 5698 7654 32"]),
        (Kind.ADDRESS, "12 elm st", ["12 Elm St.", "12  ELM ST"]),
        (Kind.USERNAME, "ovantreese", ["OVantreese"]),
        (Kind.SECRET, "Maple!58", ["Maple!58"]),
    ],
)
def test_spellings_share_the_keyed_hash_of_their_normal_form(kind, normal, spellings):
    digits = hmac.digest(SALT, f"{kind}:{normal}".encode(), "sha256").hex()[:16]
    assert {STAND_INS.text(kind, each) for each in spellings} == {f"[{kind.upper()}_{digits}]"}


def test_a_company_shares_its_digits_with_its_domain_and_its_addresses():
    digits = STAND_INS.text(Kind.ORG, "Fern Hollow Ltd")[5:-1]
    assert STAND_INS.text(Kind.DOMAIN, "fernhollow.co.uk") == f"{digits}.invalid"
    assert STAND_INS.text(Kind.EMAIL, "Orla@mail.FernHollow.example").endswith(f"@{digits}.invalid")


@given(
    st.sampled_from([kind for kind in Kind if kind is not Kind.IP]),
    st.text(min_size=1),
    st.sampled_from([10, 16]),
)
def test_every_stand_in_has_the_shape_that_the_gates_know_and_depends_on_the_key(kind, value, digits):
    ours, theirs = (StandIns(salt, digits).text(kind, value) for salt in (SALT, SALT[::-1]))
    assert SHAPE.fullmatch(ours)
    assert ours != theirs


@given(st.ip_addresses())
def test_an_ip_address_becomes_a_reserved_one(address):
    reserved = ipaddress.ip_network("240.0.0.0/4" if address.version == 4 else "2001:db8::/32")
    assert ipaddress.ip_address(STAND_INS.text(Kind.IP, str(address))) in reserved


def test_the_offset_takes_every_value_from_1_to_52_weeks_either_way():
    offsets = {StandIns(number.to_bytes(16)).weeks for number in range(3000)}
    assert offsets == set(range(-52, 53)) - {0}


def test_a_short_key_is_refused():
    with pytest.raises(ValueError, match="16 bytes"):
        StandIns(bytes(15))


@pytest.mark.parametrize(
    ("kind", "value", "role", "expected"),
    [
        (Kind.POSTCODE, "77002-1234", Role.PROSE, "770XX"),
        (Kind.POSTCODE, "03601", Role.FIELD, "000XX"),
        (Kind.POSTCODE, "2139", Role.NUMBER, "2100"),
        (Kind.POSTCODE, "SW1A 2AA", Role.FIELD, "SW1A"),
        (Kind.POSTCODE, "K1A 0B1", Role.FIELD, "K1A"),
        (Kind.AGE, "94", Role.PROSE, "90+"),
        (Kind.AGE, "94", Role.NUMBER, "90"),
        (Kind.DOB, "14 May 1974", Role.PROSE, "1974"),
        (Kind.DOB, "1921-05-14", Role.FIELD, "1936"),
        (Kind.GEO, "-95.3698", Role.NUMBER, "-95.0"),
    ],
)
def test_some_kinds_are_made_coarser(kind, value, role, expected):
    assert replaced(kind, value, role) == expected


def test_a_stand_in_fits_its_place():
    assert int(replaced(Kind.PHONE, "4155550134", Role.NUMBER)) < 2**53
    assert replaced(Kind.NAME, "Orla", Role.IDENTIFIER).isidentifier()
    assert replaced(Kind.ORG, "Dunmere", Role.CODE, before="get").isidentifier()
    assert replaced(Kind.NAME, "Orla\r\n> Finch").endswith("]\r\n> ")
