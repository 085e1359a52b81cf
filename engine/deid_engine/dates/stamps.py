"""Timestamps as programs write them. A log has one on each line, and they differ in little but the clock.

So one of them is read in full for each hour, and that reading serves the rest.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from deid_engine.dates import forms
from deid_engine.dates.candidate import BIRTH, BIRTH_AFTER
from deid_engine.dates.reading import Text, readings
from deid_engine.dates.words import options
from deid_engine.pattern_set import PatternSet

HOURS_REMEMBERED = 1 << 14
SOME_CLOCK = ":58:59"  # Minutes and seconds that no other field can be taken for.

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_YEAR_FIRST = r"\d{4}(?:-\d\d-|/\d\d/)\d\d[t ]"
_OTHER_DAY = rf"{_MONTH} [ \d]\d |\d\d/{_MONTH}/\d{{4}}:|\d\d(?:/\d\d/|\.\d\d\.)\d{{4}} "
_CLOCK = r":[0-5]\d:[0-5]\d(?:[.,]\d{3}(?:\d{3}(?:\d{3}|\d)?)?)?"
_ZONE = r"(?:z| ?[-+]\d\d:?\d\d)?(?: (?:utc|gmt|[ecmp][sd]t|ces?t|bst)\b)?"
_VALUE = re.compile(rf"((?:{_YEAR_FIRST}|{_OTHER_DAY})\d\d)({_CLOCK})({_ZONE})", re.ASCII | re.IGNORECASE)
# After a space, a day or a month may be the end of a range.
_IN_A_VIEW = re.compile(
    rf"""[\n\t"'\[|> (=,;]((?:{_YEAR_FIRST}|(?<![ (=,;])(?:{_OTHER_DAY}))\d\d){_CLOCK}({_ZONE})"""
    r"""(?=[\s\]"');|]|[,:]\D)""".encode()
)
_ANY_CLOCK = re.compile(rb":\d\d:\d\d")
_FIRST_FIELD = re.compile(rb"\d+|[a-z]+")
_HIDDEN = b"\x80"  # No folded text has it.


class Stamp(NamedTuple):
    start: int
    end: int
    form: str


def split(value: str) -> tuple[str, str, str] | None:
    """A stamp up to its hour, the rest of its clock, and its zone. None for any other value."""
    found = _VALUE.fullmatch(value)
    return (found[1], found[2], found[3]) if found else None


def hidden(text: Text) -> tuple[list[Stamp], bytes]:
    """The stamps, and a view without them in which to seek other dates.

    Each one's first field still shows, so a date that runs into a stamp is found. There are none if
    the words beside any of them could make it longer, or a birth date.
    """
    if not _ANY_CLOCK.search(text.view):
        return [], text.view
    stamps, view, raw = [], bytearray(text.view), text.raw
    for found in _IN_A_VIEW.finditer(text.view):
        (start, hour_end), (zone_start, end) = found.span(1), found.span(2)
        if known := _reading_of(raw[start:hour_end], raw[zone_start:end]):
            form, shown = known
            stamps.append(Stamp(start, end, form))
            view[start + shown : end] = _HIDDEN * (end - start - shown)
    if not stamps or _telling_neighbours().matching(rest := bytes(view)):
        return [], text.view
    return stamps, rest


@lru_cache(HOURS_REMEMBERED)
def _reading_of(to_the_hour: str, zone: str) -> tuple[str, int] | None:
    """The name of the form that reads all of it, and the length of its first field."""
    text = Text(to_the_hour + SOME_CLOCK + zone)
    whole = next(filter(text.is_filled_by, readings(text)), None)
    first_field = _FIRST_FIELD.match(text.view, 1)
    return (whole.form.name, len(first_field[0])) if whole and first_field else None


@cache
def _telling_neighbours() -> PatternSet:
    after = [forms.OFFSET, forms.GMT_OFFSET, forms.ECHOED_OFFSET, forms.TIME_RANGE_END, forms.LABEL]
    before = [forms.WEEKDAY, BIRTH]
    patterns = [
        *(b"%s(?:%s)" % (_HIDDEN, each.pattern) for each in (*after, forms.MERIDIEM, BIRTH_AFTER)),
        *(each.pattern.replace(b"$", rb"[a-z\d]{2,4}" + _HIDDEN) for each in before),
        # These two concern only a stamp that starts with its month.
        b"[a-z]%s+%s" % (_HIDDEN, forms.LATE_YEAR.pattern),
        b"%s[a-z]{3}%s" % (forms.LISTED_DAY.pattern, _HIDDEN),
    ]
    return PatternSet(patterns, options(), len(patterns))
