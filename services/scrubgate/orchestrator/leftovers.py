"""Finds, in the reading of a cleaned picture or sound, the values that should not be there."""

import functools
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from deid_engine.kinds import Kind
from scrubgate.holds import Reason
from scrubgate.orchestrator.items import GateHit
from scrubgate.orchestrator.plans import Change
from scrubgate.wire import Segment

_SHORTEST_WORD = 3
_WORD, _TOKEN = re.compile(r"\w+"), re.compile(r"\S+")
_ALIKE = 0.75


class Removed:
    """The values that the first reading lost wherever they stood. No later reading may have one."""

    def __init__(self) -> None:
        self._kinds: dict[str, Kind] = {}
        self._kept: list[str] = []

    def note(self, segment: Segment, changes: list[Change]) -> None:
        position = 0
        for span, replacement in changes:
            value = segment.text[span.start : span.end]
            self._kept += [_plain(segment.text[position : span.start]), _plain(replacement)]
            position = span.end
            for each in (value, *(_WORD.findall(value) if span.kind is Kind.NAME else ())):
                if len(plain := _plain(each)) >= _SHORTEST_WORD:
                    self._kinds[plain] = span.kind
        self._kept.append(_plain(segment.text[position:]))

    @functools.cached_property
    def _gone(self) -> dict[str, Kind]:
        kept = f" {' | '.join(self._kept)} "
        return {value: kind for value, kind in self._kinds.items() if f" {value} " not in kept}

    def hits_in(self, reading: Segment) -> Iterator[GateHit]:
        words = list(_WORD.finditer(reading.text))
        folded = [word[0].casefold() for word in words]
        for count in {value.count(" ") + 1 for value in self._gone}:
            for first in range(len(words) - count + 1):
                if kind := self._gone.get(" ".join(folded[first : first + count])):
                    yield GateHit(
                        Reason.RESIDUAL, kind, reading, words[first].start(), words[first + count - 1].end()
                    )


def _plain(text: str) -> str:
    return " ".join(word.casefold() for word in _WORD.findall(text))


def misreadings_of(hit: GateHit, readings: Sequence[Segment]) -> Iterator[GateHit]:
    """Where one engine has nearly the letters in which the other saw a value."""
    value = hit.reading.text[hit.start : hit.end]
    matcher = SequenceMatcher(None, b=_letters(value), autojunk=False)
    for reading in readings:
        tokens = list(_TOKEN.finditer(reading.text))
        letters = [_letters(token[0]) for token in tokens]
        alike = []
        for first in range(len(tokens)):
            for last in range(first, min(len(tokens), first + len(value.split()) + 2)):
                matcher.set_seq1("".join(letters[first : last + 1]))
                if matcher.real_quick_ratio() >= _ALIKE and matcher.quick_ratio() >= _ALIKE:
                    alike.append((-matcher.ratio(), last - first, first, last))
        taken: set[int] = set()
        for unlikeness, _, first, last in sorted(alike):
            if -unlikeness >= _ALIKE and taken.isdisjoint(range(first, last + 1)):
                taken.update(range(first, last + 1))
                yield hit._replace(reading=reading, start=tokens[first].start(), end=tokens[last].end())


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
