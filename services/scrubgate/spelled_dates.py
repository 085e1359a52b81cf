"""A cell that is one date, with or without a time, in another spelling than ISO's."""

import re
from contextlib import suppress
from datetime import date, time
from functools import cache, lru_cache

from deid_engine import data
from deid_engine.date_order import Order

_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_DAYS = [
    re.compile(form)
    for form in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4})",
        rf"(?P<day>\d\d?)(?:\.|st|nd|rd|th)?[-/ ]{_MONTH},?[-/ ](?P<year>\d{{4}})",
        rf"{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
    )
]
_CLOCK = re.compile(r",? (\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?(?: ?([AaPp])[Mm])?\Z")
_LONGEST, _EARLIEST_YEAR = 48, 1753  # `1.2.1004` is a version.


def in_iso(text: str) -> dict[Order, str]:
    """What it means in each order of day and month that makes it a date."""
    if len(text) > _LONGEST:
        return {}
    if not (clock := _CLOCK.search(text)):
        return _days(text)
    hour, minute, second, fraction, half = clock.groups("")
    try:
        hours = int(hour) % 12 + 12 * (half in "Pp") if half and int(hour) <= 12 else int(hour)
        moment = time(hours, int(minute), int(second or 0), int(fraction.ljust(6, "0")))
    except ValueError:
        return {}
    return {order: f"{day}T{moment}" for order, day in _days(text[: clock.start()]).items()}


@lru_cache(1 << 14)
def _days(text: str) -> dict[Order, str]:
    fields = next((found.groupdict() for form in _DAYS if (found := form.fullmatch(text))), None)
    if fields is None or int(fields["year"]) < _EARLIEST_YEAR:
        return {}
    days = {}
    for order in Order:
        with suppress(ValueError):
            days[order] = _day(fields, order).isoformat()
    return days


def _day(fields: dict[str, str], order: Order) -> date:
    if "day" in fields:
        day, month = fields["day"], fields["month"]
    elif order is Order.DAY_FIRST:
        day, month = fields["first"], fields["second"]
    else:
        day, month = fields["second"], fields["first"]
    return date(int(fields["year"]), _months().get(month.lower()) or int(month), int(day))


@cache
def _months() -> dict[str, int]:
    tables = data.load("dates")
    return {
        name.lower().rstrip("."): number
        for language, words in tables["languages"].items()
        if language not in tables["rare_languages"]
        for names in words["months"]
        for number, name in enumerate(names, 1)
    }
