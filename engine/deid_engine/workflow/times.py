"""A cell's time, in seconds since 1970. One that names no zone is taken for UTC."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache

from deid_engine.date_order import Order
from deid_engine.dates import zones
from deid_engine.dates.meaning import SERIAL_ZERO, days_of, ticks_per_second, with_order
from deid_engine.dates.reading import read
from deid_engine.dates.shifting import PLACEHOLDERS

DAY = 86_400
EPOCH = date(1970, 1, 1)
_EPOCHS = range(946_684_800, 4_102_444_800)  # 2000 to 2100.
_YEARS = range(1901, 2100)
_LONGEST = 80
_NUMBER = re.compile(r"(\d{5}|\d{9,19})(?:[.,](\d+))?", re.ASCII)
_CLOCK = re.compile(
    r"(?<![\d+])(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?:\s?([ap])\.?m\b\.?)?", re.ASCII | re.IGNORECASE
)
_AMBIGUOUS = re.compile(r"([0-3]?\d)[-/.]([0-3]?\d)[-/.](?:\d\d){1,2}(?!\S)", re.ASCII)
_PACKED = re.compile(r"(\d{4})(\d\d)(\d\d)T?([01]\d|2[0-3])(\d\d)(\d\d)Z?", re.ASCII)


def seconds_of(value: str, order: Order) -> int | None:
    """None unless the whole value is one day, with or without a clock."""
    if len(value := value.strip()) > _LONGEST:
        return None
    if packed := _PACKED.fullmatch(value):
        value = "{}-{}-{}T{}:{}:{}".format(*packed.groups())
    elif number := _NUMBER.fullmatch(value):
        return _counted(number[1], number[2] or "0")
    if not (clock := _CLOCK.search(value)):
        return _midnight(value, order)
    # Reading a date is slow, and a table has far fewer days than times.
    midnight = _midnight(f"{value[: clock.start()]}00:00:00{value[clock.end() :]}", order)
    hour, minute, second, half = clock.groups()
    hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    return None if midnight is None else midnight + 3600 * hours + 60 * int(minute) + int(second or 0)


def new_year(value: str) -> int | None:
    """For a date that was cut to its year."""
    is_a_year = len(value) == 4 and value.isdecimal() and int(value) in _YEARS
    return _start_of(date(int(value), 1, 1)) if is_a_year else None


def _counted(digits: str, fraction: str) -> int | None:
    if len(digits) == 5:  # A spreadsheet's days.
        seconds = _start_of(SERIAL_ZERO) + round(float(f"{digits}.{fraction}") * DAY)
    else:
        seconds = int(digits) // ticks_per_second(digits.encode())
    return seconds if seconds in _EPOCHS and seconds != 2**31 - 1 else None


@lru_cache(1 << 16)
def _midnight(value: str, order: Order) -> int | None:
    try:
        text, reading = read(value)
    except ValueError:
        return None
    is_whole = reading.start == 1 and text.raw[reading.end :].startswith(("\n", " ("))
    points = with_order(text, reading, order).points
    if not is_whole or len(points) != 1 or not points[0].keys() >= {"year", "month", "day"}:
        return None
    [day] = days_of(text, reading, None)
    if day in PLACEHOLDERS or day.year not in _YEARS:
        return None
    offset, label = (text.raw_at(reading.marks.get(name, (0, 0))) for name in ("offset", "label"))
    noon = datetime(day.year, day.month, day.day) + timedelta(hours=12)
    return _start_of(day) - 60 * (zones.offset_minutes(offset) if offset else zones.minutes_at(label, noon))


def _start_of(day: date) -> int:
    return (day - EPOCH).days * DAY


def orders_in(cells: Iterable[str]) -> Iterator[Order]:
    """What each date such as 25/12/2020 proves."""
    for found in filter(None, map(_AMBIGUOUS.match, cells)):
        if (is_day_first := int(found[1]) > 12) != (int(found[2]) > 12):
            yield Order.DAY_FIRST if is_day_first else Order.MONTH_FIRST
