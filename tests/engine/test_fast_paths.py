"""Each short cut gives what the long way gives. The long way is the same code with the short cut shut."""

import base64
import hmac
import ipaddress
from datetime import datetime
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deid_engine import dates, evidence, libraries, pattern_set, view
from deid_engine.dates import Order, shifting, stamps
from deid_engine.dates.reading import Text
from deid_engine.ensemble import Span, unite
from deid_engine.evidence import Evidence
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.known import Collector, matcher
from deid_engine.passage import Passage, Role
from deid_engine.rules import RuleSet
from deid_engine.rules.rule import Rule, options
from deid_engine.rules.ruleset import _catalogue
from deid_engine.rules.shape import shape_of
from deid_engine.stand_ins import StandIns
from deid_engine.survey import Settings, Survey

CLOCKS = [
    "%Y-%m-%dT%H:%M:%S.%fZ",
    "%Y-%m-%d %H:%M:%S,123",
    "%Y-%m-%dT%H:%M:%S-05:00",
    "%Y-%m-%d %H:%M:%S,123+01:00",
    "%Y-%m-%d %H:%M:%S.123 UTC",
    "%Y-%m-%d %H:%M:%S PST",
    "%Y/%m/%d %H:%M:%S",
    "%b %e %H:%M:%S",
    "%b %d %H:%M:%S.123",
    "%d/%b/%Y:%H:%M:%S +0100",
    "%m/%d/%Y %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
]
STAMPS = st.builds(
    datetime.strftime, st.datetimes(datetime(1995, 1, 1), datetime(2035, 1, 1)), st.sampled_from(CLOCKS)
)
BESIDE_A_STAMP = st.sampled_from(
    [
        *("\n", "\n", " ", " ", "[", "]", '"', "=", ",", ", ", ":", ".", "-", " - ", "/", "x", "INFO", "12"),
        *("Mon", "Tuesday", "born", "dob:", " geboren", "May", "May 3", "14 June", " and", "2024", "1/2"),
        *("pm", "EST", "(CET)", "+0200", "GMT+1", "10:30", "%20", "?a=b+c", "é"),
    ]
)
VALUES = [
    *("orla.vantreese@example.org", "Orla Vantreese", "OrlaVantreese", "ovantreese", "Vantreese,\n> Orla"),
    *("Zoë Müller", "Łukasz Nowak", "Орла", "203.0.113.9", "(202) 555-0143", "2025550143", "219-09-9999"),
    *("tel", "+44 20 7946 0958", "020 7946 0958", "dni 12345678Z", "password: Xk29!fmQ", "Will", "Jo Li"),
    *("12 Alder Road", "05/14/2001", "2001-05-14", "45012", "12", "28519", "n/a", "diabetes", "Acme Inc."),
    *("[NAME_0123456789abcdef]", "user_0123456789abcdef@0123456789abcdef.invalid", "ACCOUNT_0123456789"),
]
DISGUISES = [
    lambda value: value,
    lambda value: value,
    lambda value: value[:3] + "\u200b" + value[3:],
    lambda value: f"{value[:-1]}%{ord(value[-1]) % 128:02X}",
    lambda value: f"{value[:-1]}%25{ord(value[-1]) % 128:02X}",
    lambda value: f"{value[:2]}=\n{value[2:].replace('@', '=40')}",
    lambda value: value.replace("@", " [at] ").replace("a", "&#97;", 1),
    lambda value: base64.encodebytes(f"{value} wrote this, and so on. ".encode() * 3).decode(),
]
PLANTED = st.builds(lambda value, hide: hide(value), st.sampled_from(VALUES), st.sampled_from(DISGUISES))
FILLER = "queue worker finished a task in 104 ms\n"
GAPS = st.sampled_from([" ", ", ", "\n", " took=66ms\n", "\n" + FILLER * 12])
LONG_TEXTS = st.lists(st.tuples(PLANTED, GAPS).map("".join), max_size=12).map(
    lambda pieces: FILLER * 14 + "".join(pieces) + FILLER * 14
)
COLUMNS = st.builds(
    lambda texts, label: [
        Passage(each, Role.FIELD, label, label) for each in [*texts, *map(str, range(600))]
    ],
    st.lists(PLANTED | st.sampled_from(VALUES).map(" {} ".format), max_size=12),
    st.sampled_from(
        ["", "notes", "name", "email", "phone", "ssn", "zip", "dob", "month", "owner", "religion"]
    ),
)


def known_values():
    collector = Collector()
    for name in ("Orla Vantreese", "Zoë Müller", "Łukasz Nowak", "Орла", "Will Price", "Jo Li"):
        collector.learn(Kind.NAME, name, sure=True)
    collector.learn(Kind.EMAIL, "orla.vantreese@example.org", sure=True)
    collector.learn(Kind.PHONE, "(202) 555-0143", sure=True)
    return collector.freeze((), (), ())


def whole_texts():
    return patch.object(view, "_SHORT_TEXT", float("inf"))


@settings(max_examples=400)
@given(st.lists(STAMPS | BESIDE_A_STAMP, min_size=1, max_size=7).map("".join))
def test_stamps_are_the_dates_that_a_full_reading_finds(text):
    found = dates.find(text)
    with patch.object(stamps, "hidden", lambda padded: ([], padded.view)):
        assert found == dates.find(text)


@pytest.mark.parametrize("clock", CLOCKS)
def test_every_line_of_a_log_takes_the_short_cut(clock):
    line = f"{datetime(2024, 3, 1, 9, 30):{clock}} - worker - INFO finished 12\n"
    assert len(stamps.hidden(Text(line * 3))[0]) == 3


@given(STAMPS, st.integers(-52, 52), st.sampled_from(Order))
def test_a_stamp_moves_as_any_date_does(stamp, weeks, order):
    assert dates.shift(stamp, weeks, order, 2020) == shifting._shifted(stamp, weeks, order, 2020)


@given(LONG_TEXTS)
def test_a_decoder_is_skipped_only_where_it_would_change_nothing(text):
    decoded = view.decode(text).text
    with patch.object(
        view, "_DECODERS", [each._replace(may_apply=lambda _: True) for each in view._DECODERS]
    ):
        assert decoded == view.decode(text).text


@given(LONG_TEXTS)
def test_rules_miss_nothing_by_rereading_only_near_changes(text):
    found = RuleSet().find(text, "notes")
    with whole_texts():
        assert found == RuleSet().find(text, "notes")


@pytest.mark.parametrize(
    "pattern", [r"a\sb", r"a[^x]b", r"a\nb", r"(?is)a.b", r"a\Db", r"a[\x00-z]b", r"\\\s"]
)
def test_a_rule_that_can_cross_a_line_is_known_to(pattern):
    assert not Rule({"id": "rule", "kind": "id", "pattern": pattern}).is_within_a_line


@given(st.text("a_.@東ж -", max_size=12).map("{0}@{0}.org".format))
def test_a_rule_finds_nothing_without_what_it_needs(text):
    for rule in _catalogue().rules:
        if rule.needs and not rule.needs.search(shape_of(text)):
            assert list(rule.spans(text, shape_of(text))) == []


@given(LONG_TEXTS, st.booleans())
def test_the_sieve_loses_no_known_value(text, unambiguous_only):
    known = known_values()
    found = known.find(Passage(text), unambiguous_only=unambiguous_only)
    with whole_texts(), patch.object(matcher, "_SHORTEST_SIFTED", float("inf")):
        assert found == known.find(Passage(text), unambiguous_only=unambiguous_only)


@given(LONG_TEXTS)
def test_the_libraries_miss_nothing_by_going_by_cues(text):
    found = libraries.find(text, "", ["uk"])
    with patch.object(libraries, "_is_beyond_re2", lambda _: True):
        assert found == libraries.find(text, "", ["uk"])


@settings(max_examples=60)
@given(COLUMNS)
def test_a_column_has_the_hits_of_its_cells(cells):
    finder, cells = Evidence(["us", "uk"], (), 90), cells[:40]
    finder._cells = evidence._CELLS_BEFORE_COLUMNS
    assert finder.find_in_column(cells) == list(map(finder.find, cells))
    assert finder.of_rules_in_column(cells) == list(map(finder.of_rules, cells))


@settings(max_examples=30)
@given(COLUMNS)
def test_a_column_resolves_as_its_cells_do(cells):
    together, apart = surveys = [Survey(Settings(), {}, lambda text: "en") for _ in range(2)]
    for survey in surveys:
        survey.detect([Passage("Orla Vantreese", declared=Kind.NAME), Passage("Ring (202) 555-0143.")])
        survey.freeze()
    resolved = together.resolve_all(cells, [()] * len(cells))
    for cell, (spans, mentions, _), left in zip(
        cells[:12], resolved, together.residual_of_known(cells), strict=False
    ):
        assert (list(spans), list(mentions)) == apart.resolve(cell, ())[:2]
        assert [left] == apart.residual_of_known([cell])


def test_large_groups_name_the_same_patterns_as_small_ones():
    patterns = pattern_set.PatternSet([b"%d" % number for number in range(10)], options(), 2)
    assert patterns.matching(b"9 0 4") == patterns.matching(b"9 0 4" + b" " * (5 << 20)) == [0, 4, 9]


def test_anchors_hold_at_each_cell_and_no_match_joins_two():
    search = pattern_set.ColumnSearch([rb"\Aa\z", rb"x\sy", rb"\\A"], options(), 2)
    cells = [b"ba", b"a", b"x", b"y", b"x\ny", b"\\A"]
    assert search.suspects(cells, list) == [False, True, False, False, True, True]


@given(st.binary(min_size=16, max_size=100), st.ip_addresses(v=4).map(str))
def test_stand_ins_are_hmac_sha256(key, address):
    digest, stand_ins = hmac.digest(key, f"ip:{address}".encode(), "sha256"), StandIns(key)
    expected = ipaddress.IPv4Network("240.0.0.0/4")[int.from_bytes(digest) % (15 << 24)]
    assert stand_ins.text(Kind.IP, address) == stand_ins.text(Kind.IP, f" {address}") == str(expected)


@given(*[st.sampled_from([Kind.EMAIL, Kind.DATE, Kind.SECRET, Kind.NAME])] * 2, *[st.integers(1, 12)] * 2)
def test_a_guess_beside_one_rule_merges_as_several_do(kind, guessed, start, length):
    text = "to orla@example.org, today"
    rule = Span(3, 19, kind, text[3:19], ("detector_a:email",))
    guess = Span(start, start + length, guessed, text[start : start + length], (str(Detector.KNOWN),))
    assert unite(text, [rule, guess]) == unite(text, [rule, guess, guess])


@pytest.mark.parametrize("label", ["dob", "Date of birth", "born"])
@pytest.mark.parametrize("odd_ones", [[], ["1961", "1961-1962", "1961-7b", "n/a", "1961-07-04 or so"]])
def test_a_column_of_birth_dates_has_the_hits_of_its_cells(label, odd_ones):
    years = (0, 1753, 1899, 1900, 1969, 1970, 2012, 2099, 9999)
    days = [f"{year:04}-{month:02}-{day:02}" for year in years for month in (1, 2, 12) for day in range(33)]
    finder = Evidence(["us", "uk"], (), 90)
    finder._cells = evidence._CELLS_BEFORE_COLUMNS
    cells = [Passage(each, Role.FIELD, label, label) for each in [*days, *odd_ones]]
    assert finder.find_in_column(cells) == list(map(finder.find, cells))
