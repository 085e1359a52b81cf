"""Dates, moved so that a recurring event keeps its occurrences and its exceptions."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property
from zoneinfo import ZoneInfo

from dateutil import tz

from scrubgate.parser.formats.cards import rules
from scrubgate.parser.formats.cards.lines import Line, Parameter
from scrubgate.parser.formats.cards.values import field
from scrubgate.parser.formats.cards.vocabulary import ZONE, is_a_zone_rule
from scrubgate.parser.walk import Visitor

MOMENT = re.compile(
    r"(\d{4})(-?)(\d\d)-?(\d\d)(?:(T\d\d:?\d\d(?::?\d\d)?)(?:\.\d+)?(Z|[-+]\d\d(?::?\d\d)?)?|Z)?"
)

_DURATION = re.compile(r"[-+]?P[\dWDTHMS]{2,20}")
_EXCEPTIONS = ("EXDATE", "RECURRENCE-ID")
# Outlook and Apple write years such as 1601 and 4501, and this day, for "none".
_REAL_YEARS = range(1700, 2500)
_NO_ALARM = date(1976, 4, 1)
_CLOCK = "T%H%M%S"


def _first(lines: list[Line], key: str) -> Line:
    return next((line for line in lines if line.key == key), Line(key, ""))


def _moment(text: str) -> datetime | None:
    """As it is on the clock, whatever its zone."""
    if found := MOMENT.fullmatch(text.strip()):
        with suppress(ValueError):
            return datetime.fromisoformat(found[1] + found[3] + found[4] + (found[5] or "").replace(":", ""))
    return None


class Calendar:
    """What an event's dates depend on: the zones, and the series that it may be an exception to."""

    def __init__(self, zones: Iterable[list[Line]], components: Iterable[list[Line]]) -> None:
        self._zones = {_first(zone, "TZID").value.replace("\\", ""): _definition(zone) for zone in zones}
        self._read: dict[str, tzinfo | None] = {}
        recurring = (lines for lines in components if _first(lines, "RRULE").value)
        self._series = {_first(lines, "UID").value: _Recurrence(lines, self) for lines in recurring}

    def series_of(self, lines: list[Line], visitor: Visitor) -> "Series":
        is_an_exception = _first(lines, "RECURRENCE-ID").value and not _first(lines, "RRULE").value
        master = self._series.get(_first(lines, "UID").value) if is_an_exception else None
        return Series(master or _Recurrence(lines, self), visitor)

    def zone(self, name: str) -> tzinfo | None:
        if name not in self._read:
            self._read[name] = None
            with suppress(ValueError, KeyError, OSError, IndexError, TypeError):
                if name in self._zones:
                    self._read[name] = tz.tzical(io.StringIO(self._zones[name])).get()
                elif ZONE.fullmatch(name):
                    self._read[name] = ZoneInfo(name)
        return self._read[name]


def _definition(zone: list[Line]) -> str:
    lines = [
        f"{line.key}:{line.value.strip()}" for line in zone if is_a_zone_rule(line.key, line.value.strip())
    ]
    return "\n".join([*lines[:1], "TZID:zone", *lines[1:]])


class _Recurrence:
    """A copy of what the source says, since the lines themselves are cleaned in place."""

    def __init__(self, lines: list[Line], calendar: Calendar) -> None:
        self.start_key = "DTSTART" if _first(lines, "DTSTART").value else "DUE"
        start = _first(lines, self.start_key)
        self.start, self.zone_name = _moment(start.value), start.parameter("TZID")
        self.rule = rules.parts_of(_first(lines, "RRULE").value)
        self._calendar = calendar

    @property
    def zone(self) -> tzinfo | None:
        return self._calendar.zone(self.zone_name) if self.rule and self.zone_name else None

    def on_its_clock(self, text: str, moment: datetime) -> datetime:
        if self.zone and text.endswith("Z") and moment.year in _REAL_YEARS:
            return moment.replace(tzinfo=UTC).astimezone(self.zone).replace(tzinfo=None)
        return moment


class Series:
    """The dates of one card or event."""

    def __init__(self, recurrence: _Recurrence, visitor: Visitor) -> None:
        self._old = recurrence
        self._visitor = visitor
        self._is_cut = False  # Whether only years stay, as the first answer shows.

    def _moved(self, moment: datetime) -> datetime | None:
        if moment.year not in _REAL_YEARS or moment.date() == _NO_ALARM:
            return moment
        answer = self._visitor.text(moment.date().isoformat(), field("date"))
        if len(answer) == 4:
            self._is_cut = True
            return _moment(f"{answer}-01-01")
        day = _moment(answer)
        return datetime.combine(day, moment.time()) if day else None

    @cached_property
    def _new_start(self) -> datetime | None:
        return self._moved(self._old.start) if self._old.start else None

    def dates(self, line: Line) -> str | None:
        """A list of dates and periods. What is neither goes."""
        old = self._old
        items = re.split("[,;]", line.value.strip())
        is_an_exception = line.key in _EXCEPTIONS
        # An hour of UTC is another hour of the clock in another season.
        if is_an_exception and all(item.endswith("Z") for item in items) and old.zone:
            items = [
                f"{old.on_its_clock(item, at):%Y%m%d{_CLOCK}}" for item in items if (at := _moment(item))
            ]
            line.without("TZID")
            line.parameters.append(Parameter("TZID", f'"{old.zone_name}"'))
        moved = [[self._date(end, is_an_exception) for end in item.split("/")] for item in items]
        new = ",".join("/".join(ends) for ends in moved if all(ends))
        # Either would leave nothing of an event that starts at the same instant.
        ends_it = line.key in ("EXDATE", "DTEND", "DUE") and old.start and line.key != old.start_key
        start = self._new_start if ends_it else None
        return None if self._is_cut and start and start in map(_moment, new.split(",")) else new or None

    def _date(self, text: str, is_an_exception: bool) -> str:
        found, old = MOMENT.fullmatch(text), _moment(text)
        if not found or not old:
            return text if _DURATION.fullmatch(text) else ""
        new = self._moved(old)
        if is_an_exception and self._old.start and rules.follows_months(self._old.rule) and self._new_start:
            same = rules.same_occurrence(self._old.rule, self._old.start, self._new_start, old)
            new = same if same and not self._is_cut else new
        if new is None:
            return ""
        clock, zone = found[5] or "", found[6] or ""
        if self._is_cut:
            clock, zone = re.sub(r"\d", "0", clock), zone and "Z"
        return new.date().isoformat().replace("-", found[2]) + clock + zone

    def rule(self, text: str) -> str | None:
        parts, start, new_start = rules.parts_of(text), self._old.start, self._new_start
        until = _moment(spelled := parts.pop("UNTIL", ""))
        new_until = self._until(spelled, until) if until else ""
        if not parts:
            return None
        new_parts = rules.moved(parts, start, new_start) if start and new_start else parts
        if self._is_cut:
            new_parts = {name: parts[name] for name in ("FREQ", "INTERVAL", "COUNT") if name in parts}
        if new_until and (self._is_cut or not (start and rules.follows_months(parts))):
            new_parts["UNTIL"] = new_until
        elif start and until:
            last = self._old.on_its_clock(spelled, until)
            if count := rules.count_until(parts, start, last, has_clock="T" in spelled):
                new_parts["COUNT"] = str(count)
        return ";".join(f"{name}={value}" for name, value in new_parts.items())

    def _until(self, spelled: str, until: datetime) -> str:
        """Empty if the change of season would take it into another day."""
        if not (moved := self._moved(until)):
            return ""
        if (zone := self._old.zone) and spelled.endswith("Z") and moved != until and not self._is_cut:
            exact = (
                (self._old.on_its_clock(spelled, until) + timedelta((moved - until).days))
                .replace(tzinfo=zone)
                .astimezone(UTC)
            )
            return f"{exact:%Y%m%d{_CLOCK}}Z" if exact.date() == moved.date() else ""
        return f"{moved:%Y%m%d}" + f"{moved:{_CLOCK}}" * ("T" in spelled) + "Z" * spelled.endswith("Z")
