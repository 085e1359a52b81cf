"""Finds a deal's business ids. Formats and learned prefixes decide what is found, never its token."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from deid_engine.business_classes import CLASSES, IdClass, Scope
from deid_engine.business_ids import cells, prose
from deid_engine.business_ids.cores import Cue, Reading
from deid_engine.business_ids.headers import Headers
from deid_engine.business_ids.learning import Learned
from deid_engine.business_ids.tokens import Token, token_of_number, tokens_in
from deid_engine.exemptions import compile_pattern
from deid_engine.passage import Role

_CELL_ROLES = (Role.FIELD, Role.NUMBER)
_CODE_ROLES = (Role.CODE, Role.KEY, Role.IDENTIFIER)
_DIGIT, _LETTER = re.compile("[0-9]"), re.compile("[A-Za-z]")
_WORD = re.compile(r"(?<![0-9])[A-Za-z]|1Z\w")  # The letters of a timestamp start none.
_WHOLE_NUMBER = re.compile(r"[0-9]++(?:\.0)?")
_PLATFORMS = [f"(?P<{name}>{'|'.join(each.patterns)})" for name, each in CLASSES.items() if each.patterns]
_OF_PLATFORMS = re.compile(f"{prose.START}(?:{'|'.join(_PLATFORMS)}){prose.END}")
_TYPED = re.compile(r"[A-Za-z]{2,7}[-_]")
_SHORTEST_TRACKING_NUMBER = 8


class Format(NamedTuple):
    """How one deal writes the ids of a class."""

    prefixes: Sequence[str] = ()
    headers: Sequence[str] = ()
    patterns: Sequence[str] = ()


class BusinessIds:
    def __init__(
        self,
        formats: Mapping[str, Format] | None = None,
        learned: Learned | None = None,
        scopes: Collection[str] = frozenset(Scope),
    ) -> None:
        own, learned = formats or {}, learned or Learned()
        self._scopes = scopes
        self._quantities = learned.quantities
        headers = Headers(
            CLASSES.values(), {header: CLASSES[name] for name, each in own.items() for header in each.headers}
        )
        self.column = lru_cache(4096)(headers.column)
        self._words = prose.ClassWords(CLASSES.values())
        named = {prefix.upper(): name for name, each in own.items() for prefix in each.prefixes}
        self._own_prefixes = learned.prefixes() | named
        defaults = {prefix: name for name, each in CLASSES.items() for prefix in each.prefixes}
        self._prefixes = {prefix: CLASSES[name] for prefix, name in (defaults | self._own_prefixes).items()}
        self._patterns = [
            (compile_pattern(pattern), CLASSES[name])
            for name, each in own.items()
            for pattern in each.patterns
        ]

    def find(
        self, text: str, role: Role = Role.PROSE, label: str = "", path: str = "", file_name: str = ""
    ) -> list[Reading]:
        """In order, and disjoint."""
        if role in _CELL_ROLES and (column := self.column(label, path, file_name)):
            if role is Role.NUMBER and not _WHOLE_NUMBER.fullmatch(text):
                return []
            takes_numbers = (file_name, path) not in self._quantities
            if readings := cells.in_cell(text, column, takes_numbers=takes_numbers):
                return list(filter(self._is_wanted, readings))
        if role is Role.NUMBER:
            return []
        readings = list(self._by_patterns(text)) if self._patterns else []
        if _DIGIT.search(text) and _WORD.search(text):
            readings += self._in_text(text, role)
        return readings and _disjoint(filter(self._is_wanted, readings))

    def learn(self, learned: Learned, texts: Iterable[str], label: str, path: str, file_name: str) -> None:
        """From the cells of one column."""
        if not (column := self.column(label, path, file_name)):
            return
        for text in texts:
            if _LETTER.search(text):
                for reading in cells.in_cell(text, column, takes_numbers=False):
                    learned.note(reading)
            elif not column.is_sure and cells.is_a_quantity(text):
                learned.quantities.add((file_name, path))

    def shipped(self, text: str, label: str = "", path: str = "", file_name: str = "") -> list[Token]:
        """The tokens in a clean text or cell. A typed number takes its class from its column."""
        column = self.column(label, path, file_name) if text.startswith("90") else None
        token = column and column.id_class.has_own_token and token_of_number(text, column.id_class)
        return [token] if token else tokens_in(text)

    def _by_patterns(self, text: str) -> Iterator[Reading]:
        for pattern, id_class in self._patterns:
            for found in pattern.finditer(text):
                start, end = found.span()
                if start < end and not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                    yield Reading(start, end, id_class, text[start:end], Cue.MARK, start)

    def _in_text(self, text: str, role: Role) -> Iterator[Reading]:
        if "_" in text or "1Z" in text:
            for found in _OF_PLATFORMS.finditer(text):
                yield Reading(*found.span(), CLASSES[str(found.lastgroup)], found[0], Cue.MARK, found.start())
        is_code = role in _CODE_ROLES
        yield from prose.prefixed(text, self._prefixes, self._own_prefixes, is_code=is_code)
        yield from self._words.find(text, is_a_path=role is Role.PATH, is_code=is_code)

    def _is_wanted(self, reading: Reading) -> bool:
        return reading.id_class.scope in self._scopes and _can_be(reading.id_class, reading.value)


def _can_be(id_class: IdClass, value: str) -> bool:
    if id_class.scope == Scope.PARTY:
        return bool(cells.PREFIXED.fullmatch(value) or _TYPED.match(value))
    return id_class.scope != Scope.PUBLIC or len(value) >= _SHORTEST_TRACKING_NUMBER


def _disjoint(readings: Iterable[Reading]) -> list[Reading]:
    """Of two that end together the earlier found gives the class, so `order PO-1234` is a purchase order."""
    kept: list[Reading] = []
    for reading in sorted(readings, key=lambda each: (each.start, -each.end)):
        if not kept or reading.start >= kept[-1].end:
            kept.append(reading)
        elif reading.end == kept[-1].end:
            kept[-1] = kept[-1]._replace(cue_start=min(kept[-1].cue_start, reading.cue_start))
    return kept
