import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.ensemble import Stretch, merge
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind

MODELS = (Detector.NAME_MODEL, Detector.SPAN_MODEL)
TEXT = "ab 12 cd;ef 34 gh@ij kl 56 mn op"


def hit(text, value, kind, detector=Detector.RULES, score=1.0):
    start = text.index(value)
    return Hit(start, start + len(value), kind, value, detector, score)


def merged(text, *hits):
    return [(text[span.start : span.end], span.kind) for span in merge(text, hits)[0]]


@st.composite
def hits(draw, detectors, kinds):
    start = draw(st.integers(0, len(TEXT) - 1))
    end = draw(st.integers(start + 1, len(TEXT)))
    return Hit(start, end, draw(st.sampled_from(kinds)), TEXT[start:end], draw(st.sampled_from(detectors)))


RULE_HITS = st.lists(hits([Detector.RULES, Detector.LIBRARIES], list(Kind)), max_size=6)
MODEL_HITS = st.lists(hits([Detector.SPAN_MODEL], [Kind.NAME, Kind.ADDRESS, Kind.EMAIL]), max_size=6)


def covered(stretches):
    return {at for each in stretches for at in range(each.start, each.end)}


@given(RULE_HITS, MODEL_HITS)
def test_spans_are_sorted_disjoint_and_cover_what_was_found(by_rules, by_models):
    spans, _ = merge(TEXT, by_rules + by_models)
    assert all(left.end <= right.start for left, right in itertools.pairwise(spans))
    assert covered(by_rules) <= covered(spans) <= covered(by_rules + by_models)
    assert {at for at in covered(by_models) if TEXT[at].isalnum()} <= covered(spans)


@given(RULE_HITS, MODEL_HITS, st.randoms())
def test_the_order_of_hits_does_not_matter(by_rules, by_models, random):
    everything = by_rules + by_models
    assert merge(TEXT, everything)[0] == merge(TEXT, random.sample(everything, len(everything)))[0]


def test_overlapping_hits_become_one_span_of_the_first_kind_in_precedence():
    text = "ref 4111 1111 Orla"
    card, name = hit(text, "4111 1111", Kind.CARD), hit(text, "1111 Orla", Kind.NAME)
    assert merged(text, card, name) == [("4111 1111 Orla", Kind.CARD)]


def test_one_model_span_over_two_addresses_leaves_two():
    text = "a@x.example b@x.example"
    by_rules = [hit(text, address, Kind.EMAIL) for address in text.split()]
    spans = merged(text, *by_rules, hit(text, text, Kind.EMAIL, Detector.SPAN_MODEL))
    assert spans == [(address, Kind.EMAIL) for address in text.split()]


def test_a_date_inside_a_guess_stays_a_date():
    text = "Orla Finch 3 May 2021"
    spans = merged(text, hit(text, "3 May 2021", Kind.DATE), hit(text, text, Kind.NAME, Detector.NAME_MODEL))
    assert spans == [("Orla Finch", Kind.NAME), ("3 May 2021", Kind.DATE)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Pwd=Zq7!x;Pooling=true", ["Zq7!x"]), ("Pwd=Zq7!x horse battery", ["Zq7!x", "horse battery"])],
)
def test_a_guess_extends_a_secret_unless_a_delimiter_ends_it(text, expected):
    guess = hit(text, text[4:], Kind.SECRET, Detector.SPAN_MODEL)
    assert [value for value, _ in merged(text, hit(text, "Zq7!x", Kind.SECRET), guess)] == expected


@pytest.mark.parametrize(("score", "removed", "near"), [(0.9, 1, 0), (0.2, 0, 1), (0.05, 0, 0)])
def test_a_hit_under_its_threshold_is_a_near_miss(score, removed, near):
    spans, near_misses = merge("Orla", [hit("Orla", "Orla", Kind.NAME, Detector.NAME_MODEL, score)])
    assert (len(spans), len(near_misses)) == (removed, near)


def test_a_kind_without_a_threshold_is_ignored():
    assert merge("soon", [hit("soon", "soon", Kind.DATE, Detector.SPAN_MODEL)]) == ([], [])


@pytest.mark.parametrize(("finders", "disputed"), [(MODELS, False), (MODELS[:1], True)])
def test_a_span_is_disputed_when_a_model_that_covers_its_kind_missed_it(finders, disputed):
    (span,), _ = merge(
        "Orla",
        [hit("Orla", "Orla", Kind.NAME, each) for each in finders],
        [Stretch(0, 4, each) for each in MODELS],
    )
    assert span.disputed is disputed
