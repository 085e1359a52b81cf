"""One rule of the JSON files, compiled. docs/rules.md describes the fields."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from typing import Any

import re2

from deid_engine.kinds import Kind
from deid_engine.rules.shape import BLANK
from deid_engine.rules.trimmers import TRIMMERS
from deid_engine.rules.validators import VALIDATORS

_Spans = Container[tuple[int, int, Kind]]

_CONTEXT_BEFORE = 48
_CONTEXT_AFTER = 16
_VETO_REACH = 32
# What a rule rejected or trimmed away may hide a good match, so it is searched again. A budget of
# rereading, in lengths of the text, keeps that linear.
_REREADINGS = 16
_ALWAYS_REREAD = 64
_BLANK = BLANK.encode()
# Whatever could match a line feed, and a little more.
_MAY_CROSS_LINES = re.compile(r"\\[sDWnCpPQat0-9]|\\x[0{]|\[\^|\[:|\(\?[a-zA-Z]*s|[\x00-\n]")


def options(max_memory: int = 8 << 20) -> Any:
    chosen = re2.Options()
    chosen.encoding = re2.Options.Encoding.LATIN1
    chosen.max_mem = max_memory
    chosen.log_errors = False
    return chosen


def _compile(pattern: str | None, template: str = "{}") -> Any:
    return re2.compile(template.format(pattern).encode("latin-1"), options()) if pattern else None


def _veto(pattern: str | None, template: str) -> Callable[[bytes], object] | None:
    """A set of one answers yes or no in a third of a search's time. If it gives up, nothing is vetoed."""
    if not pattern:
        return None
    veto = re2.Set.SearchSet(options())
    veto.Add(template.format(pattern).encode("latin-1"))
    veto.Compile()
    match: Callable[[bytes], object] = veto.Match
    return match


def _splits_word(text: str, offset: int) -> bool:
    """Whether `offset` is inside a number or a word. A hump of camelCase starts a word."""
    if not 0 < offset < len(text):
        return False
    before, after = text[offset - 1], text[offset]
    if BLANK in (before, after):
        # What a stand-in replaced may have been the rest of this word.
        return before.isalnum() or after.isalnum()
    if after.islower():
        return before.islower() or before.isupper()
    if after.isupper():
        return before.isupper() and not text[offset + 1 : offset + 2].islower()
    return before.isdigit() and after.isdigit()


def _next_word(text: str, start: int, end: int) -> int:
    return next((at for at in range(start + 1, end) if not _splits_word(text, at)), end)


class Rule:
    def __init__(self, fields: Mapping[str, str]) -> None:
        self.id = fields["id"]
        self.country = fields.get("country")
        self.pattern = _compile(fields["pattern"])
        self.context = _compile(fields.get("context"), "(?i){}")
        self.needs = _compile(fields.get("needs"))
        self._unless_before = _veto(fields.get("unless_before"), "(?:{})$")
        self._unless_after = _veto(fields.get("unless_after"), "^(?:{})")
        self._reach = int(fields.get("reach", _VETO_REACH))
        self._trim = TRIMMERS[fields["trim"]] if "trim" in fields else None
        self._validate = VALIDATORS[fields["validator"]] if "validator" in fields else None
        named = {index: Kind(name.decode()) for name, index in self.pattern.groupindex.items()}
        groups = range(1, self.pattern.groups + 1) or [0]
        self._kinds = {group: named.get(group, Kind(fields["kind"])) for group in groups}
        self.kinds = frozenset(self._kinds.values())
        self.is_within_a_line = not _MAY_CROSS_LINES.search(fields["pattern"].replace("\\\\", ""))
        # How far from a match the text can have a say in it.
        self.looks_back = max(self._reach, _CONTEXT_BEFORE)
        self.looks_ahead = max(_VETO_REACH, _CONTEXT_AFTER)

    def spans(
        self, text: str, shape: bytes, position: int = 0, stop: int | None = None, settled: _Spans = ()
    ) -> Iterator[tuple[int, int, Kind]]:
        """Spans in `settled`, which another rule has found, pass without being checked again."""
        stop = len(shape) if stop is None else stop
        budget = _REREADINGS * len(shape)
        while position < stop and (match := self.pattern.search(shape, position, stop)):
            start, end = match.span()
            values = self._values(match, text, shape, settled)
            yield from values
            position = values[-1][1] if values else _next_word(text, start, end)
            if end - position > _ALWAYS_REREAD:
                budget -= end - position
                position = position if budget > 0 else end

    def _values(self, match: Any, text: str, shape: bytes, settled: _Spans) -> list[tuple[int, int, Kind]]:
        if _splits_word(text, match.start()):
            return []
        values = []
        for group, kind in self._kinds.items():
            start, end = match.span(group)
            if (start, end, kind) in settled:
                values.append((start, end, kind))
                continue
            if start < end and self._trim:
                kept_start, kept_end = self._trim(text[start:end])
                start, end = start + kept_start, start + kept_end
            if start < end and self._accepts(text, shape, start, end):
                values.append((start, end, kind))
        return values

    def _accepts(self, text: str, shape: bytes, start: int, end: int) -> bool:
        value = text[start:end]
        if BLANK in value or _splits_word(text, end) or (self._validate and not self._validate(value)):
            return False
        if self._unless_before and self._unless_before(shape[max(0, start - self._reach) : start]):
            return False
        if self._unless_after and self._unless_after(shape[end : end + _VETO_REACH]):
            return False
        return not self.context or self._has_context(shape, start, end)

    def _has_context(self, shape: bytes, start: int, end: int) -> bool:
        # Context never reaches across a stand-in, which may be shorter than the value it replaced.
        first = max(0, start - _CONTEXT_BEFORE)
        first = max(first, shape.rfind(_BLANK, first, start))
        after = shape[end : end + _CONTEXT_AFTER].partition(_BLANK)[0].partition(b"\n")[0]
        return bool(
            self.context.search(shape, first, start) or self.context.search(shape, end, end + len(after))
        )
