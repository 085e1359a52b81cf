"""Keeps joins and unique columns whole, whatever their values become."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import count

from scrubgate.parser.walk import Visitor
from scrubgate.table_links import Column, Link, connected
from scrubgate.wire import Hint

Value = str | float | bytes | None

# Where the engine's own stand-ins for numbers begin, so it is no one's value.
_SPARE_NUMBERS = 9 * 10**14
_CUT_TO_ITS_YEAR = re.compile(r"(\d{4}-01-01)(?:([Tt ])00:00[0:.]*(.*))?")


def variant(value: Value, number: int) -> Value:
    """Another spelling of a stand-in that two different values were given."""
    if isinstance(value, str) and (new_year := _CUT_TO_ITS_YEAR.fullmatch(value)):
        return f"{new_year[1]}{new_year[2] or ' '}00:00:00.{number:06}{new_year[3] or ''}"
    if isinstance(value, str):
        return f"{value}~{number}"
    return value + b"~%d" % number if isinstance(value, bytes) else _SPARE_NUMBERS + number


class Join:
    """The columns that share one set of keys. A key that is replaced in any is replaced alike in all."""

    def __init__(self) -> None:
        self.ignores_case = False
        self._replaced: dict[Value, Value] = {}
        self._kept: set[Value] = set()

    def note(self, old: Value, new: Value) -> None:
        if new == old:
            self._kept.add(self.compared(old))
        else:
            self._replaced.setdefault(self.compared(old), new)

    def settle(self) -> None:
        """Afterwards different keys have different replacements."""
        taken = self._kept - self._replaced.keys()
        numbers = count(2)
        for old, first in self._replaced.items():
            new = first
            while new is None or self.compared(new) in taken:
                new = variant(first, next(numbers))
            taken.add(self.compared(new))
            self._replaced[old] = new
        self._kept = set()

    def clean(self, old: Value) -> Value:
        return self._replaced.get(self.compared(old), old)

    def compared(self, value: Value) -> Value:
        if not isinstance(value, str):
            return value
        # A text column may refer to a numeric key.
        if len(value) < 20 and value.isascii() and value.isdigit() and value[0] != "0":
            return int(value)
        return value.lower() if self.ignores_case else value


def joins_of(links: Iterable[Link]) -> dict[Column, Join]:
    joins: dict[Column, Join] = {}
    for columns in connected(links):
        joins |= dict.fromkeys(columns, Join())
    return joins


class Names:
    """Each name is handed over once, and different names stay different."""

    def __init__(self, visitor: Visitor, hint: Hint) -> None:
        self._visitor = visitor
        self._hint = hint
        self._clean: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def clean(self, name: str) -> str:
        if (clean := self._clean.get(name)) is None:
            clean = self._visitor.text(name, self._hint)
            self._uses[clean] += 1
            if clean != name and self._uses[clean] > 1:
                clean += f"_{self._uses[clean]}"
            self._clean[name] = clean
        return clean
