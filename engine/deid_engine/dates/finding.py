"""Turns the candidates of a text into disjoint hits."""

from bisect import bisect_right

from deid_engine.dates.candidate import Candidate
from deid_engine.dates.constants import is_constant
from deid_engine.dates.escapes import Unescaped
from deid_engine.dates.evidence import is_date
from deid_engine.dates.forms import Shape
from deid_engine.dates.labels import label_of
from deid_engine.dates.reading import Text, readings
from deid_engine.dates.words import any_of, compiled
from deid_engine.hits import Hit
from deid_engine.kinds import Kind

CONSTANT = "date.constant"  # The rule of a date that must stay as it is.

_GUESSED = (Shape.BARE_EPOCH, Shape.SERIAL, Shape.CALENDAR_FIELD)
_SHORTEST_BARE_DATE = 8  # Fewer digits are a date only under a label that says so.
_HEX = "(?:[0-9a-f]{16}|[0-9a-f]{10})"
_STAND_IN = compiled(rf"\b{any_of([*Kind, 'user'])}~{_HEX}\b|\b(?:{_HEX}@)?[0-9a-f]+\.invalid\b")


def find(text: str, label: str = "") -> list[Hit]:
    """The dates in `text`, in order. `label` is its column header, JSON key or mail header."""
    if len(text) < _SHORTEST_BARE_DATE and text.isdecimal() and not label_of(label).speaks_of_dates:
        return []
    plain = Unescaped(text)
    return [_hit(text, plain, date) for date in _dates(plain.text, label)]


def guesses(text: str, label: str) -> set[tuple[int, int]]:
    """Where `find` took a bare number for a date. Under another label it may be an id or an amount."""
    plain = Unescaped(text)
    return {_extent(plain, date) for date in _dates(plain.text, label) if date.reading.form.shape in _GUESSED}


def _dates(text: str, label: str) -> list[Candidate]:
    padded = Text(text)
    found = list(readings(padded))
    if not found:
        return []
    meaning = label_of(label)
    stand_ins = [match.span() for match in _STAND_IN.finditer(padded.view)]
    dates = []
    for reading in found:
        last = bisect_right(stand_ins, (reading.end, 0)) - 1
        if last < 0 or stand_ins[last][1] <= reading.start:
            candidate = Candidate(padded, reading, meaning)
            if is_date(candidate):
                dates.append(candidate)
    return _best_cover(dates)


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
