"""Decides what goes from one text: disjoint spans, and the values that stay in doubt."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, repeat
from typing import Any, NamedTuple

import re2

from deid_engine.kinds import Kind
from deid_engine.rows import amazon, doubt
from deid_engine.rows.fields import LONGEST_KEY, Field, whole_value
from deid_engine.rows.scanning import SECRET, Scanner, Span, matches
from deid_engine.rules.shape import labelled

TOKEN = re.compile(r"<REDACTED-([A-Z][A-Z0-9_]{0,39})-[1-9]\d{0,6}>")

_LABEL = re.compile("[A-Z][A-Z0-9_]{0,39}")
_LONGEST_REMEMBERED = 100
_LONGEST_UNEXPECTED = 64
# Most short values of a trace are one of these, and are all different.
_MACHINE_MADE = re.compile(
    rf"(?a){doubt.UUID}|{doubt.EPOCH}"
    rf"|\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{{1,9}})?(?:Z|[+-]\d\d:?\d\d)?"
    rf"|(?=\d*+[a-f])(?:[0-9a-f]{{32}}|[0-9a-f]{{40}}|[0-9a-f]{{64}})|{amazon.STRUCTURAL.pattern}"
    rf"|{doubt.MACHINE_PREFIX}(?=\d*+[A-Za-z])[A-Za-z0-9]{{20,32}}|\d{{1,8}}"
)
# If a key makes none of these an identifier, it makes none of the above one.
_PROBES = (
    "7c9e6679-7425-40de-944b-e07fc1f90ae7",
    "9f86d081884c7d659a2feaa0c55ad015",
    "1984",
    "48213",
    "4821376",
)


class Findings(NamedTuple):
    spans: tuple[Span, ...] = ()
    doubts: tuple[str, ...] = ()


_NOTHING = Findings()


class Finder:
    def __init__(self, keep: Iterable[str], redact: Iterable[tuple[str, str]]) -> None:
        self._keep = [_compile(pattern, f"Keep pattern {n}") for n, pattern in enumerate(keep, 1)]
        self._extra = [_with_its_label(*pair, f"Redact pattern {n}") for n, pair in enumerate(redact, 1)]
        self._scanner = Scanner(self._extra)
        order = [SECRET, amazon.SELLER_ID, Kind.ACCOUNT.name, *dict(self._extra), *Kind.__members__]
        self._ranks = {label: order.index(label) for label in order}
        self._remembered = lru_cache(1 << 15)(self.find_with)
        self._is_a_cue = lru_cache(4096)(self._probe)

    def expect(self, rows: Iterable[Any]) -> None:
        """Rows, as parsed from JSON, whose texts are about to be asked for."""
        texts = []
        containers: list[tuple[str, Any]] = [("", rows)]
        for above, container in containers:
            for key, value in container.items() if type(container) is dict else zip(repeat(above), container):
                if type(value) is str:
                    if len(value) > _LONGEST_UNEXPECTED and value[0] != "{":
                        texts.append(labelled(key[-LONGEST_KEY:]) + value)
                elif type(value) in (dict, list):
                    containers.append((key, value))
        self._scanner.expect(texts)

    def find(self, text: str, field: Field) -> Findings:
        if len(text) > _LONGEST_REMEMBERED:
            return self.find_with(text, field)
        if _MACHINE_MADE.fullmatch(text) and not self._is_a_cue(field):
            return _NOTHING
        return self._remembered(text, field)

    def find_with(self, text: str, field: Field, known: Mapping[str, str] | None = None) -> Findings:
        """`known` has values, with their labels, that go wherever they stand."""
        whole, offset = field.prefix + text, len(field.prefix)
        tokens = self._tokens(whole, offset) if "<REDACTED-" in text else []
        is_kept = self._keeper(whole, offset)
        if field.label and (place := whole_value(field, text)):
            start, end = place
            is_spared = field.label != SECRET and is_kept(offset + start, offset + end)
            if not is_spared and not any(token.value == text[start:end] for token in tokens):
                return Findings((Span(start, end, field.label, text[start:end]),))
        spans = self._scanner.scan(whole, offset)
        if known:
            spans += _occurrences(known, whole, offset)
        if not (spans or tokens):
            return Findings((), _doubts(whole, offset, is_kept))
        spans = [span for span in spans if span.label == SECRET or not is_kept(span.start, span.end)]
        if tokens:
            in_a_token = _within([(token.start, token.end) for token in tokens])
            spans = tokens + [span for span in spans if not in_a_token(span.start, span.end)]
        if len(spans) > 1:
            spans = list(self._merged(spans, whole))
        placed = [Span(start - offset, end - offset, label, value) for start, end, label, value in spans]
        return Findings(tuple(placed), _doubts(_blanked(whole, spans), offset, is_kept))

    def _probe(self, field: Field) -> bool:
        """A user's pattern may match anything."""
        if field.label or self._extra:
            return True
        return any(self._scanner.scan(field.prefix + probe, len(field.prefix)) for probe in _PROBES)

    def _tokens(self, text: str, offset: int) -> list[Span]:
        """Those that came with the text are numbered again, so that none is taken for one of this export."""
        found = TOKEN.finditer(text, offset)
        return [Span(*token.span(), token[1], token[0]) for token in found if token[1] in self._ranks]

    def _keeper(self, text: str, offset: int) -> Callable[[int, int], bool]:
        if not self._keep:
            return lambda start, end: amazon.is_structural(text, start, end)
        kept = _within([span for pattern in self._keep for span in matches(pattern, text[offset:])])
        return lambda start, end: kept(start - offset, end - offset) or amazon.is_structural(text, start, end)

    def _merged(self, spans: list[Span], text: str) -> Iterator[Span]:
        """Spans that overlap become one, so that no part of either is left."""
        spans.sort(key=lambda span: span.start)
        group, end = [spans[0]], spans[0].end
        for span in spans[1:]:
            if span.start >= end:
                yield self._as_one(group, end, text)
                group = []
            group.append(span)
            end = max(end, span.end)
        yield self._as_one(group, end, text)

    def _as_one(self, group: list[Span], end: int, text: str) -> Span:
        if len(group) == 1:
            return group[0]
        start = group[0].start
        group.sort(key=lambda span: self._ranks[span.label])
        for span in group:
            if (span.start, span.end) == (start, end) and (span.label == SECRET or group[0].label != SECRET):
                return span
        return Span(start, end, group[0].label, text[start:end])


def _compile(pattern: str, name: str) -> Any:
    quiet = re2.Options()
    quiet.log_errors = False
    if not isinstance(pattern, str):
        raise TypeError(f"{name} must be a string.")
    try:
        if pattern:
            return re2.compile(pattern, quiet)
    except (re2.error, UnicodeError):
        pass  # RE2's message quotes the pattern, which may spell out the very value to be removed.
    raise ValueError(
        f"{name} is empty or not valid RE2 syntax, which has no look-arounds or back-references."
    )


def _with_its_label(label: str, pattern: str, name: str) -> tuple[str, Any]:
    if not _LABEL.fullmatch(label := label.upper().replace("-", "_")):
        raise ValueError(
            f"{name} needs a label of up to 40 letters, digits and underscores, such as ORDER_ID."
        )
    return label, _compile(pattern, name)


def _within(stretches: list[tuple[int, int]]) -> Callable[[int, int], bool]:
    """A test of whether a stretch lies wholly inside one of these."""
    stretches.sort()
    starts = [start for start, _ in stretches]
    furthest = [0, *accumulate((end for _, end in stretches), max)]
    return lambda start, end: end <= furthest[bisect_right(starts, start)]


def _occurrences(known: Mapping[str, str], text: str, offset: int) -> Iterator[Span]:
    for value, label in known.items():
        end = offset
        while (start := text.find(value, end)) >= 0:
            end = start + len(value)
            if label == SECRET or not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
                yield Span(start, end, label, value)


def _doubts(text: str, offset: int, is_kept: Callable[[int, int], bool]) -> tuple[str, ...]:
    places = doubt.doubts(text, offset)
    return tuple(text[start:end] for start, end in places if not is_kept(start, end)) if places else ()


def _blanked(text: str, spans: list[Span]) -> str:
    pieces, copied = [], 0
    for start, end, _, _ in spans:
        pieces += [text[copied:start], "*" * (end - start)]
        copied = end
    return "".join(pieces) + text[copied:]
