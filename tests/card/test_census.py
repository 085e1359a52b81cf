"""The card's figures against sources whose truth is known."""

import pickle
from collections import Counter
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.card import section, texts
from deid_engine.card.census import Census, Record
from deid_engine.card.days import day_of, span_of
from deid_engine.card.facts import CardFacts, Portion
from deid_engine.card.samples import Distinct, Lowest, digest_of
from deid_engine.date_order import Order
from tests.card.writing import edited, sentence


def census_of(written, **samples):
    census = Census(**samples)
    for text in written:
        (record := Record()).add(text, text, text)
        census.add(record)
    return census


@given(st.lists(st.lists(st.integers(0, 60), max_size=30), max_size=5))
def test_a_sample_does_not_depend_on_how_its_keys_were_shared_out(shares):
    merged, keys = Lowest(4), sorted({key for share in shares for key in share})
    for share in shares:
        own = Lowest(4)
        for key in share:
            own.put(key, key)
        merged.update(own)
    assert merged.is_whole == (len(keys) <= 4)
    assert merged.values() == keys[:4]


def test_distinct_records_are_estimated_in_bounded_memory():
    distinct = Distinct(4096)
    distinct.add(digest_of(b"%d" % (number % 50_000)) for number in range(80_000))
    assert len(pickle.dumps(distinct)) < 8192 * 13
    assert distinct.count() == pytest.approx(50_000, rel=0.04)


def test_near_duplicates_are_those_with_a_small_edit_and_not_those_with_one_footer():
    originals = [f"{sentence(seed)} {sentence('footer', words=25)}" for seed in range(200)]
    facts = census_of([*originals, *originals[:30], *map(edited, originals[100:150])]).facts()
    assert facts.exact_duplicates == Portion(30, 280)
    assert facts.near_duplicates == Portion(50, 250)


def test_rows_that_share_only_their_longest_cell_are_not_alike():
    census, credit = Census(), sentence("credit", words=14)
    for number in range(40):
        cells = f"{number}\ntitle {number}\nalbum {number}\n{number * 977}.5\n"
        (record := Record()).add(cells + credit, cells + credit, credit, cells)
        census.add(record)
    assert census.facts().near_duplicates == Portion(0, 40)


@pytest.mark.parametrize("is_one_family", [False, True])
def test_a_sample_finds_pairs_and_it_finds_one_large_family(is_one_family):
    originals = [sentence(seed) for seed in range(1400)]
    copies = [f"{originals[0 if is_one_family else number]} {number}" for number in range(600)]
    census = census_of(originals + copies, sketches=Lowest(500), paired_sketches=Lowest(500))
    near = census.facts().near_duplicates
    assert near.sample == 500
    assert near.having / near.among == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(
    ("text", "is_padding", "is_a_machines"),
    [
        (sentence(1), False, False),
        (
            "本日は倉庫から荷物を予定どおり出荷しました。運転手が受領書に署名し、午後には到着する見込みです。",
            False,
            False,
        ),
        (f"Lorem ipsum dolor sit amet, {sentence(1)}", True, False),
        ("nothing to report today " * 20, True, False),
        ("x" * 300, True, False),
        ("end" + " ." * 300 + " of the weekly page", True, False),
        (f"{sentence(1, words=900)} This is an automated message.", False, True),
        (f"{sentence(1, words=400)} this is an automated line {sentence(2, words=400)}", False, False),
    ],
    ids=range(8),
)
def test_filler_and_machines_are_told_from_writing(text, is_padding, is_a_machines):
    assert texts.read(text)[1:] == (is_padding, is_a_machines)


@pytest.mark.parametrize(
    "value",
    [
        "2024-03-15T10:00:00Z",
        "15/03/2024 10:00:07",
        "15/Mar/2024:10:00:00 +0100",
        "Fri, 15 Mar 2024 10:00:00 +0000",
        "March 15, 2024",
        "1710496800",
        "1710496800000",
        "20240315",
        "20240315100000",
    ],
)
def test_a_date_counts_for_its_day_in_any_spelling(value):
    assert day_of(value, Order.MONTH_FIRST) == date(2024, 3, 15)


def test_the_span_ignores_sentinels_strays_and_the_offset():
    assert day_of("9999-12-31", Order.MONTH_FIRST) is day_of("March 15", Order.MONTH_FIRST) is None
    days = [date(2023, 11, 1) + timedelta(number // 2) for number in range(200)] + [date(1970, 1, 1)]
    assert {span_of(Counter(day + timedelta(weeks=weeks) for day in days)) for weeks in (-52, 0, 9)} == {98}
    assert span_of(Counter(days[:10])) is None


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_a_share_never_gives_a_small_count(having, lacking):
    shown = section.quality(CardFacts(exact_duplicates=Portion(having, having + lacking)))["exactDuplicates"]
    if having + lacking < 11:
        assert shown == {"basis": "not measured"}
    elif 0 < min(having, lacking) < 11:
        assert shown["share"] in ("<11", "all but <11", 0, 1)
    else:
        assert shown["share"] == pytest.approx(having / (having + lacking), abs=0.0051)
        assert 11 <= shown["n"] <= having + lacking


def test_a_rare_language_leaves_no_gap_and_nothing_measured_says_so():
    shown = section.contents(CardFacts(languages={"en": 33, "de": 11, "fr": 3}, tokens=7))
    assert shown["languageShares"] == {"basis": "measured", "n": 40, "shares": {"en": 0.75, "de": 0.25}}
    assert shown["estimatedTokens"] == "<11"
    assert section.contents(CardFacts(span_days=0, keeps_only_years=True))["timeSpan"] == "under a year"
    nothing = Census().facts()
    assert all(figure == {"basis": "not measured"} for figure in section.quality(nothing).values())
    assert section.contents(nothing)["timeSpan"] == "not measured"
