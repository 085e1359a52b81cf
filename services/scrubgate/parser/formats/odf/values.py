"""Typed values, and the text that shows them."""

import re

from scrubgate.parser.clocks import seconds_into_day
from scrubgate.parser.formats.odf.tree import Element, get, q, unset
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import ROLE_FIELD
from scrubgate.wire import Hint

DATE_HINT = Hint(ROLE_FIELD, "date")

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[Ee][-+]?\d+)?")
_DATE = re.compile(r"(-?\d{4,5}-\d\d-\d\d)(T[\d:.,]*)?(?:Z|[-+]\d\d:?\d\d)?")
_TIME = re.compile(r"-?P[\d.DTHMSY]+|\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?")
# No program can have meant these as a real day.
_NO_DATE = ("0000-00-00", "0000-01-01", "-0001-12-31", "0001-01-01", "1899-12-30")
_DATED = ("office:date-value", "text:date-value", "text:time-value")
_TYPED = frozenset(map(q, ("office:value", *_DATED)))
TYPES = ("office:value-type", "calcext:value-type")


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def moved_date(answer: str) -> str:
    """A year alone is its 1 January. Empty if the answer is no date."""
    if len(answer) == 4 and answer.isdecimal():
        return f"{answer}-01-01"
    return answer if _DATE.fullmatch(answer) else ""


def clean_date(value: str, hint: Hint, visitor: Visitor) -> tuple[str, str]:
    """The value to store, if it is still a date, and the text to show. A zone would tell the old season."""
    if not (found := _DATE.fullmatch(value)):
        return "", visitor.text(value, hint)
    day, clock = found[1], found[2] or ""
    answer = day
    if day not in _NO_DATE:
        answer = visitor.text(day, hint if hint.label else DATE_HINT)
        visitor.clock(seconds_into_day(clock))
    moved = moved_date(answer)
    return moved + clock * (moved == answer) if moved else "", answer


def show_dates_plainly(root: Element) -> None:
    """A field's text is in the order of some language, and the program formats its value afresh."""
    for field in filter(is_typed, root.iter(q("text:*"))):
        for attribute in _DATED if field.text else ():
            if found := _DATE.fullmatch(get(field, attribute)):
                field.text = (found[2] or "")[1:9] if attribute == "text:time-value" else found[1]


def is_typed(element: Element) -> bool:
    return not _TYPED.isdisjoint(element.keys())


def clean_typed(element: Element, shown: str, hint: Hint, visitor: Visitor) -> str | None:
    """Cleans a number or a date. Gives the text that is to show it, or None if `shown` still does."""
    for attribute in _DATED:
        if (value := get(element, attribute)) and not _TIME.fullmatch(value):
            for key in _TYPED.intersection(element.keys()):
                del element.attrib[key]
            moved, answer = clean_date(value, hint, visitor)
            if not moved:
                return as_text(element, answer)
            element.set(q(attribute), moved)
            return None if attribute == "text:time-value" else answer
    value = get(element, "office:value")
    # A number's format may be all that says what it is, as with `000-00-0000`.
    clean_shown = visitor.text(shown, hint)
    clean = clean_shown if value == shown else visitor.text(value, hint)
    if (clean, clean_shown) == (value, shown):
        return None
    answer = clean_shown if clean == value else clean
    if not is_number(answer):
        return as_text(element, answer)
    element.set(q("office:value"), answer)
    return answer


def as_text(element: Element, text: str) -> str:
    unset(element, "office:value", "office:currency")
    for attribute in TYPES:
        if get(element, attribute):
            element.set(q(attribute), "string")
    if not len(element) and not element.text and get(element, "office:value-type"):
        element.set(q("office:string-value"), text)
    return text
