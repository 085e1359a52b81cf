"""Cuts a found value to its year."""

from datetime import date
from functools import lru_cache

from deid_engine.date_order import Order
from deid_engine.dates import stamps
from deid_engine.dates.meaning import SERIAL_ZERO, counted_year, days_of, ticks_per_second, with_order
from deid_engine.dates.reading import Reading, Text, read
from deid_engine.dates.shifting import PLACEHOLDERS, shift

NO_YEAR = "[DATE]"
_DAY_SECONDS, _FILETIME_TICKS = 24 * 3600, 10**7
_CLOCK = ("hour", "minute", "seconds")
_EPOCH_ZERO, _FILETIME_ZERO = date(1970, 1, 1), date(1601, 1, 1)


def cut(value: str, earliest: int = 0) -> str:
    """The year of a value that `find` returned, and no earlier than `earliest`.

    A count of seconds or days stays one, and counts to the start of 1 January.
    """
    stamp = stamps.split(value)
    return _cut(stamp[0] + stamps.SOME_CLOCK + stamp[2] if stamp else value, earliest)


def new_year_in(value: str) -> str | None:
    """If the value is the first second of 1 January, in any spelling: its year, or "" for none."""
    try:
        text, reading = read(value)
    except ValueError:
        return None
    if len(reading.points) != 1 or not text.is_filled_by(reading) or "week" in reading.marks:
        return None
    point = with_order(text, reading, Order.MONTH_FIRST).points[0]
    if not all(name in point and text.number(point[name]) == 1 for name in ("month", "day")):
        return None
    if any(text.number(reading.marks[name]) for name in _CLOCK if name in reading.marks):
        return None
    return str(days_of(text, reading, None)[0].year) if "year" in point else ""


@lru_cache(stamps.HOURS_REMEMBERED)
def _cut(value: str, earliest: int) -> str:
    text, reading = read(value)
    if not reading.points:
        return _counted(text, reading, earliest) or shift(value, 0, Order.MONTH_FIRST)
    if not reading.has("year"):
        return NO_YEAR
    days = days_of(text, with_order(text, reading, Order.MONTH_FIRST), None)
    if "week" in reading.marks:
        return text.raw_at(reading.points[0]["year"])
    years = [day.year if day in PLACEHOLDERS else max(day.year, earliest) for day in (days[0], days[-1])]
    return "-".join(map(str, dict.fromkeys(years)))


def _counted(text: Text, reading: Reading, earliest: int) -> str | None:
    marks = reading.marks
    if "high" in marks:
        ticks_a_day = _DAY_SECONDS * _FILETIME_TICKS
        days = int(text.at(marks["high"]) + text.at(marks["low"]), 16) // ticks_a_day
        new_year = date(date.fromordinal(_FILETIME_ZERO.toordinal() + days).year, 1, 1)
        digits = f"{(new_year - _FILETIME_ZERO).days * ticks_a_day:016X}"
        return f"{text.raw[reading.start : marks['low'][0]]}{digits[8:]}:{digits[:8]}]"
    if (year := counted_year(text, reading)) is None:
        return None
    new_year = date(max(year, earliest), 1, 1)
    if "serial" in marks:
        return str((new_year - SERIAL_ZERO).days)
    ticks = (new_year - _EPOCH_ZERO).days * _DAY_SECONDS * ticks_per_second(text.at(marks["epoch"]))
    fraction = reading.end - marks["epoch"][1]
    return f"{ticks}{'.'.ljust(fraction, '0') if fraction else ''}"
