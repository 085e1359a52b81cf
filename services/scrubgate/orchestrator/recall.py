"""Redaction only grows: what earlier runs of the deal removed is sought in this one's text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from deid_engine.ensemble import Span, is_covered, unite
from deid_engine.exemptions import Exemptions
from deid_engine.hits import Detector
from deid_engine.identity.redactions import Recalled, Redactions
from deid_engine.kinds import Kind
from deid_engine.lexicon import fused
from scrubgate.spans import Spans, pack_found, spans_of, unpack_found
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.v1.detector_pb2 import Found, Lessons

EARLIER = (f"{Detector.KNOWN}:earlier",)
_VALUES_IN_A_CALL = 20_000


@dataclass(repr=False)
class Seen:
    """What earlier runs removed, as this job's text spells it."""

    values: set[tuple[Kind, str, bool]] = field(default_factory=set)
    lifted: set[str] = field(default_factory=set)

    def add(self, other: "Seen") -> None:
        self.values |= other.values
        self.lifted |= other.lifted

    def spans(self) -> Iterator[Span]:
        return (Span(0, len(value), kind, value, EARLIER) for kind, value, _ in self.values)

    def lessons(self) -> Iterator[Lessons]:
        values = iter(self.values)
        while some := list(islice(values, _VALUES_IN_A_CALL)):
            kinds, texts, sure = zip(*some, strict=True)
            yield Lessons(kinds=kinds, values=texts, sure=sure, times=[1] * len(some))


class Recall:
    """It runs here since the digests are keyed. The detector is told only what is in this job's text."""

    def __init__(self, redactions: Redactions, exemptions: Exemptions) -> None:
        self._redactions = redactions
        self._exemptions = exemptions
        self.seen = Seen()

    def places_in(self, batch: SegmentBatch, found: Found) -> Found:
        """Where a value stands between the same words as when it was removed, and so goes in any case."""
        texts, labels = batch.texts[:], [hint.label for hint in batch.hint_table]
        # What a rule or a column takes whole goes as it is, and is learned anyway.
        settled = {
            index
            for index, span in zip(*spans_of(found, texts), strict=True)
            if span.end - span.start == len(texts[index]) and not (span.is_guess or self._exemptions)
        }
        places: dict[tuple[str, str], list[Span]] = {}
        cells = [
            ("", "") if index in settled else (texts[index], labels[hint])
            for index, hint in enumerate(batch.hints)
        ]
        for text, label in set(cells):
            spans = [_span(each) for each in self._recalled(text, label) if each.was_here]
            places[text, label] = unite(text, spans)
        return pack_found(list(map(places.__getitem__, cells)))

    def _recalled(self, text: str, label: str) -> Iterator[Recalled]:
        is_kept = None
        for each in self._redactions.find(text, label):
            self.seen.values.add((each.kind, each.value, each.sure))
            is_kept = is_kept or self._exemptions.within(text)
            if is_kept(each.start, each.end):
                self.seen.lifted.add(fused(each.value))
            else:
                yield each


def with_places(found: Spans, places: Found, texts: list[str]) -> Spans:
    """A place counts only where nothing else covers it, so that no stand-in changes for it."""
    joined = Spans([], [])
    for index, (spans, earlier) in enumerate(
        zip(found.by_segment(len(texts)), unpack_found(places, texts), strict=True)
    ):
        if missed := [each for each in earlier if not is_covered(spans, each.start, each.end)]:
            spans = unite(texts[index], spans + missed)
        joined.segments.extend([index] * len(spans))
        joined.spans.extend(spans)
    return joined


def _span(recalled: Recalled) -> Span:
    return Span(recalled.start, recalled.end, recalled.kind, recalled.value, EARLIER)
