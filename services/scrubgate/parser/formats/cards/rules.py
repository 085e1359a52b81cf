"""Recurrence rules. A move by whole weeks keeps the weekday, but not the place in the month or the year."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from itertools import islice, takewhile

from dateutil.rrule import rrulestr

Parts = dict[str, str]

MAX_OCCURRENCES = 5000

_DAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_DAY = "|".join(_DAYS)
_PART = re.compile(
    r"FREQ=(?:SECOND|MINUTE|HOUR|DAI|WEEK|MONTH|YEAR)LY|UNTIL=\d{8}(?:T\d{6}Z?)?|(?:COUNT|INTERVAL)=0*[1-9]\d{0,4}"
    r"|BY(?:SECOND|MINUTE|HOUR|MONTHDAY|YEARDAY|WEEKNO|MONTH|SETPOS)=[-+]?\d{1,3}(?:,[-+]?\d{1,3})*"
    rf"|BYDAY=(?:[-+]?\d\d?)?(?:{_DAY})(?:,(?:[-+]?\d\d?)?(?:{_DAY}))*|WKST=(?:{_DAY})"
)
_PLACES = ("BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYMONTH")
_IN_EVERY_MONTH = 28


def parts_of(rule: str) -> Parts:
    """Empty if it is no rule."""
    listed = (
        part.partition("=") for part in rule.upper().replace(" ", "").split(";") if _PART.fullmatch(part)
    )
    parts = {name: value for name, _, value in listed}
    return parts if "FREQ" in parts else {}


def follows_months(parts: Parts) -> bool:
    return parts.get("FREQ") in ("MONTHLY", "YEARLY") or any(name in parts for name in _PLACES)


def moved(parts: Parts, old: datetime, new: datetime) -> Parts:
    """The rule that falls on `new` as this one fell on `old`. The old rule would give away the offset."""
    result = dict(parts)
    if not follows_months(parts) or old == new:
        return result
    steps = {
        "BYMONTH": (new.month, old.month, 12),
        "BYYEARDAY": (new.timetuple().tm_yday, old.timetuple().tm_yday, 365),
        "BYWEEKNO": (new.isocalendar().week, old.isocalendar().week, 52),
    }
    for name, (after, before, period) in steps.items():
        if name in parts:
            result[name] = _turned(parts[name], before, after, period)
    days = parts.get("BYDAY", "")
    is_on_the_start_day = not {"BYDAY", "BYYEARDAY", "BYWEEKNO"} & parts.keys()
    if "BYMONTHDAY" in parts or (is_on_the_start_day and new.day > _IN_EVERY_MONTH):
        result["BYMONTHDAY"] = _month_days(parts.get("BYMONTHDAY", ""), old, new)
        if parts["FREQ"] == "YEARLY":
            result.setdefault("BYMONTH", str(new.month))
        if days:  # The first Monday of a week's worth of days.
            del result["BYMONTHDAY"]
    if days and ("BYSETPOS" in parts or "BYMONTHDAY" in parts or re.search(r"\d", days)):
        result.pop("BYSETPOS", None)
        result["BYDAY"] = _weeks(days, old, new)
        if parts["FREQ"] == "YEARLY":
            result.setdefault("BYMONTH", str(new.month))
    return result


def _turned(listed: str, before: int, after: int, period: int) -> str:
    numbers = [number if number > 0 else period + number + 1 for number in map(int, listed.split(","))]
    turned = {after if number == before else (number + after - before - 1) % period + 1 for number in numbers}
    return ",".join(map(str, sorted(turned))) if len(numbers) > 1 else str(after)


def _month_days(listed: str, old: datetime, new: datetime) -> str:
    """A day that some months lack is counted from the end."""
    length = calendar.monthrange(new.year, new.month)[1]
    days = map(int, _turned(listed or str(old.day), old.day, new.day, length).split(","))
    return ",".join(str(day if day <= _IN_EVERY_MONTH else day - length - 1) for day in days)


def _weeks(listed: str, old: datetime, new: datetime) -> str:
    before, after = ((moment.day + 6) // 7 for moment in (old, new))
    own = f"{after if after < 5 else -1}{_DAYS[new.weekday()]}"
    others = [
        f"{(int(week) % 5 + after - before - 1) % 4 + 1}{day}"
        for week, day in re.findall(r"([-+]?\d+)(\w\w)", listed)
        if "," in listed and (day != _DAYS[old.weekday()] or int(week) % 5 != min(before, 4))
    ]
    return ",".join(dict.fromkeys([own, *others]))


def _occurrences(parts: Parts, start: datetime) -> Iterator[datetime]:
    endless = ";".join(f"{name}={value}" for name, value in parts.items() if name not in ("UNTIL", "COUNT"))
    with suppress(ValueError, IndexError):
        yield from islice(rrulestr(endless, dtstart=start), MAX_OCCURRENCES)


def count_until(parts: Parts, start: datetime, last: datetime, *, has_clock: bool) -> int:
    """0 if the series is as good as endless."""
    last = last if has_clock else datetime.combine(last, time.max)
    count = sum(1 for _ in takewhile(lambda each: each <= last, _occurrences(parts, start)))
    return 0 if count == MAX_OCCURRENCES else max(count, 1)


def same_occurrence(parts: Parts, old: datetime, new: datetime, exception: datetime) -> datetime | None:
    """If `exception` was the third occurrence, the third of the moved series."""
    pairs = zip(_occurrences(parts, old), _occurrences(moved(parts, old, new), new), strict=False)
    reached = takewhile(lambda pair: pair[0].date() <= exception.date(), pairs)
    return next((after for before, after in reached if before.date() == exception.date()), None)
