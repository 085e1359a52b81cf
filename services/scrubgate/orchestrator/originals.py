"""Goes through what the survey found, since realistic surrogates must agree and must not be real."""

from collections.abc import Iterable

from deid_engine.surrogates.originals import Originals
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.sightings import Sightings
from scrubgate.orchestrator.surveyed import batches_of
from scrubgate.orchestrator.workers import holding
from scrubgate.spans import spans_of
from scrubgate.v1.detector_pb2 import Found


def note_originals(context: Context, items: Iterable[Item], originals: Originals) -> None:
    for item in items:
        sightings, store = Sightings(item), context.store
        batches = batches_of(store, item)
        with holding(item):
            for batch, found in zip(
                batches, map(Found.FromString, store.read(item.stream("found"))), strict=False
            ):
                labels, hints = [hint.label for hint in batch.hint_table], batch.hints[:]
                segments, spans = spans_of(found, batch.texts[:])
                for index, span in zip(segments, spans, strict=True):
                    originals.note(span, labels[hints[index]])
                originals.note_sightings(sightings.add(batch, segments, spans))
        originals.note_sightings(sightings.finish())
