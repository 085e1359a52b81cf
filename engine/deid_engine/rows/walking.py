"""One pass over a JSON value: its keys, its strings, its numbers, and the JSON inside its strings."""

import json
import re
from collections.abc import Callable, Container, Mapping
from typing import Any

from deid_engine.rows.fields import LONGEST_KEY, NO_FIELD, Field, field_of
from deid_engine.rows.finding import TOKEN, Findings
from deid_engine.rows.numbering import Numbering
from deid_engine.rows.scanning import SECRET
from deid_engine.rules.words import NOT_A_VALUE, SHARED_LOGINS

DEEPEST = 100

_SHORTEST_SPREAD = 6
_WORDS = NOT_A_VALUE | SHARED_LOGINS
_MOST_BYTES_SEARCHED = 1 << 28  # For values that a row repeats.
_OPENS_JSON = frozenset('{["')
_MOST_PLAIN_KEYS = 4096
_A_SCORE = re.compile(r"(?i)\bpass(?:@\d+)?$")
_PLAIN_KEY = re.compile("[A-Za-z_]{1,40}")
_NEED_A_CLOSER_LOOK = frozenset({"user", "value", "Value"})
_NAMES_A_VALUE = ("name", "key", "Name", "Key")


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"The value is nested more than {DEEPEST} deep.")


class _RepeatedKey(Exception):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise _RepeatedKey
    return members


_STRICT = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
_LENIENT = json.JSONDecoder(strict=False)


class Walk:
    def __init__(
        self, find: Callable[[str, Field], Findings], numbering: Numbering, plain_keys: set[str]
    ) -> None:
        """`plain_keys` remembers, from one walk to the next, the keys in which `find` finds nothing."""
        self._plain_keys = plain_keys
        self._find = find
        self._numbering = numbering
        self.counts: dict[str, int] = {}
        self.doubts: set[str] = set()
        self._found: dict[str, str] = {}  # Labels, by value.
        self._left: list[str] = []
        self._texts_changed = 0

    def value(self, value: Any, field: Field = NO_FIELD, depth: int = 0) -> Any:
        if isinstance(value, str):
            may_be_json = value.lstrip()[:1] in _OPENS_JSON and field.label != SECRET
            return (may_be_json and self._nested(value, field, depth)) or self.text(value, field)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, (int, float)):
            return self._number(value, field)
        if depth >= DEEPEST:
            raise TooDeep
        if isinstance(value, dict):
            return self._object(value, field, depth + 1)
        if isinstance(value, (list, tuple)):
            return [self._item(item, field, depth + 1) for item in value]
        raise TypeError(f"A value of type {type(value).__name__} is not JSON.")

    def text(self, text: str, field: Field = NO_FIELD) -> str:
        spans, doubts = self._find(text, field)
        if doubts and not field.is_quantity:
            self.doubts.update(doubts)
        if not spans:
            self._left.append(text)
            return text
        self._texts_changed += 1
        pieces, copied = [], 0
        for start, end, label, value in spans:
            if not (is_a_token := value[0] == "<" and TOKEN.fullmatch(value) is not None):
                self.counts[label] = self.counts.get(label, 0) + 1
                self._found[value] = label
            pieces += [text[copied:start], self._numbering.token(label, value, is_a_token=is_a_token)]
            copied = end
        pieces.append(text[copied:])
        self._left += pieces[::2]
        return "".join(pieces)

    def left_elsewhere(self) -> Mapping[str, str]:
        """Values that were found in one place, by a key or a cue, and still stand in another."""
        if not self._found:
            return {}
        left = "\n".join(self._left)
        values = [value for value in self._found if len(value) >= _SHORTEST_SPREAD and value not in _WORDS]
        values.sort(key=lambda value: self._found[value] != SECRET)
        searched = values[: _MOST_BYTES_SEARCHED // (len(left) + 100 * len(self._left))]
        return {value: self._found[value] for value in searched if value in left}

    def _object(self, members: dict[Any, Any], parent: Field, depth: int) -> dict[Any, Any]:
        scrubbed: dict[Any, Any] = {}
        repeats: dict[Any, int] = {}
        for key, value in members.items():
            if key in self._plain_keys:
                name, field = key, field_of(key, parent)
            else:
                name, field = self._key(key), field_of(str(key)[-LONGEST_KEY:], parent)
            if key in _NEED_A_CLOSER_LOOK and parent.label != SECRET:
                field = _closer_look(key, members) or field
            if name in scrubbed:
                name = _unused(name, scrubbed, repeats)
            scrubbed[name] = self.value(value, field, depth)
        self._left += filter(self._plain_keys.__contains__, members)
        return scrubbed

    def _key(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self.value(key)
        is_remembered = len(self._plain_keys) < _MOST_PLAIN_KEYS and _PLAIN_KEY.fullmatch(key)
        if is_remembered and not any(self._find(key, NO_FIELD)):
            self._plain_keys.add(key)
            return key
        return self.text(key)

    def _item(self, item: Any, field: Field, depth: int) -> Any:
        """A list of headers has pairs such as `["Cookie", ...]`."""
        if (
            isinstance(item, (list, tuple))
            and len(item) == 2
            and isinstance(item[0], str)
            and depth < DEEPEST
        ):
            named = field_of(item[0][-LONGEST_KEY:], field)
            if named.label and " " not in item[0] and item[0] != "user":
                return [self.value(item[0], field, depth + 1), self.value(item[1], named, depth + 1)]
        return self.value(item, field, depth)

    def _number(self, number: float, field: Field) -> float | str:
        is_whole = isinstance(number, int) or number.is_integer()
        if (not is_whole or abs(number) < 100) and (field.label is None or _A_SCORE.search(field.key)):
            return number
        text = str(int(number) if is_whole else number)
        scrubbed = self.text(text, field)
        return number if scrubbed == text else scrubbed

    def _nested(self, text: str, field: Field, depth: int) -> str | None:
        """None if the text is not JSON. It is written again only if something in it has to go."""
        try:
            try:
                inner, hides_a_value = _STRICT.decode(text), False
            except _RepeatedKey:
                inner, hides_a_value = _LENIENT.decode(text), True
        except (ValueError, RecursionError):
            return None
        before = self._texts_changed
        scrubbed = self.value(inner, field, depth + 1)
        is_changed = hides_a_value or self._texts_changed > before
        return json.dumps(scrubbed, ensure_ascii=False) if is_changed else text


def _unused(name: Any, taken: Container[Any], repeats: dict[Any, int]) -> str:
    """For keys that have become one."""
    while True:
        repeats[name] = repeats.get(name, 1) + 1
        if (numbered := f"{name}~{repeats[name]}") not in taken:
            return numbered


def _closer_look(key: str, members: dict[Any, Any]) -> Field | None:
    if key == "user":
        is_a_turn_of_a_chat = isinstance(members[key], str) and " " in members[key].strip()
        return NO_FIELD if is_a_turn_of_a_chat else None
    # As in `{"name": "Authorization", "value": ...}`.
    name = next((members[each] for each in _NAMES_A_VALUE if isinstance(members.get(each), str)), "")
    named = field_of(name[-LONGEST_KEY:], NO_FIELD)
    return named if named.label else None
