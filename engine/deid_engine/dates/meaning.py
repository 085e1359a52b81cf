"""Which days a found value stands for."""

import calendar
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import pairwise

from deid_engine.date_order import Order
from deid_engine.dates import stamps
from deid_engine.dates.reading import Point, Reading, Text, read
from deid_engine.dates.spelling import first_like

_CENTURY_PIVOT = 50
_COMMON_YEAR = 2001  # For a yearless date with no hint.
_MID_MONTH = 15
_DAYS_REMEMBERED = 1 << 15  # A lifetime.
SERIAL_ZERO = date(1899, 12, 30)


def order_of(value: str) -> Order | None:
    """The order that a found value proves, if it is one of the spellings that can be ambiguous."""
    return _order_and_year(_any_of_its_hour(value))[0]


def year_of(value: str) -> int | None:
    """The year of a found value, or of its first date if it is a range. None if it names none."""
    return _order_and_year(_any_of_its_hour(value))[1]


def _any_of_its_hour(value: str) -> str:
    return stamp[0] + stamps.SOME_CLOCK + stamp[2] if (stamp := stamps.split(value)) else value


@lru_cache(_DAYS_REMEMBERED)
def _order_and_year(value: str) -> tuple[Order | None, int | None]:
    try:
        text, reading = read(value)
    except ValueError:  # A rule's hit, such as a holiday.
        return None, None
    order = _proven_order(text, reading)
    if not reading.has("year"):
        return order, counted_year(text, reading)
    return order, days_of(text, with_order(text, reading, Order.MONTH_FIRST), None)[0].year


@lru_cache(_DAYS_REMEMBERED)
def birth_year(value: str, order: Order, this_year: int, age_cap: int | None) -> str:
    """What replaces a birth date. Everyone at or over the cap shares one year."""
    earliest = 0 if age_cap is None else this_year - age_cap
    if len(value) == 4 and value.isdecimal():
        return str(max(int(value), earliest))
    text, reading = read(value)
    if "field" in reading.marks:
        return first_like(text, reading.marks["field"])
    if counted := counted_year(text, reading):
        year = counted
    elif reading.has("year"):
        year = days_of(text, with_order(text, reading, order), None)[0].year
        start, end = next(point["year"] for point in reading.points if "year" in point)
        if end - start == 2:
            year = this_year - (this_year - year) % 100
    else:
        return "[DOB]"
    return str(max(year, earliest))


def ticks_per_second(epoch: bytes) -> int:
    digits = len(epoch.lstrip(b"-"))
    return int(1000 ** max(0, (digits - 8) // 3))


def epoch_year(epoch: bytes) -> int:
    return (datetime(1970, 1, 1) + timedelta(seconds=int(epoch) // ticks_per_second(epoch))).year


def counted_year(text: Text, reading: Reading) -> int | None:
    if "serial" in reading.marks:
        return (SERIAL_ZERO + timedelta(text.number(reading.marks["serial"]))).year
    return epoch_year(text.at(reading.marks["epoch"])) if "epoch" in reading.marks else None


def _proven_order(text: Text, reading: Reading) -> Order | None:
    for point in reading.points:
        if "first" in point and text.number(point["first"]) > 12:
            return Order.DAY_FIRST
        if "first" in point and text.number(point["second"]) > 12:
            return Order.MONTH_FIRST
    return None


def with_order(text: Text, reading: Reading, order: Order) -> Reading:
    """Names the ambiguous fields `day` and `month`. The value's own evidence beats `order`."""
    for point in reading.points:
        if "first" in point:
            order = _proven_order(text, reading) or order
            pair = point.pop("first"), point.pop("second")
            month_first = order == Order.MONTH_FIRST and text.number(pair[0]) <= 12
            month_first = month_first or text.number(pair[1]) > 12
            point["month"], point["day"] = pair if month_first else pair[::-1]
    return reading


def days_of(text: Text, reading: Reading, year_hint: int | None) -> list[date]:
    """One day a point. An impossible day such as 31 June runs over into the next month."""
    points = reading.points
    months = _borrowed(
        [_field(text, point, "month") for point in points], reading.has("month") and reading.day_leads
    )
    days = [_field(text, point, "day") or _MID_MONTH for point in points]
    if "week" in reading.marks:
        monday = date.fromisocalendar(_field(text, points[0], "year"), 1, 1)
        return [monday + timedelta(weeks=text.number(reading.marks["week"]) - 1)]
    # Only the last date of a list names its year. A step back in the calendar is a new year.
    new_years = [later < earlier for earlier, later in pairwise(zip(months, days, strict=True))]
    last_year = _year(text, points[-1]) or _likely_year(months[0], days[0], year_hint) + sum(new_years)
    years = [last_year - sum(new_years[index:]) for index in range(len(points))]
    return [date(y, m, 1) + timedelta(d - 1) for y, m, d in zip(years, months, days, strict=True)]


def _borrowed(values: list[int], from_right: bool) -> list[int]:
    """Fills each zero with its neighbour's value."""
    filled: list[int] = []
    for value in reversed(values) if from_right else values:
        filled.append(value or (filled[-1] if filled else 0))
    return filled[::-1] if from_right else filled


def _field(text: Text, point: Point, name: str) -> int:
    return text.number(point[name]) if name in point else 0


def _year(text: Text, point: Point) -> int:
    year = _field(text, point, "year")
    if "year" not in point or year >= 100:
        return year
    return year + (2000 if year < _CENTURY_PIVOT else 1900)


def _likely_year(month: int, day: int, hint: int | None) -> int:
    year = hint or _COMMON_YEAR
    while (month, day) == (2, 29) and not calendar.isleap(year):
        year -= 1
    return year
