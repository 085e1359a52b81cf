"""Gathers stored batches into calls of the size that suits the detectors."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.shelf import Slot
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.v1.detector_pb2 import Finding

_CALL_CHARS = {
    "rules": 48_000,
    # One core waits while the rules read the first call, and while the last one's hits are judged.
    "ner": 12_000,
    # Each call has the span model go through all its weights, which takes seconds however little it reads.
    "ensemble": 320_000,
}
_READ_FOR_EACH_UNREAD = 40  # So that a refresh's few new texts still share their calls.


@dataclass(repr=False)
class Batch:
    item: Item
    segments: SegmentBatch
    characters: int
    slot: Slot | None = None
    finding: Finding | None = None


def stored(context: Context, items: Iterable[Item], what: str) -> Iterator[Batch]:
    for item in items:
        for segments in map(SegmentBatch.FromString, context.store.read(item.stream(what))):
            yield Batch(item, segments, sum(map(len, segments.texts[:])))


def in_calls(context: Context, batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    """Those that have their finding ride along, so that all stay in order."""
    call: list[Batch] = []
    unread = read = 0
    most = _CALL_CHARS[context.claim.detectors]
    for batch in batches:
        call.append(batch)
        if batch.finding is None:
            unread += batch.characters + len(batch.segments.texts)
        else:
            read += batch.characters + batch.finding.ByteSize()
        if unread >= most or read >= most * _READ_FOR_EACH_UNREAD:
            yield call
            call, unread, read = [], 0, 0
    if call:
        yield call
