"""Moves a found value by whole weeks."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from deid_engine.date_order import Order
from deid_engine.dates import stamps, zones
from deid_engine.dates.meaning import days_of, ticks_per_second, with_order
from deid_engine.dates.reading import Point, Reading, Text, read, unescaped
from deid_engine.dates.spelling import Edit, field_edits, first_like, month_like
from deid_engine.dates.words import DATA, in_case_of

_WEEK_SECONDS = 7 * 24 * 3600
_FILETIME_TICKS = 10**7
# Everyone knows these stand for "no date", so moving one would publish the offset.
PLACEHOLDERS = frozenset(map(date.fromisoformat, DATA["placeholders"]))
_LAST_EPOCHS = (2**31 - 1, 2**31)


def shift(value: str, weeks: int, order: Order, year: int | None = None) -> str:
    """A value that `find` returned, `weeks` later. `year` is the likely year of a yearless date."""
    if stamp := stamps.split(value):
        to_the_hour, clock, zone = stamp
        shifted = _shifted(to_the_hour + stamps.SOME_CLOCK + zone, weeks, order, year)
        return shifted.replace(stamps.SOME_CLOCK, clock)
    return _shifted(value, weeks, order, year)


@lru_cache(stamps.HOURS_REMEMBERED)
def _shifted(value: str, weeks: int, order: Order, year: int | None) -> str:
    text, reading = read(value)
    if reading.points:
        edits = list(_calendar_edits(text, with_order(text, reading, order), weeks, year))
    else:
        edits = list(_other_edits(text, reading, weeks))
    pieces, position = [], 1
    for (start, end), replacement in sorted(edits, key=lambda edit: edit[0]):
        pieces += [text.raw[position:start], replacement]
        position = end
    return unescaped(value).escaped_alike("".join(pieces) + text.raw[position:-1])


def _other_edits(text: Text, reading: Reading, weeks: int) -> Iterator[Edit]:
    marks = reading.marks
    if "epoch" in marks:
        epoch = text.at(marks["epoch"])
        if int(epoch) // ticks_per_second(epoch) not in _LAST_EPOCHS:
            yield marks["epoch"], str(int(epoch) + weeks * _WEEK_SECONDS * ticks_per_second(epoch))
    elif "serial" in marks:
        yield marks["serial"], str(text.number(marks["serial"]) + 7 * weeks)
    elif "field" in marks:
        # The rest of its date is in other fields, so it cannot be moved.
        yield marks["field"], first_like(text, marks["field"])
    elif "high" in marks:
        ticks = int(text.at(marks["high"]) + text.at(marks["low"]), 16)
        digits = in_case_of(text.raw, f"{ticks + weeks * _WEEK_SECONDS * _FILETIME_TICKS:016x}")
        yield from [(marks["high"], digits[:8]), (marks["low"], digits[8:])]
    elif "lone_day" in marks:
        # With no month it cannot be moved, and beside a moved date it narrows the offset to a few values.
        yield marks["lone_day"], "[DAY]"
    else:
        label = marks["label"]
        yield (reading.start, label[1]), "(" * (label[0] > reading.start) + zones.neutral(text.raw_at(label))


def _calendar_edits(text: Text, reading: Reading, weeks: int, year: int | None) -> Iterator[Edit]:
    old = days_of(text, reading, year)
    if reading.has("year") and reading.has("day") and PLACEHOLDERS.issuperset(old):
        return
    new = [day + timedelta(weeks=weeks) for day in old]
    if "week" in reading.marks:
        yield reading.points[0]["year"], str(new[0].isocalendar().year)
        yield reading.marks["week"], f"{new[0].isocalendar().week:02}"
        return
    if len(new) == 1:
        yield from field_edits(text, reading, reading.points[0], new[0])
    else:
        yield from _list_edits(text, reading, old, new)
    yield from _zone_edits(text, reading, old[-1], new[-1], year is not None or reading.has("year"))


def _list_edits(text: Text, reading: Reading, old: list[date], new: list[date]) -> Iterator[Edit]:
    """Months come and go as a list starts or stops crossing one: "May 3-5", "May 31-June 2"."""
    points, day_leads = reading.points, reading.day_leads
    model = points[-1] if day_leads else points[0]
    for index, point in enumerate(points):
        lender = index + 1 if day_leads else index - 1
        if "day" in point and 0 <= lender < len(points):
            crosses = new[index].replace(day=1) != new[lender].replace(day=1)
            crossed = old[index].replace(day=1) != old[lender].replace(day=1)
            if crosses and "month" not in point:
                yield _month_added(text, reading, model, point, new[index])
            elif crossed and not crosses and "month" in point and text.at(point["month"]).isalpha():
                yield _month_dropped(text, point, day_leads)
                point = {name: span for name, span in point.items() if name != "month"}
        yield from field_edits(text, reading, point, new[index])


def _day_end(point: Point) -> int:
    return point.get("ordinal", point["day"])[1]


def _month_added(text: Text, reading: Reading, model: Point, point: Point, new: date) -> Edit:
    month = month_like(text, reading, model, new)
    if not reading.day_leads:
        start = point["day"][0]
        return (start, start), month + text.raw[model["month"][1] : model["day"][0]]
    end = _day_end(point)
    glue = text.raw[_day_end(model) : model["month"][0]]
    if text.view[end] != ord("."):
        return (end, end), glue + month
    return (end, end + 1), glue + month + "." * month.isdigit()


def _month_dropped(text: Text, point: Point, day_leads: bool) -> Edit:
    if not day_leads:
        return (point["month"][0], point["day"][0]), ""
    end = _day_end(point)
    return (end + (text.view[end] == ord(".")), point["month"][1]), ""


def _zone_edits(text: Text, reading: Reading, old: date, new: date, year_known: bool) -> Iterator[Edit]:
    spans = [reading.marks.get("offset"), reading.marks.get("label")]
    offset, label = (text.raw_at(span) if span else "" for span in spans)
    if not offset and not label:
        return
    if offset or year_known:
        clock = _wall_clock(text, reading)
        offset, label = zones.moved(offset, label, datetime.combine(old, clock), datetime.combine(new, clock))
    else:
        label = zones.neutral(label)
    if echo := reading.marks.get("echo"):
        yield echo, zones.respell_offset(text.raw_at(echo), zones.offset_minutes(offset))
    yield from ((span, written) for span, written in zip(spans, (offset, label), strict=True) if span)


def _wall_clock(text: Text, reading: Reading) -> time:
    """To the hour, which is when zones change."""
    if "hour" not in reading.marks:
        return time(12)
    hour = text.number(reading.marks["hour"])
    half = text.at(reading.marks.get("meridiem", (0, 0)))[:1]
    if half in (b"a", b"p"):
        hour = hour % 12 + 12 * (half == b"p")
    return time(min(hour, 23))
