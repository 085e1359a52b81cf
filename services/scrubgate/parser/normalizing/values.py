"""A cell as its file has it. Numbers stay as they were spelled, so that nothing is rounded on the way."""

import json
import math
from collections.abc import Iterable, Iterator
from datetime import date, time
from decimal import Decimal
from typing import NamedTuple


class Untyped(str):
    """From a format that has only text. A plain `str` was declared to be text."""


class Number(str):
    """Declared to be a number, and spelled as in JSON."""


class Float(Number):
    """It was stored in binary."""


class Nested(str):
    """An object or a list, as JSON."""


class Binary(str):
    """Stands for bytes, which are left out."""


Value = str | bool | None


class Table(NamedTuple):
    name: str = ""
    number: int = 0  # Of several under one another.
    may_group_by_dots: bool = False  # Whether `1.234` could be over a thousand.


Rows = Iterator[tuple[Table, dict[str, Value]]]

quoted = json.JSONEncoder(ensure_ascii=False).encode


def value_of(native: object) -> Value:
    match native:
        case None | bool() | str():
            return native
        case int():
            return Number(native)
        case float():
            return None if math.isnan(native) else Float(native) if math.isfinite(native) else str(native)
        case Decimal():
            return Number(f"{native:f}")
        case bytes():
            return _text_in(native)
        case dict() | list() | tuple():
            return Nested(_as_json(native))
    return native.isoformat() if isinstance(native, date | time) else str(native)


def _text_in(data: bytes) -> str:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return Binary()
    return text if "".join(text.split()).isprintable() else Binary()


def _as_json(native: object) -> str:
    if isinstance(native, dict):
        return "{" + ",".join(f"{quoted(key)}:{_as_json(each)}" for key, each in native.items()) + "}"
    if isinstance(native, list | tuple):
        return "[" + ",".join(map(_as_json, native)) + "]"
    value = value_of(native)
    return value if isinstance(value, Number) else quoted(None if isinstance(value, Binary) else value)


def column_names(headers: Iterable[str]) -> list[str]:
    """None is empty, and no two are the same to a database that ignores case."""
    wanted = [header or f"column_{number}" for number, header in enumerate(headers, 1)]
    given, seen, names = {name.casefold() for name in wanted}, set(), []
    for base in wanted:
        name, copy = base, 1
        while name.casefold() in seen or (copy > 1 and name.casefold() in given):
            copy += 1
            name = f"{base}_{copy}"
        seen.add(name.casefold())
        names.append(name)
    return names


def named(names: list[str], values: list[Value]) -> dict[str, Value]:
    """A row that is wider than `names` adds to them."""
    if len(values) > len(names):
        names[:] = column_names([*names, *[""] * (len(values) - len(names))])
    return dict(zip(names, [*values, *[None] * (len(names) - len(values))], strict=True))
