"""A column's type is the narrowest that every one of its values fits without losing anything."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from deid_engine.card.facts import Portion
from deid_engine.card.samples import Distinct, digest_of
from deid_engine.card.section import at_least, share
from deid_engine.date_order import Order
from scrubgate.parser.normalizing.values import Binary, Float, Nested, Number, Untyped, Value, quoted
from scrubgate.spelled_dates import in_iso

_SAFE_DIGITS = 15  # A reader that uses floating point would round more, so a longer text is an id.
_MOST_DIGITS = 38
_DISTINCT_SAMPLE = 256
# The engine's own pattern would bring its rules' libraries into this service.
_STAND_IN = re.compile(r"[A-Z]_[0-9a-f]{10}|[0-9a-f]{10}\.invalid")
_WHOLE = r"-?(?:0|[1-9][0-9]*+)"
_INTEGER = re.compile(r"0|-?[1-9][0-9]*+")
_WITH_A_POINT = re.compile(rf"{_WHOLE}\.[0-9]++")
_WITH_AN_EXPONENT = re.compile(rf"{_WHOLE}(?:\.[0-9]++)?[eE][-+]?[0-9]++")
_GROUPED_BY_COMMAS = re.compile(r"-?[1-9][0-9]{0,2}(?:,[0-9]{3}|(?!))++\.[0-9]++")
_WITH_A_COMMA = re.compile(rf"(?:-?[1-9][0-9]{{0,2}}(?:[. \xa0\u202f][0-9]{{3}}|(?!))++|{_WHOLE}),[0-9]++")
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SCIENTIFIC = re.compile(r"-?[0-9]\.[0-9]++[eE][-+][0-9]{1,2}")  # `12E3` is as likely a code.
# How exports and spreadsheets write that there is no value.
_NO_VALUE = {
    *("NULL", "null", "\\N", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "None", "-"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"),
}
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*+)?)?(?P<utc>Z|\+00(?::?00)?)?)?", re.ASCII
)


class Type(NamedTuple):
    name: str
    as_json: Callable[[Any], str] = quoted
    as_native: Callable[[Any], object] = str


def _text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _without_commas(number: str) -> str:
    return number.replace(",", "")


def _with_a_point(number: str) -> str:
    return "".join(number.split()).replace(".", "").replace(",", ".")


def _times(name: str, parsed: Callable[[str], object], order: Order) -> Type:
    def iso(text: str) -> str:
        return text if _ISO.fullmatch(text) else in_iso(text)[order]

    return Type(name, lambda text: quoted(iso(text)), lambda text: parsed(iso(text)))


_STRING = Type("string", lambda value: quoted(_text(value)), _text)
_INTEGERS = {"integer", "long integer"}
# Each with the shapes of which a column must have one, and the others that it may have.
_TYPES: tuple[tuple[Type, set[str], set[str]], ...] = (
    (
        Type("boolean", lambda value: _text(value).lower(), lambda value: _text(value).lower() == "true"),
        {"boolean"},
        set(),
    ),
    (Type("integer", str, int), _INTEGERS, set()),
    (
        Type("decimal", _without_commas, lambda number: Decimal(_without_commas(number))),
        {"point"},
        {*_INTEGERS, "doubtful point"},
    ),
    (
        Type("decimal", _with_a_point, lambda number: Decimal(_with_a_point(number))),
        {"comma"},
        {"integer", "doubtful comma"},
    ),
    (Type("float", str, float), {"float"}, {"integer", "point"}),
    *(
        (_times(name, parsed, order), needed, allowed)
        for name, parsed in (("date", date.fromisoformat), ("timestamp", datetime.fromisoformat))
        for order in Order
        for needed, allowed in (({name}, set()), ({f"{order} {name}"}, {name, f"doubtful {name}"}))
    ),
    (Type("timestamp_utc", as_native=datetime.fromisoformat), {"timestamp_utc"}, set()),
    (Type("json", str), {"nested"}, set()),
)


class Column:
    def __init__(self, *, may_group_by_dots: bool) -> None:
        self._may_group_by_dots = may_group_by_dots
        self._shapes: set[str] = set()
        self._whole_digits = self.scale = 0
        self._filled = self._with_stand_ins = self._without_a_value = 0
        self._has_binary = False
        self._distinct = Distinct(_DISTINCT_SAMPLE)

    def note(self, values: Sequence[Value]) -> None:
        filled = [value for value in values if value is not None and not isinstance(value, Binary)]
        self._has_binary |= Binary in map(type, values)
        self._filled += len(filled)
        texts = list(map(_text, filled))
        self._with_stand_ins += sum(map(bool, map(_STAND_IN.search, texts)))
        self._distinct.add(digest_of(text.encode(errors="replace")) for text in set(texts))
        for value in filled:
            if "text" in self._shapes:
                break
            if value in _NO_VALUE:
                self._without_a_value += 1
            else:
                self._shapes.add(self._shape(value))

    def nulled(self, values: list[Value]) -> list[Value]:
        """Among text, `NA` may be Namibia."""
        return [None if value in _NO_VALUE else value for value in values] if self._nulled else values

    @property
    def _nulled(self) -> int:
        return self._without_a_value if self.type is not _STRING else 0

    @property
    def type(self) -> Type:
        for candidate, needed, allowed in _TYPES:
            if self._shapes & needed and self._shapes <= needed | allowed:
                is_too_long = candidate.name == "decimal" and self._whole_digits + self.scale > _MOST_DIGITS
                return _STRING if is_too_long else candidate
        return _STRING

    def statistics(self, rows: int) -> dict[str, object]:
        return {
            "type": self.type.name,
            "nullRate": share(Portion(rows - self._filled + self._nulled, rows)),
            "standInRate": share(Portion(self._with_stand_ins, rows)),
            "distinct": at_least(min(self._distinct.count(), self._filled)),
            **({"binaryLeftOut": True} if self._has_binary else {}),
        }

    def _shape(self, value: str | bool) -> str:
        if isinstance(value, bool):
            return "boolean"
        if isinstance(value, Nested):
            return "nested"
        if isinstance(value, Number):
            return self._of_a_number(value)
        if iso := _ISO.fullmatch(value):
            return _of_a_time(iso)
        shape = self._of_untyped(value) if isinstance(value, Untyped) else "text"
        return _of_a_spelled_time(value) if shape == "text" else shape

    def _of_a_number(self, number: Number) -> str:
        if isinstance(number, Float) or _WITH_AN_EXPONENT.fullmatch(number):
            return "float" if math.isfinite(float(number)) else "text"
        if _INTEGER.fullmatch(number):
            digits = self._count_digits(number)
            fits = digits < 20 and -(1 << 63) <= int(number) < 1 << 63
            return "integer" if digits <= _SAFE_DIGITS else "long integer" if fits else "text"
        self._count_digits(number)
        return "point" if _WITH_A_POINT.fullmatch(number) else "text"

    def _of_untyped(self, text: str) -> str:
        is_doubtful = _MAY_BE_THOUSANDS.fullmatch(text)
        if _INTEGER.fullmatch(text):
            return "integer" if self._count_digits(text) <= _SAFE_DIGITS else "text"
        if _WITH_A_POINT.fullmatch(text) or _GROUPED_BY_COMMAS.fullmatch(text):
            self._count_digits(_without_commas(text))
            return "doubtful point" if is_doubtful and self._may_group_by_dots else "point"
        if _WITH_A_COMMA.fullmatch(text):
            self._count_digits(_with_a_point(text))
            # Outside a file with semicolons, `1,2` is as likely a list.
            is_plain = self._may_group_by_dots or "." in text or text[-3] == ","
            return "comma" if is_plain and not is_doubtful else "doubtful comma"
        if _SCIENTIFIC.fullmatch(text):
            return "float"
        return "boolean" if text.lower() in ("true", "false") else "text"

    def _count_digits(self, number: str) -> int:
        whole, _, fraction = number.removeprefix("-").partition(".")
        self._whole_digits, self.scale = max(self._whole_digits, len(whole)), max(self.scale, len(fraction))
        return len(whole)


def _of_a_spelled_time(text: str) -> str:
    """`03/04/2024` is doubtful, until another value of its column shows the order."""
    if not (meanings := in_iso(text)):
        return "text"
    (order, iso), *others = meanings.items()
    name = "timestamp" if "T" in iso else "date"
    return f"{order} {name}" if not others else name if others[0][1] == iso else f"doubtful {name}"


def _of_a_time(iso: re.Match[str]) -> str:
    """A time with another offset stays text: Parquet would keep the moment and lose the local time."""
    try:
        datetime.fromisoformat(iso[0])
    except ValueError:
        return "text"
    return "timestamp_utc" if iso["utc"] else "timestamp" if iso["time"] else "date"
