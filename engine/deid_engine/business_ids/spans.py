"""Lays business ids over what the detectors found. Whatever gives way is removed whole all the same."""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter

from deid_engine.business_classes import Scope
from deid_engine.business_ids.cores import Cue, Reading
from deid_engine.business_ids.tokens import SOURCES
from deid_engine.ensemble import Span, overlapping
from deid_engine.hits import Detector
from deid_engine.kinds import Kind

_GENERIC = (Kind.ID, Kind.ACCOUNT, Kind.URL_PARAM)
_CASE_NUMBER = f"{Detector.RULES}:gov_id_numbered"
_OF_A_HELP_DESK = re.compile(r"(?:[A-Za-z]+-?)?\d+")  # A court's has a year in it: `18-10248`.
_COARSENED = (Kind.DATE, Kind.POSTCODE, Kind.AGE)
# In a password such as `order1234`, or in `Bill No 12`, the class word is part of the value.
_WITH_WORDS_OF_THEIR_OWN = (Kind.SECRET, Kind.USERNAME, Kind.EMAIL, Kind.DOMAIN, Kind.NAME)


def overlaid(text: str, spans: Sequence[Span], readings: Iterable[Reading]) -> tuple[list[Span], list[Span]]:
    """The spans to remove, in order, and those of `spans` that gave way."""
    own: list[Span] = []
    displaced: list[Span] = []
    for reading in readings:
        rivals = list(overlapping(spans, reading.start, reading.end))
        if all(_gives_way(text, rival, reading) for rival in rivals):
            own.append(_span_of(reading))
            displaced += rivals
    if spans:
        gone = set(displaced)
        own = sorted([*own, *(span for span in spans if span not in gone)], key=attrgetter("start"))
    return own, displaced


def _span_of(reading: Reading) -> Span:
    start, end, id_class, value, *_ = reading
    kind = Kind.TRACKING if id_class.scope == Scope.PUBLIC else Kind.ID
    return Span(start, end, kind, reading.core if id_class.has_own_token else value, SOURCES[id_class.name])


def _gives_way(text: str, span: Span, reading: Reading) -> bool:
    reaches_the_cue = span.start < reading.start and not (
        span.kind in _WITH_WORDS_OF_THEIR_OWN or Detector.OWNER in span.detectors
    )
    first = reading.cue_start if reaches_the_cue else reading.start
    if any(map(str.isalnum, text[span.start : first] + text[reading.end : span.end])):
        return False
    if span.is_guess or span.kind in _GENERIC:
        return True
    if span.kind is Kind.GOV_ID and _CASE_NUMBER in span.sources:
        return _OF_A_HELP_DESK.fullmatch(span.value) is not None
    is_a_part = span.end - span.start < reading.end - reading.start - reading.value.startswith("#")
    if span.kind in _COARSENED:
        return is_a_part or reading.cue > Cue.WORD
    if span.kind is Kind.PHONE and (is_a_part or (span.value.isdecimal() and reading.cue > Cue.WORD)):
        return True
    # The owner's name as a prefix, or the kind that a few samples suggested for an id column.
    by_no_rule = span.detectors.isdisjoint((Detector.RULES, Detector.LIBRARIES))
    return by_no_rule and (Detector.OWNER in span.detectors or reading.cue is Cue.COLUMN)
