"""The engine's passages and spans, to and from the columnar messages that carry them."""

import contextlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import le, lt
from typing import NamedTuple

from deid_engine.ensemble import Span, detectors_of
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.passage import Passage, Role
from deid_engine.sensitive import Mention
from scrubgate.v1.common_pb2 import FAILURE_CRASHED, SegmentBatch, SpanBatch
from scrubgate.v1.detector_pb2 import Found
from scrubgate.wire import FileFailure

_Stretch = Hit | Span | Mention  # Each opens with its start, its end and its kind.
KINDS: dict[str, Kind] = {kind: kind for kind in Kind}
_new = tuple.__new__  # Twice as quick as a named tuple's own constructor.


class Spans(NamedTuple):
    """All of a batch's, in order, beside the number of each one's segment."""

    segments: list[int]
    spans: list[Span]

    def by_segment(self, count: int) -> list[list[Span]]:
        grouped: list[list[Span]] = [[] for _ in range(count)]
        for segment, span in zip(self.segments, self.spans, strict=True):
            grouped[segment].append(span)
        return grouped


def passages_of(batch: SegmentBatch, column_kinds: Mapping[str, str] | None = None) -> list[Passage]:
    sampled = {path: Kind(kind) for path, kind in (column_kinds or {}).items()}
    settings = [
        (
            Role(hint.role),
            hint.label,
            hint.path,
            Kind(hint.kind) if hint.kind else None,
            sampled.get(hint.path),
        )
        for hint in batch.hint_table
    ]
    rows = zip(batch.texts[:], batch.hints[:], strict=True)
    return [_new(Passage, (text, *settings[hint])) for text, hint in rows]


def pack_stretches(by_segment: Sequence[Sequence[_Stretch]]) -> SpanBatch:
    stretches = list(chain.from_iterable(by_segment))
    return SpanBatch(
        segments=[index for index, segment in enumerate(by_segment) for _ in segment],
        starts=[each[0] for each in stretches],
        ends=[each[1] for each in stretches],
        kinds=[each[2] for each in stretches],
    )


def stretches_of(untrusted: SpanBatch, texts: Sequence[str]) -> list[tuple[int, int, int, str]]:
    """Each as segment, start, end and kind, checked against the texts."""
    return list(zip(*_columns(untrusted, texts), strict=True))


def _columns(untrusted: SpanBatch, texts: Sequence[str]) -> tuple[list[int], list[int], list[int], list[str]]:
    segments, starts, ends = untrusted.segments[:], untrusted.starts[:], untrusted.ends[:]
    if not (
        len(segments) == len(starts) == len(ends) == len(untrusted.kinds)
        and max(segments, default=-1) < len(texts)
        and all(map(lt, starts, ends))
        and all(map(le, ends, map(len, map(texts.__getitem__, segments))))
    ):
        raise FileFailure(FAILURE_CRASHED)
    return segments, starts, ends, untrusted.kinds[:]


def pack_found(by_segment: Sequence[Sequence[Span]]) -> Found:
    spans = list(chain.from_iterable(by_segment))
    return Found(
        spans=pack_stretches(by_segment),
        values=[span.value for span in spans],
        sources=[" ".join(span.sources) for span in spans],
        disputed=[span.disputed for span in spans],
    )


def spans_of(untrusted: Found, texts: Sequence[str]) -> Spans:
    segments, starts, ends, kinds, sources = check_found(untrusted, texts)
    rows = zip(starts, ends, kinds, untrusted.values[:], sources, untrusted.disputed[:], strict=True)
    return Spans(segments, [_new(Span, row) for row in rows])


def check_found(
    untrusted: Found, texts: Sequence[str]
) -> tuple[list[int], list[int], list[int], list[Kind], list[tuple[str, ...]]]:
    """Gives its segments, starts, ends, kinds and sources."""
    segments, starts, ends, kinds = _columns(untrusted.spans, texts)
    with contextlib.suppress(KeyError, ValueError):
        is_even = len(kinds) == len(untrusted.values) == len(untrusted.sources) == len(untrusted.disputed)
        follows = map(le, zip(segments, ends, strict=True), zip(segments[1:], starts[1:], strict=True))
        if is_even and all(follows):
            sources = list(map(_sources_in, untrusted.sources[:]))
            return segments, starts, ends, list(map(KINDS.__getitem__, kinds)), sources
    raise FileFailure(FAILURE_CRASHED)


def unpack_found(untrusted: Found, texts: Sequence[str]) -> list[list[Span]]:
    return spans_of(untrusted, texts).by_segment(len(texts))


@lru_cache(4096)
def _sources_in(joined: str) -> tuple[str, ...]:
    sources = tuple(joined.split())
    detectors_of(sources)  # Raises on one that is unknown.
    return sources
