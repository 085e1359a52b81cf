"""Merges the detectors' hits on one text into disjoint spans."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from deid_engine import data
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import WORD

_SETTINGS = data.load("thresholds")
RANK = {Kind(kind): rank for rank, kind in enumerate(_SETTINGS["precedence"])}
_THRESHOLDS = {
    Detector(detector): {Kind(kind): threshold for kind, threshold in kinds.items()}
    for detector, kinds in _SETTINGS["thresholds"].items()
}
REVIEW_FLOOR: float = _SETTINGS["review_floor"]

# A rule knows exactly where these end. A model or a known value that runs into one is cut there, so
# two addresses in a row stay two addresses, and a date beside a name stays a date.
_EXACT_KINDS = frozenset(
    {Kind.EMAIL, Kind.PHONE, Kind.IP, Kind.CARD, Kind.IBAN, Kind.DATE, Kind.DOB, Kind.ID, Kind.SECRET}
)
# What follows one of these is the next setting of a connection string or a query, not more of the value.
_ENDS_A_VALUE = (";", "&", '"', "'")
_NUMBER_KINDS = (Kind.PHONE, Kind.ACCOUNT)
_LOOSE_DETECTORS = frozenset({*_THRESHOLDS, Detector.KNOWN})
_START, _END = attrgetter("start"), attrgetter("end")


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    value: str
    sources: tuple[str, ...] = ()  # Each is `detector` or `detector:rule`.
    disputed: bool = False

    def __repr__(self) -> str:
        return f"Span({self.start}, {self.end}, {self.kind}, {self.sources})"

    @property
    def detectors(self) -> frozenset[Detector]:
        return detectors_of(self.sources)

    @property
    def is_guess(self) -> bool:
        """No rule and no structure stands behind it."""
        return detectors_of(self.sources) <= _LOOSE_DETECTORS


class Stretch(NamedTuple):
    """A part of a text that a model read."""

    start: int
    end: int
    model: Detector


@lru_cache(4096)
def detectors_of(sources: tuple[str, ...]) -> frozenset[Detector]:
    return frozenset(Detector(source.partition(":")[0]) for source in sources)


def merge(text: str, hits: Iterable[Hit], read: Sequence[Stretch] = ()) -> tuple[list[Span], list[Hit]]:
    """The spans to remove, and the near misses. Each model's stretches come in order."""
    kept: list[Span] = []
    doubtful: list[Hit] = []
    for hit in hits:
        threshold = _THRESHOLDS[hit.detector].get(hit.kind) if hit.detector in _THRESHOLDS else 0
        if threshold is not None and hit.score >= threshold:
            kept.append(span_of(hit))
        elif threshold is not None and hit.score >= REVIEW_FLOOR:
            doubtful.append(hit)
    spans = unite(text, kept)
    for stretch in read:
        _mark_disputes(spans, stretch)
    return spans, doubtful and [hit for hit in doubtful if not any(overlapping(spans, hit.start, hit.end))]


def is_accepted(hit: Hit) -> bool:
    return hit.detector not in _THRESHOLDS or hit.score >= _THRESHOLDS[hit.detector].get(hit.kind, 2)


def span_of(hit: Hit) -> Span:
    start, end, kind, value, detector, _, rule = hit
    return Span(start, end, kind, value, _sources_of(detector, rule))


@lru_cache(4096)
def _sources_of(detector: Detector, rule: str) -> tuple[str, ...]:
    return (f"{detector}:{rule}" if rule else str(detector),)


def unite(text: str, spans: list[Span]) -> list[Span]:
    """Overlapping spans become one that covers them all, of the kind that is first in precedence."""
    if len(spans) < 2:
        return spans
    united = []
    for group in _groups(spans):
        united += group if len(group) == 1 else _united(text, group)
    return united


def _united(text: str, group: list[Span]) -> list[Span]:
    guesses = [span for span in group if span.is_guess]
    sure = [span for span in group if not span.is_guess]
    if not guesses or not (exact := [span for span in sure if span.kind in _EXACT_KINDS]):
        return [_joined(text, group)]
    if len(group) == 2 and (rule := exact[0]).start <= (guess := guesses[0]).start and guess.end <= rule.end:
        # Each address in a log is a known value too.
        sources = tuple(sorted({*rule.sources, *guess.sources})) if guess.kind == rule.kind else rule.sources
        return [Span(*rule[:4], sources, rule.disputed)]
    exact = _union(text, exact)
    return _union(text, [*sure, *(piece for guess in guesses for piece in _cut(text, guess, exact))])


def overlapping(disjoint: Sequence[Span], start: int, end: int) -> Iterator[Span]:
    index = bisect_right(disjoint, start, key=_END)
    while index < len(disjoint) and disjoint[index].start < end:
        yield disjoint[index]
        index += 1


def is_covered(disjoint: Sequence[Span], start: int, end: int) -> bool:
    return any(span.start <= start and end <= span.end for span in overlapping(disjoint, start, end))


def _cut(text: str, guess: Span, exact: Sequence[Span]) -> Iterator[Span]:
    obstacles = list(overlapping(exact, guess.start, guess.end))
    if not obstacles:
        yield guess
        return
    # Agreement is kept, so that the span does not count as disputed.
    yield from (span._replace(sources=guess.sources) for span in obstacles if span.kind == guess.kind)
    starts = [guess.start, *(span.end for span in obstacles)]
    ends = [*(span.start for span in obstacles), guess.end]
    for start, end in zip(starts, ends, strict=True):
        if guess.kind is Kind.SECRET and (
            text.startswith(_ENDS_A_VALUE, start) or text.endswith("=", 0, end)
        ):
            continue
        if words := list(WORD.finditer(text, start, end)):
            first, last = words[0].start(), words[-1].end()
            if guess.kind in _NUMBER_KINDS and not any(map(str.isdecimal, text[first:last])):
                continue  # Only the number's label is left.
            kind = Kind.ID if guess.kind is Kind.EMAIL else guess.kind
            yield guess._replace(start=first, end=last, kind=kind, value=text[first:last])


def _groups(spans: Iterable[Span]) -> list[list[Span]]:
    """Those that overlap, in order."""
    groups: list[list[Span]] = []
    reach = -1
    for span in sorted(spans, key=_START):
        if span.start >= reach:
            groups.append([span])
        else:
            groups[-1].append(span)
        if span.end > reach:
            reach = span.end
    return groups


def _union(text: str, spans: Iterable[Span]) -> list[Span]:
    return [group[0] if len(group) == 1 else _joined(text, group) for group in _groups(spans)]


def _joined(text: str, group: list[Span]) -> Span:
    start, end = group[0].start, max(span.end for span in group)
    whole = [span for span in group if (span.start, span.end) == (start, end)]
    # What a rule or the file's structure says of the whole span outranks a part of it, and a guess.
    sure = [span for span in whole if not span.is_guess and span.kind not in (Kind.DATE, Kind.AGE)]
    best = min(sure or whole or group, key=lambda span: (RANK[span.kind], span.value))
    sources = tuple(sorted({source for span in group for source in span.sources}))
    disputed = any(span.disputed for span in whole or group)
    if whole:
        return Span(start, end, best.kind, best.value, sources, disputed)
    kind = Kind.ID if best.kind in (Kind.DATE, Kind.DOB) else best.kind  # It is more than a date now.
    return Span(start, end, kind, text[start:end], sources, disputed)


def _mark_disputes(spans: list[Span], stretch: Stretch) -> None:
    """Those that the model read and could have found, but did not."""
    index = bisect_left(spans, stretch.start, key=_START)
    while index < len(spans) and (span := spans[index]).end <= stretch.end:
        if span.kind in _THRESHOLDS[stretch.model] and stretch.model not in span.detectors:
            spans[index] = span._replace(disputed=True)
        index += 1
