"""The engine's passages and spans, to and from the columnar messages that carry them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from deid_engine.ensemble import Span
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.passage import Passage, Role
from deid_engine.sensitive import Mention
from scrubgate.v1.common_pb2 import FAILURE_CRASHED, SegmentBatch, SpanBatch
from scrubgate.v1.detector_pb2 import Found
from scrubgate.wire import FileFailure

_Stretch = Hit | Span | Mention  # Each opens with its start, its end and its kind.
_KINDS: dict[str, Kind] = {kind: kind for kind in Kind}


def passages_of(batch: SegmentBatch, column_kinds: Mapping[str, str] | None = None) -> Iterator[Passage]:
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
    return (Passage(text, *settings[hint]) for text, hint in zip(batch.texts, batch.hints, strict=True))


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
        spans=pack_stretches(by_segment),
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
            by_segment[segment].append(
                Span(start, end, _KINDS[kind], value, tuple(sources.split()), disputed)
            )
    except (KeyError, ValueError):
        raise FileFailure(FAILURE_CRASHED) from None
    return by_segment
