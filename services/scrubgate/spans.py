"""The engine's passages and spans, to and from the columnar messages that carry them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.passage import Passage, Role
from scrubgate.v1.common_pb2 import FAILURE_CRASHED, SegmentBatch, SpanBatch
from scrubgate.v1.detector_pb2 import Found
from scrubgate.wire import FileFailure, unpack


class _Stretch(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def passages_of(batch: SegmentBatch, column_kinds: Mapping[str, str] | None = None) -> list[Passage]:
    sampled = {path: Kind(kind) for path, kind in (column_kinds or {}).items()}
    return [
        Passage(text, Role(role), label, path, Kind(kind) if kind else None, sampled.get(path))
        for text, (role, label, path, kind), _ in unpack(batch)
    ]


def pack_stretches(by_segment: Iterable[Iterable[tuple[_Stretch, str]]]) -> SpanBatch:
    rows = [(index, *row) for index, segment in enumerate(by_segment) for row in segment]
    return SpanBatch(
        segments=[index for index, _, _ in rows],
        starts=[stretch.start for _, stretch, _ in rows],
        ends=[stretch.end for _, stretch, _ in rows],
        kinds=[kind for _, _, kind in rows],
    )


def stretches_of(untrusted: SpanBatch, texts: Sequence[str]) -> list[tuple[int, int, int, str]]:
    """Each as segment, start, end and kind, checked against the texts."""
    columns = (untrusted.segments, untrusted.starts, untrusted.ends, untrusted.kinds)
    rows = list(zip(*columns, strict=False))
    if any(len(column) != len(rows) for column in columns) or not all(
        segment < len(texts) and start < end <= len(texts[segment]) for segment, start, end, _ in rows
    ):
        raise FileFailure(FAILURE_CRASHED)
    return rows


def pack_found(by_segment: Sequence[Sequence[Span]]) -> Found:
    spans = [span for segment in by_segment for span in segment]
    return Found(
        spans=pack_stretches([(span, span.kind) for span in segment] for segment in by_segment),
        values=[span.value for span in spans],
        sources=[" ".join(span.sources) for span in spans],
        disputed=[span.disputed for span in spans],
    )


def unpack_found(untrusted: Found, texts: Sequence[str]) -> list[list[Span]]:
    by_segment: list[list[Span]] = [[] for _ in texts]
    details = (untrusted.values, untrusted.sources, untrusted.disputed)
    try:
        for stretch, value, sources, disputed in zip(
            stretches_of(untrusted.spans, texts), *details, strict=True
        ):
            segment, start, end, kind = stretch
            if by_segment[segment] and start < by_segment[segment][-1].end:
                raise FileFailure(FAILURE_CRASHED)
            by_segment[segment].append(Span(start, end, Kind(kind), value, tuple(sources.split()), disputed))
    except ValueError:
        raise FileFailure(FAILURE_CRASHED) from None
    return by_segment
