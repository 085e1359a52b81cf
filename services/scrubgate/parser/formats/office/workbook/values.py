"""A cell's value: the text that is handed over for it, and what the answer becomes."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from scrubgate.parser.clocks import DAY_SECONDS, seconds_into_day
from scrubgate.parser.formats.office.workbook.number_formats import NumberFormat, Shows
from scrubgate.parser.walk import Edit, Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Hint

# Plain numbers, because a member of an Enum is slow to reach and these are asked of every cell.
EMPTY, TEXT, NUMBER, DATE, MASKED, ISO_DATE, BOOLEAN, ERROR = range(8)

# Builds a named tuple in half the time of its class.
new_tuple = tuple.__new__

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_AS_SHOWN = re.compile(r"[0-9]+|[1-9][0-9]{0,8}\.[0-9]{0,5}[1-9]").fullmatch
_ISO_DAY = re.compile(r"(\d{4})(?:-(\d\d)-(\d\d))?")
_LAST_WORD = re.compile(r"\[?[\w@.]*\Z")
_ANSWERS_REMEMBERED = 1 << 15
# A number in the calendar's first year is a time, a duration or a month's number.
_SERIALS = range(367, 2_957_000)


class Run(NamedTuple):
    properties: str  # As XML.
    text: str


class Value(NamedTuple):
    kind: int
    text: str = ""  # What is handed over. It has no spaces around it.
    stored: str = ""  # What the file holds.
    runs: Sequence[Run] = ()

    def __repr__(self) -> str:
        return f"Value(kind={self.kind})"


NOTHING = Value(EMPTY)
TRUE, FALSE = Value(BOOLEAN, "true", "1"), Value(BOOLEAN, "false", "0")


class Hints(NamedTuple):
    text: Hint
    number: Hint


@lru_cache(4096)
def hints_under(label: str, path: str) -> Hints:
    return Hints(Hint(ROLE_FIELD, label, path), Hint(ROLE_NUMBER, label, path))


UNLABELLED = hints_under("", "")


def unescaped(text: str) -> str:
    """Spreadsheets spell a character that XML forbids as `_x000D_`, and may spell any other so."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def shortened(text: str, most: int) -> str:
    """Not inside a stand-in, whose digits could then pass for a number."""
    if len(text) <= most:
        return text
    start = max(0, most - 64)
    return text[:start] + _LAST_WORD.sub("", text[start:most], count=1)


def text_value(text: str, runs: Sequence[Run] = ()) -> Value:
    return new_tuple(Value, (TEXT, text.strip(), text, runs))


def number_value(stored: str) -> Value:
    """Read as a spreadsheet shows it: `5.3122841E8` is `531228410`."""
    if _AS_SHOWN(stored):
        return new_tuple(Value, (NUMBER, stored, stored, ()))
    stored = stored.strip()
    if not _NUMBER.fullmatch(stored):
        return text_value(stored) if stored else NOTHING
    number = float(stored)
    return Value(
        NUMBER, f"{number:.0f}" if number.is_integer() and abs(number) < 1e21 else f"{number:.15g}", stored
    )


def iso_value(stored: str) -> Value:
    if re.fullmatch(r"\d{4}-\d\d-\d\d(?:T[\d:.]{5,18}Z?)?", stored):
        return Value(ISO_DATE, stored[:10], stored)
    return (
        Value(ISO_DATE, "", stored) if re.fullmatch(r"P?T?[\d:.HMS]{1,18}Z?", stored) else text_value(stored)
    )


def clock_of(day: Value) -> int:
    """In seconds."""
    if day.kind == ISO_DATE:
        return seconds_into_day(day.stored)
    return min(round(float(day.stored) % 1 * DAY_SECONDS), DAY_SECONDS - 1)


class Values:
    """Cleans values, and remembers what the cells became so that a copy of one can follow it."""

    def __init__(self, visitor: Visitor, *, from_1904: bool = False) -> None:
        self._visitor = visitor
        self._day_zero = date(1904, 1, 1) if from_1904 else date(1899, 12, 30)
        self._days: dict[int, str] = {}
        self._typed: dict[tuple[int, str, str], Value] = {}
        self._became: dict[str, str] = {}

    def formatted(self, stored: str, number_format: NumberFormat) -> Value:
        value = number_value(stored)
        if value.kind != NUMBER or number_format.shows is Shows.NUMBER:
            return value
        if number_format.shows is Shows.DATE:
            return self.as_date(value)
        return Value(MASKED, number_format.masked(value.text), value.text) if value.text.isdigit() else value

    def as_date(self, value: Value) -> Value:
        if value.kind != NUMBER or not _SERIALS.start <= (number := float(value.stored)) < _SERIALS.stop:
            return value
        if (day := self._days.get(serial := int(number))) is None:
            day = self._days[serial] = (self._day_zero + timedelta(serial)).isoformat()
        return Value(DATE, day, value.stored)

    def cleaned(self, value: Value, hints: Hints) -> Value:
        """The same object if nothing changed."""
        edits = value.text and self._visitor.edits(value.text, hints[value.kind in (NUMBER, BOOLEAN)])
        return self.edited(value, edits) if edits else value

    def remember(self, old: Value, new: Value) -> None:
        if old.kind != BOOLEAN:  # One that is emptied says nothing about the next.
            self._became.setdefault(old.text.casefold(), new.text)
        if old.kind == MASKED:
            self._became.setdefault(old.stored, new.text)

    def like_its_cell(self, value: Value) -> Value | None:
        """What a cell with this value became, if one was changed."""
        text = self._became.get(value.text.casefold())
        return None if text is None else self.edited(value, [Edit(0, len(value.text), text)])

    def copy(self, value: Value, hints: Hints) -> Value:
        """For a cache or a criterion, which has to go on matching its cells."""
        alone = self.cleaned(value, hints)
        return self.like_its_cell(value) or alone

    def edited(self, value: Value, edits: list[Edit]) -> Value:
        start, end, text = edits[0]
        if start or end < len(value.text):
            text = edited(value.text, edits)
        if text == value.text:
            return value
        if value.kind == TEXT:
            is_plain = text and not value.runs and len(value.text) == len(value.stored)
            return text_value(text) if is_plain else _edited_text(value, edits)
        if (key := (value.kind, value.stored, text)) not in self._typed:
            if len(self._typed) > _ANSWERS_REMEMBERED:
                self._typed.clear()
            self._typed[key] = self._retyped(value, text)
        return self._typed[key]

    def _retyped(self, value: Value, text: str) -> Value:
        if not text or (value.kind in (NUMBER, BOOLEAN) and text == "null"):
            return NOTHING
        if value.kind == BOOLEAN:
            return value
        if value.kind == NUMBER and _NUMBER.fullmatch(text):
            return Value(NUMBER, text, text)
        if value.kind in (DATE, ISO_DATE) and (found := _ISO_DAY.fullmatch(text)):
            return self._on_day(value, found)
        return text_value(text)

    def _on_day(self, value: Value, found: re.Match[str]) -> Value:
        """A year alone becomes its first midnight. A whole date keeps its time."""
        day = date(int(found[1]), int(found[2] or 1), int(found[3] or 1))
        if value.kind == ISO_DATE:
            time = value.stored[10:] if found[2] else "T00:00:00" * ("T" in value.stored)
            return Value(ISO_DATE, found[0], day.isoformat() + time)
        if (serial := (day - self._day_zero).days) < 0:
            return text_value(found[0])
        fraction = float(value.stored) % 1 if found[2] else 0
        return Value(DATE, found[0], f"{serial + fraction:.15g}")


def _edited_text(value: Value, edits: list[Edit]) -> Value:
    if indent := len(value.stored) - len(value.stored.lstrip()):
        edits = [Edit(start + indent, end + indent, new) for start, end, new in edits]
    text = edited(value.stored, edits)
    return text_value(text, _edited_runs(value.runs, edits) if value.runs else ()) if text else NOTHING


def _edited_runs(runs: Sequence[Run], edits: list[Edit]) -> list[Run]:
    """A replacement goes where its value began."""
    result, low = [], 0
    for properties, text in runs:
        high = low + len(text)
        share = [
            Edit(max(start, low) - low, min(end, high) - low, new if start >= low else "")
            for start, end, new in edits
            if start < high and (end > low or start >= low)
        ]
        if new_text := edited(text, share):
            result.append(Run(properties, new_text))
        low = high
    return result
