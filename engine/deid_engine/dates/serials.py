"""Dates as a spreadsheet counts them, in days from 1900. An amount or a counter may look the same."""

import re
from collections.abc import Container, Sequence

from deid_engine.dates.candidate import Candidate
from deid_engine.dates.labels import label_of
from deid_engine.hits import Hit
from deid_engine.kinds import Kind

_DAYS, _BIRTHDAYS = range(25_570, 60_000), range(10_000, 50_000)  # 1970 to 2064; 1927 to 2036.
_SERIAL = re.compile(r"\s*(?P<value>(?P<days>\d{5})(?:[.,](?P<fraction>\d{1,12}))?)\s*", re.ASCII)
_NUMBER = re.compile(r"\s*-?\d[\d.,]*\s*")
_NO_DAY = ("0", "0.0", "-1", "2958465")  # The last is 31 December 9999.
_KEY = re.compile(r"([A-Za-z](?:\w| (?=[A-Za-z]))*)\W*\Z")
_LONGEST_KEY = 40
_DAY_SECONDS, _DIGITS_OF_A_CLOCK = 86_400, 8
_SHARE_OF_DATES = 0.8


def is_serial(found: Candidate) -> bool:
    days = _BIRTHDAYS if found.label.birth else _DAYS
    is_labelled = found.label.whole_date or found.label.moment
    return is_labelled and found.text.number(found.reading.marks["serial"]) in days


def is_keyed_serial(found: Candidate) -> bool:
    """In running text, `started on: 45361` is a port."""
    start = found.reading.start
    key = _KEY.search(found.text.raw, max(0, start - _LONGEST_KEY), start)
    if not key or found.text.number(found.reading.marks["serial"]) not in _DAYS:
        return False
    label = label_of(key[1])
    return label.whole_date or (label.moment and not (" " in key[1] and found.value.isdigit()))


def has_days(label: str, samples: Sequence[str], dated: Container[str]) -> bool:
    """Whether a column's serials are dates. `dated` are the dates that `find` gave for its samples."""
    meaning = label_of(label)
    samples = [each for each in samples if each not in _NO_DAY]
    serials = [found for found in map(_serial, samples) if found]
    spelled_dates = sum(each in dated and not _serial(each) for each in samples)
    if not samples or spelled_dates + len(serials) < _SHARE_OF_DATES * len(samples):
        return False
    if spelled_dates:
        return meaning.may_be_a_time or not meaning.other_number
    # To move a part of a counter would show the offset too.
    if len(serials) < sum(_NUMBER.fullmatch(each) is not None for each in samples):
        return False
    fractions = [each["fraction"] or "" for each in serials]
    if not meaning.may_be_a_time:
        return not meaning.other_number and _are_clocks(fractions)
    if not any(fractions):  # Whole numbers under `Time` are seconds, and round ones under `Paid` are sums.
        return not meaning.clock and any(int(each["days"]) % 10 for each in serials)
    return meaning.time or max(map(len, fractions)) > len("00")


def in_column_of_days(cell: str) -> Hit | None:
    found = _serial(cell)
    return found and Hit(*found.span("value"), Kind.DATE, found["value"], rule="date.serial")


def _serial(cell: str) -> re.Match[str] | None:
    found = _SERIAL.fullmatch(cell)
    return found if found and int(found["days"]) in _DAYS else None


def _are_clocks(fractions: Sequence[str]) -> bool:
    """Long fractions that all come to whole seconds are no chance."""
    seconds = [float(f"0.{each}") * _DAY_SECONDS for each in fractions if len(each) >= _DIGITS_OF_A_CLOCK]
    return 2 * len(seconds) > len(fractions) and all(abs(each - round(each)) < 0.001 for each in seconds)
