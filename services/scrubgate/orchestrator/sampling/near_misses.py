"""Keeps a few of the values that a model doubted in the survey. The sampler seeks them in the copy."""

from scrubgate.desk.sample import Queue
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.sampling.draws import QUEUE_SIZES
from scrubgate.spans import stretches_of
from scrubgate.v1.common_pb2 import SegmentBatch, SpanBatch


def note_near_misses(item: Item, batch: SegmentBatch, untrusted: SpanBatch) -> None:
    if untrusted.starts and (room := QUEUE_SIZES[Queue.NEAR_MISS] - len(item.near_misses)) > 0:
        texts = batch.texts[:]
        stretches = stretches_of(untrusted, texts)[:room]
        item.near_misses.update(texts[index][start:end] for index, start, end, _ in stretches)
