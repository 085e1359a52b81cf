"""Locates the fields of every stretch of text that could be a date, without judging its context."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any

from deid_engine.dates import forms
from deid_engine.dates.escapes import Unescaped
from deid_engine.dates.forms import Form, Shape
from deid_engine.dates.words import NUMBER_OF, SHORT_WEEKDAYS, compiled, fold, folded_set, listed

Span = tuple[int, int]
Point = dict[str, Span]  # The fields written for one date. A range or list has several.

_POINT_FIELDS = {"year", "month", "day", "ordinal", "first", "second"}
_UNDECORATED = (Shape.EPOCH, Shape.LONE_DAY, Shape.LONE_ZONE, Shape.NUMERIC_MONTH)
_SHORT_WEEKDAYS = folded_set(SHORT_WEEKDAYS)
_LABELS_THAT_ARE_WORDS = (b"est", b"et", b"ist", b"met", b"west", b"wet", b"ut", b"pt", b"ct", b"mt")
# What follows a number that is a time or an amount, and so no day.
NOT_A_DAY = compiled(rf"[:.,/]\d|%| ?(?:[ap]\.?m|o'clock|uhr)\b| (?:{listed('units')})\b")


class Text:
    """A text and its folded view, padded so that every date has a character on each side."""

    def __init__(self, text: str) -> None:
        self.raw = f"\n{text}\n"
        self.view = fold(self.raw)

    def raw_at(self, span: Span) -> str:
        return self.raw[span[0] : span[1]]

    def at(self, span: Span) -> bytes:
        return self.view[span[0] : span[1]]

    def is_filled_by(self, reading: "Reading") -> bool:
        return reading.end - reading.start == len(self.raw) - 2

    def number(self, span: Span) -> int:
        """The value of a field, be it digits or a word."""
        word = self.at(span)
        return int(word) if word.isdigit() else NUMBER_OF[word]


@dataclass(slots=True)
class Reading:
    form: Form
    start: int
    end: int
    points: list[Point]
    marks: dict[str, Span] = field(default_factory=dict)  # Weekday, time, zone and other single fields.

    def has(self, name: str) -> bool:
        return any(name in point for point in self.points)

    @property
    def day_leads(self) -> bool:
        """Whether the ends of a range borrow their month from the right, as in "3-5 May"."""
        point = next(point for point in self.points if "month" in point)
        return "day" in point and point["day"] < point["month"]


def readings(text: Text, sought_in: bytes = b"") -> Iterator[Reading]:
    """Every candidate, form by form. They overlap. `sought_in` is the view with parts of it hidden."""
    view = sought_in or text.view
    for form in forms.forms_in(view):
        position = 0
        while match := form.pattern.search(view, position):
            reading = (
                _from_list(text, form, match) if form.shape is Shape.WRITTEN_LIST else _from(form, match)
            )
            position = match.start(1)
            if reading and all(_is_possible(text, point) for point in reading.points):
                if form.shape is Shape.WRITTEN_LIST:
                    position = reading.end - 1
                if form.shape not in _UNDECORATED and reading.points:
                    _attach_weekday(text, reading)
                    _attach_clock(text, reading)
                yield reading


@lru_cache(2)  # A value is read, and then written back.
def unescaped(value: str) -> Unescaped:
    """A found value no longer shows whether it stood in a query. It did if that explains more of it."""
    plain = Unescaped(value)
    if "+" not in value or any(map((text := Text(plain.text)).is_filled_by, readings(text))):
        return plain
    return max(plain, Unescaped(value, is_query=True), key=lambda each: _longest_extent(Text(each.text)))


def read(value: str) -> tuple[Text, Reading]:
    """Reads a found value again. It was cut to a reading's extent, so that reading is the longest."""
    text = Text(unescaped(value).text)
    longest = None
    for reading in readings(text):
        if text.is_filled_by(reading):
            return text, reading
        if longest is None or reading.end - reading.start > longest.end - longest.start:
            longest = reading
    if longest is None:
        raise ValueError("not a date")
    return text, longest


def _longest_extent(text: Text) -> int:
    return max((reading.end - reading.start for reading in readings(text)), default=0)


def _from(form: Form, match: Any) -> Reading:
    points: dict[str, Point] = {"start": {}, "": {}, "end": {}}
    marks = {}
    for group, index in form.groups:
        span = match.span(index)
        if span[0] < 0:
            continue
        name, _, end = group.partition("_")
        if name in _POINT_FIELDS:
            points[end][name] = span
        else:
            marks[group] = span
    return Reading(form, match.start(1), match.end(1), [point for point in points.values() if point], marks)


def _is_possible(text: Text, point: Point) -> bool:
    return "first" not in point or min(text.number(point["first"]), text.number(point["second"])) <= 12


def _from_list(text: Text, form: Form, match: Any) -> Reading | None:
    points = _list_points(text, form, match.span(1))
    # Fields run together, as in "3rdMay", are not told apart.
    lender = points[0] if form.name == "month_days" else points[-1]
    needed = "month" if form.name == "months_year" else "day"
    if "month" not in lender or not all(needed in point for point in points):
        return None
    if form.name == "month_days":
        # The pattern is greedy: "May 3-5 and 10 people" ends at the 5.
        while len(points) > 1 and not (_ascends(text, points, False) and _ends_well(text, points[-1])):
            points.pop()
    elif not _ascends(text, points, True):
        return None
    if len(points) < 2 or (len(points) == 2 and _is_comma_alone(text, *points)):
        return None
    return Reading(form, match.start(1), max(points[-1].values())[1], points)


def _list_points(text: Text, form: Form, extent: Span) -> list[Point]:
    order = ("day", "ordinal", "month", "year")
    if form.name == "month_days":
        order = ("month", "day", "ordinal", "year")
    points: list[Point] = []
    previous = len(order)
    for token in forms.LIST_FIELD.finditer(text.view, *extent):
        for rank, name in enumerate(order):
            if (span := _span(token, name) or _span(token, f"short_{name}")) is None:
                continue
            if rank <= previous:
                points.append({})
            points[-1][name] = span
            previous = rank
    return points


def _is_comma_alone(text: Text, first: Point, second: Point) -> bool:
    """Two numbers and a comma are no list yet: "room 3, 5 May"."""
    return text.view[max(first.values())[1] : min(second.values())[0]].strip(b". \r\n>") == b","


def _ends_well(text: Text, last: Point) -> bool:
    return len(last) > 1 or not NOT_A_DAY.match(text.view, last["day"][1])


def _ascends(text: Text, points: list[Point], day_leads: bool) -> bool:
    """Days that share a month must rise. Shifting keeps that true, so a list keeps its extent."""
    return all(
        "month" in (this if day_leads else following)
        or text.number(this["day"]) < text.number(following["day"])
        for this, following in pairwise(points)
    )


def _span(match: Any, name: str) -> Span | None:
    index = match.re.groupindex.get(name.encode())
    span: Span = match.span(index) if index else (-1, -1)
    return span if span[0] >= 0 else None


def _attach_weekday(text: Text, reading: Reading) -> None:
    names_a_day = reading.has("day") or reading.has("first")
    if not names_a_day or text.view[reading.start - 1] not in b" ,>\t\n\r":
        return
    match = forms.WEEKDAY.search(text.view[max(0, reading.start - 48) : reading.start])
    if not match:
        return
    start, end = (max(0, reading.start - 48) + offset for offset in match.span(1))
    # "so 5 May" and "do 3 Jun" are English words; "Do, 3 Jun" is a weekday.
    if end - start == 2 and text.view[end] not in b".,":
        return
    # In a list of dates, "Mar" ends the one before.
    if text.at((start, end)) == b"mar" and not reading.has("year"):
        return
    reading.marks["weekday"] = (start, end)
    reading.start = start


def has_short_weekday(text: Text, reading: Reading) -> bool:
    return "weekday" in reading.marks and text.at(reading.marks["weekday"]) in _SHORT_WEEKDAYS


def _attach_clock(text: Text, reading: Reading) -> None:
    if "hour" not in reading.marks and not _attach_time(text, reading):
        if reading.has("year"):
            _attach_label(text, reading)
        return
    _attach_offset(text, reading)
    if "offset" in reading.marks and (match := forms.ECHOED_OFFSET.match(text.view, reading.end)):
        reading.marks["echo"] = match.span(1)
        reading.end = match.end()
    if match := forms.TIME_RANGE_END.match(text.view, reading.end):
        reading.end = match.end(1)
    _attach_label(text, reading)
    if "offset" not in reading.marks and "label" in reading.marks:
        _attach_offset(text, reading)
    is_ctime = reading.form.name == "month_day" and "minute" in reading.marks
    if is_ctime and (match := forms.LATE_YEAR.match(text.view, reading.end)):
        reading.points[0]["year"] = match.span(1)
        reading.end = match.end(1)
        if not {"offset", "label"} & reading.marks.keys():
            _attach_offset(text, reading)
            _attach_label(text, reading)


def _attach_time(text: Text, reading: Reading) -> bool:
    match = forms.TIME.match(text.view, reading.end)
    if not match:
        return False
    spans = {name: _span(match, name) for name in ("hour", "minute", "seconds", "meridiem")}
    marks = {name: span for name, span in spans.items() if span}
    # "16.39" and "16-39-00" are times only after a "T" or with "Uhr": otherwise they may be amounts.
    is_loose_time = _span(match, "loose") and match.group(1) in (b"t", b"~")
    if len(marks) == 1 and not is_loose_time:
        return False
    reading.marks |= marks
    reading.marks["lead"] = match.span(1)
    reading.end = match.end() - 1
    return True


def _attach_offset(text: Text, reading: Reading) -> None:
    match = forms.GMT_OFFSET.match(text.view, reading.end) or forms.OFFSET.match(text.view, reading.end)
    if not match:
        return
    offset = _span(match, "offset")
    if offset is None:
        reading.end = match.end()
        return
    marks = reading.marks
    is_machine_time = "seconds" in marks or "lead" not in marks or text.at(marks["lead"]) == b"t"
    is_spaced_off = offset[0] > reading.end and offset[1] - offset[0] != 3
    # Otherwise "10:00-11:00" is a meeting.
    if is_machine_time or is_spaced_off or text.view[offset[0]] == ord("+") or match.re is forms.GMT_OFFSET:
        marks["offset"] = offset
        reading.end = offset[1]


def _attach_label(text: Text, reading: Reading) -> None:
    match = forms.LABEL.match(text.view, reading.end)
    label = match and _span(match, "label")
    if not label or not is_label(text, label, "meridiem" in reading.marks):
        return
    if "hour" not in reading.marks and (b"\n" in match.group() or not text.raw_at(label).isupper()):
        return
    if _span(match, "open") and not _span(match, "close"):
        return
    reading.marks["label"] = label
    reading.end = match.end() if _span(match, "open") else label[1]


def is_label(text: Text, label: Span, after_meridiem: bool) -> bool:
    word = text.at(label)
    if word not in _LABELS_THAT_ARE_WORDS or text.raw_at(label).isupper():
        return True
    return word == b"est" and after_meridiem
