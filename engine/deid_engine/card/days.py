"""The days that dates stand for, and how far apart the first and the last are."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from deid_engine import data
from deid_engine.date_order import Order
from deid_engine.dates.meaning import SERIAL_ZERO, days_of, ticks_per_second, with_order
from deid_engine.dates.reading import read
from deid_engine.small_cells import SMALLEST_SHOWN

_SPAN = data.load("card")["time_span"]
_YEARS = range(*_SPAN["years"])
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_CLOCK = re.compile(r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?![:\d])")
_EPOCH = date(1970, 1, 1)


def day_of(value: str, order: Order) -> date | None:
    """Of a found date. None if it names no year, or one such as 9999 that only means `never`."""
    try:
        if iso := _ISO_DAY.match(value):
            day: date | None = date.fromisoformat(iso[0])
        elif len(value) >= 9 and len(value) != 14 and value.isdecimal():  # 14 digits spell a time out.
            day = _of_an_epoch(value.encode())
        else:
            day = _read_in_full(_CLOCK.sub("10:58:59", value), order)
    except (ValueError, OverflowError):
        return None
    return day if day and day.year in _YEARS else None


@lru_cache(1 << 14)
def _read_in_full(value: str, order: Order) -> date | None:
    text, reading = read(value)
    if "serial" in reading.marks:
        return SERIAL_ZERO + timedelta(text.number(reading.marks["serial"]))
    if "epoch" in reading.marks:
        return _of_an_epoch(text.at(reading.marks["epoch"]))
    return days_of(text, with_order(text, reading, order), None)[0] if reading.has("year") else None


def _of_an_epoch(epoch: bytes) -> date:
    return _EPOCH + timedelta(seconds=int(epoch) // ticks_per_second(epoch))


def span_of(days: Counter[date]) -> int | None:
    """Without the few at each end, where one mistyped year would decide it."""
    if days.total() < SMALLEST_SHOWN:
        return None
    trimmed, ordered = int(days.total() * _SPAN["trimmed_share"]), sorted(days.items())
    return (_past(trimmed, reversed(ordered)) - _past(trimmed, ordered)).days


def _past(skipped: int, counts: Iterable[tuple[date, int]]) -> date:
    return next(day for day, count in counts if (skipped := skipped - count) < 0)
