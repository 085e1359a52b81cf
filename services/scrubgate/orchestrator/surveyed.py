"""An item's stored batches, alone or beside what the survey found in them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrubgate.holds import Reason
from scrubgate.orchestrator.items import Held, Item
from scrubgate.orchestrator.store import Store
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.v1.detector_pb2 import Found
from scrubgate.wire import BATCH_CHARS, hints_of, in_batches, pack_columns


class Surveyed(NamedTuple):
    segments: SegmentBatch
    found: Found
    places: Found  # Of what earlier runs removed.

    def __repr__(self) -> str:
        return f"Surveyed({len(self.segments.texts)} texts)"


def batches_of(store: Store, item: Item) -> Iterator[SegmentBatch]:
    return map(SegmentBatch.FromString, store.read(item.stream("segments")))


def surveyed(store: Store, item: Item) -> Iterator[Surveyed]:
    batches = _stored(store, item)
    if item.format != "mbox":
        return batches
    # Each message is a batch so that a refresh can reuse its findings, and is too small for a call.
    return map(joined, in_batches(batches, lambda each: each.segments.ByteSize(), BATCH_CHARS))


def joined(batches: Sequence[Surveyed]) -> Surveyed:
    parts = [each.segments for each in batches]
    segments = pack_columns(
        [text for part in parts for text in part.texts[:]],
        [hint for part in parts for hint in hints_of(part)],
        [record for part in parts for record in part.records[:]],
    )
    for name in ("people", "clocks"):
        if any(columns := [getattr(part, name)[:] for part in parts]):
            for part, column in zip(parts, columns, strict=True):
                getattr(segments, name).extend(column or [0] * len(part.texts))
    whole, first = Surveyed(segments, Found(), Found()), 0
    for each in batches:
        _append(whole.found, each.found, first)
        _append(whole.places, each.places, first)
        first += len(each.segments.texts)
    return whole


def _append(whole: Found, part: Found, first_segment: int) -> None:
    whole.MergeFrom(part)
    if own := part.spans.segments[:]:
        whole.spans.segments[-len(own) :] = [first_segment + segment for segment in own]


def _stored(store: Store, item: Item) -> Iterator[Surveyed]:
    founds, places = (map(Found.FromString, store.read(item.stream(what))) for what in ("found", "places"))
    for segments in batches_of(store, item):
        if (found := next(founds, None)) is None:  # A missing record never means clean.
            raise Held(Reason.DETECTOR_FAILED)
        yield Surveyed(segments, found, next(places, Found()))
