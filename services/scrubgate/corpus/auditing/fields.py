"""A row as text under dotted paths, so that JSONL, Parquet and an export all read alike."""

import base64
import contextlib
import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from scrubgate.corpus.auditing.columns import Columns, Spans

Fields = dict[str, str]  # An empty value is left out.
_LARGEST_EXACT_FLOAT = 2**53


class Flattener:
    def __init__(self, columns: Columns) -> None:
        self._whole = columns.named
        paths = (*self._whole, *columns.blind)
        self._parents = {path[:at] for path in paths for at, letter in enumerate(path) if letter == "."}

    def fields_of(self, row: Mapping[str, Any]) -> Fields:
        """Raises KeyError if a key with a dot in it and a nested key spell the same path."""
        fields: Fields = {}
        self._add(fields, "", row)
        return fields

    def _add(self, fields: Fields, prefix: str, row: Mapping[str, Any]) -> None:
        for key, value in row.items():
            path = f"{prefix}{key}"
            if path in self._parents and isinstance(value, str):
                value = parsed(value)  # A column that holds JSON.
            if isinstance(value, dict) and path in self._parents and path in self._whole:
                fields[path] = as_text(value)
            if isinstance(value, dict) and (path in self._parents or path not in self._whole):
                self._add(fields, f"{path}.", value)
            elif text := as_text(value):
                if path in fields:
                    raise KeyError
                fields[path] = text


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    plain = _plain(value)
    if plain is None or isinstance(plain, str):
        return plain or ""
    return json.dumps(plain, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def _plain(value: object) -> object:
    """Parquet gives every row every key, and pandas turns whole numbers into floats beside a gap."""
    match value:
        case None | str() | int():
            return value
        case float():
            if not math.isfinite(value):
                return None
            return int(value) if value.is_integer() and abs(value) < _LARGEST_EXACT_FLOAT else value
        case dict():
            return {str(key): plain for key, each in value.items() if (plain := _plain(each)) is not None}
        case list() | tuple():
            return list(map(_plain, value))
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                return base64.b64encode(value).decode()
    return str(value)


def parsed(text: str) -> Any:
    """The list or object that the text spells, or else the text."""
    if text.lstrip()[:1] in ("[", "{"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def items_of(text: str) -> list[Any]:
    """The labels in a field: a list's items, an object's keys that have a value, or the one value."""
    value = parsed(text)
    if isinstance(value, dict):
        return [key for key, each in value.items() if each not in (None, "", [], {})]
    return value if isinstance(value, list) else [text] if text.strip() else []


def spans_of(text: str, keys: Spans) -> list[dict[str, Any]]:
    """From a list of objects, a list of lists, or an object of lists. Any other span has no keys."""
    value = parsed(text) if text else []
    if isinstance(value, dict) and isinstance(starts := value.get(keys.start), list):
        lists = {key: each for key, each in value.items() if isinstance(each, list)}
        return [{key: each[at] for key, each in lists.items() if at < len(each)} for at in range(len(starts))]
    return list(map(_keyed, value if isinstance(value, list) else [value] if value else []))


def _keyed(span: object) -> dict[str, Any]:
    if isinstance(span, list):
        return {str(position): each for position, each in enumerate(span)}
    return span if isinstance(span, dict) else {}


def count_of(fields: Fields, label: str, columns: Columns) -> int:
    text = fields.get(label, "")
    return len(spans_of(text, columns.spans[label]) if label in columns.spans else items_of(text))


def kinds_of(fields: Fields, label: str, keys: Spans) -> list[str]:
    spans = spans_of(fields.get(label, ""), keys) if keys.kind else []
    return [kind for span in spans if (kind := as_text(span.get(keys.kind or "")))]


def is_under(path: str, names: Iterable[str]) -> bool:
    return any(path == name or path.startswith(f"{name}.") for name in names)
