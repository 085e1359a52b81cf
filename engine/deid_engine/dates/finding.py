"""Turns the candidates of a text into disjoint hits."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from deid_engine.business_classes import LABELS, TOKEN_DIGITS
from deid_engine.dates import stamps
from deid_engine.dates.candidate import Candidate
from deid_engine.dates.constants import is_constant
from deid_engine.dates.escapes import Unescaped, may_be_escaped
from deid_engine.dates.evidence import is_date
from deid_engine.dates.forms import Shape, have_forms
from deid_engine.dates.labels import Label, label_of
from deid_engine.dates.reading import Text, readings
from deid_engine.dates.stamps import Stamp
from deid_engine.dates.words import any_of, compiled, fold
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind

CONSTANT = "date.constant"  # The rule of a date that must stay as it is.

_GUESSED = (Shape.BARE_EPOCH, Shape.SERIAL, Shape.KEYED_SERIAL, Shape.CALENDAR_FIELD)
_SHORTEST_BARE_DATE = 8  # Fewer digits are a date only under a label that says so.
_HEX = "(?:[0-9a-f]{16}|[0-9a-f]{10})"
_TAG = f"{any_of([*Kind, 'user'])}~{_HEX}|{any_of(LABELS)}~{TOKEN_DIGITS}"
_STAND_IN = compiled(rf"\b(?:{_TAG})\b|\b(?:{_HEX}@)?[0-9a-f]+\.invalid\b")


def find(text: str, label: str = "") -> list[Hit]:
    """The dates in `text`, in order. `label` is its column header, JSON key or mail header."""
    if len(text) < _SHORTEST_BARE_DATE and text.isdecimal() and not label_of(label).speaks_of_dates:
        return []
    plain = Unescaped(text)
    stamped, others = _dates(plain.text, label)
    hits = [_hit(text, plain, date) for date in others]
    return sorted([*hits, *_stamp_hits(text, plain, stamped)]) if stamped else hits


def may_find(texts: Sequence[str], label: str) -> list[bool]:
    """A quick test of a column. Where it says no, `find` finds nothing."""
    impossible = () if label_of(label).speaks_of_dates else (Shape.SERIAL, Shape.CALENDAR_FIELD)
    has_forms = have_forms(list(map(fold, texts)), impossible)
    return [has_form or may_be_escaped(text) for text, has_form in zip(texts, has_forms, strict=True)]


def guesses(text: str, label: str) -> set[tuple[int, int]]:
    """Where `find` took a bare number for a date. Under another label it may be an id or an amount."""
    plain = Unescaped(text)
    _, others = _dates(plain.text, label)
    return {_extent(plain, date) for date in others if date.reading.form.shape in _GUESSED}


def _dates(text: str, label: str) -> tuple[list[Stamp], list[Candidate]]:
    padded, meaning = Text(text), label_of(label)
    stamped, rest = ([], padded.view) if meaning.birth else stamps.hidden(padded)
    dates = _accepted(padded, rest, meaning)
    if stamped and any(_runs_into_one(date, stamped) for date in dates):
        stamped, dates = [], _accepted(padded, padded.view, meaning)
    return stamped, _best_cover(dates)


def _accepted(text: Text, sought_in: bytes, label: Label) -> list[Candidate]:
    stand_ins, dates = None, []
    for reading in readings(text, sought_in):
        candidate = Candidate(text, reading, label)
        if not is_date(candidate):
            continue
        if stand_ins is None:
            stand_ins = [match.span() for match in _STAND_IN.finditer(text.view)]
        last = bisect_right(stand_ins, (reading.end, 0)) - 1
        if last < 0 or stand_ins[last][1] <= reading.start:
            if text.is_filled_by(reading) and b"\n" not in candidate.value:
                return [candidate]  # No other cover can explain more.
            dates.append(candidate)
    return dates


def _runs_into_one(date: Candidate, stamped: list[Stamp]) -> bool:
    last = bisect_left(stamped, date.reading.end, key=lambda stamp: stamp.start) - 1
    return last >= 0 and stamped[last].end > date.reading.start


def _stamp_hits(text: str, plain: Unescaped, stamped: list[Stamp]) -> list[Hit]:
    hits, kind, detector = [], Kind.DATE, Detector.RULES
    for first, last, form in stamped:
        start, end = plain.source_offset(first - 1), plain.source_offset(last - 1)
        hits.append(Hit(start, end, kind, text[start:end], detector, 1.0, f"date.{form}"))
    return hits


def _extent(plain: Unescaped, date: Candidate) -> tuple[int, int]:
    return plain.source_offset(date.reading.start - 1), plain.source_offset(date.reading.end - 1)


def _hit(text: str, plain: Unescaped, date: Candidate) -> Hit:
    start, end = _extent(plain, date)
    kind = Kind.DOB if date.is_birth_date() else Kind.DATE
    rule = CONSTANT if kind is Kind.DATE and is_constant(date) else f"date.{date.reading.form.name}"
    return Hit(start, end, kind, text[start:end], rule=rule)


def _best_cover(dates: list[Candidate]) -> list[Candidate]:
    """The disjoint dates that explain the most text: "May 14 June 15" is two, not "14 June 15"."""
    if len(dates) < 2:
        return dates
    dates.sort(key=lambda date: date.reading.end)
    ends = [date.reading.end for date in dates]
    earlier = [bisect_right(ends, date.reading.start) for date in dates]
    best = [0]
    for index, date in enumerate(dates):
        best.append(max(best[index], best[earlier[index]] + _weight(date)))
    chosen = []
    index = len(dates)
    while index:
        if best[index] == best[index - 1]:
            index -= 1
        else:
            chosen.append(dates[index - 1])
            index = earlier[index - 1]
    return chosen[::-1]


def _weight(date: Candidate) -> int:
    # A break inside a date counts against it, so a line's last number stays out of the next line's date.
    return 4 * sum(map(len, date.value.split())) - 2 * (b"\n" in date.value) - 1
