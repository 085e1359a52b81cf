"""Feeds a file's spans to the engine's pairing, and notes what the linkage table will need."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from deid_engine.ensemble import Span
from deid_engine.identity.graph import Graph
from deid_engine.identity.linkage import LISTS, Traits
from deid_engine.identity.pairing import Pairing, Sighting
from deid_engine.identity.threads import Message, greeted_name
from deid_engine.kinds import Kind
from scrubgate import file_formats
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.plans import Planned
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.tables import Record
from scrubgate.v1.common_pb2 import ROLE_PROSE, SegmentBatch

# Elsewhere, two fields that are near each other say nothing of whose they are.
_OF_RECORDS = (*file_formats.TABLES, *file_formats.GIT, "vcard")


class Notes(NamedTuple):
    """Of one batch."""

    written: set[tuple[Kind, str, str]]  # A value, and what it became.
    subjects: dict[int, bytes | str]  # Whom each record is about: a sighting as it is stored, or only a name.
    traits: dict[int, Traits]
    messages: dict[int, Message]


class Sightings:
    """Give it one item's batches in order."""

    def __init__(self, item: Item) -> None:
        self._has_records = item.format in _OF_RECORDS
        self._pairing = Pairing(is_one_record=item.format == "json")

    def add(self, batch: SegmentBatch, segments: Sequence[int], spans: Sequence[Span]) -> list[Sighting]:
        texts, hints, records, people = batch.texts[:], batch.hints[:], batch.records[:], batch.people[:]
        places = [(each.label, each.path if self._has_records else "") for each in batch.hint_table]
        for index, own in groupby(zip(segments, spans, strict=True), key=lambda pair: pair[0]):
            person = people[index] if people else 0
            label, path = places[hints[index]]
            self._pairing.add(texts[index], [span for _, span in own], label, path, records[index], person)
        return self._pairing.take()

    def finish(self) -> list[Sighting]:
        return self._pairing.take(is_last=True)


class NoteTaker:
    def __init__(self, graph: Graph, store: Store, item: Item) -> None:
        self._graph, self._store, self._item = graph, store, item
        self._sightings = Sightings(item)
        self._is_mail = item.format in file_formats.MAIL
        self._messages: dict[int, Message] = {}

    def add(self, planned: Planned, records: list[Record]) -> None:
        numbers, held = planned.batch.records[:], self._item.held_records
        written = {
            (span.kind, span.value, new.partition("\n")[0].strip())
            for index, span, new in zip(planned.segments, planned.spans, planned.replacements, strict=True)
            if span.kind in LISTS and span.value and numbers[index] not in held
        }
        if self._is_mail:
            self._note_mail(planned)
        self._keep(written, self._sightings.add(planned.batch, planned.segments, planned.spans), records, {})

    def finish(self, records: list[Record]) -> None:
        self._keep(set(), self._sightings.finish(), records, self._messages)

    def _keep(
        self,
        written: set[tuple[Kind, str, str]],
        sightings: Iterable[Sighting],
        records: list[Record],
        messages: dict[int, Message],
    ) -> None:
        subjects: dict[int, bytes | str] = {}
        for sighting in sightings:
            stored = self._graph.add(sighting)
            if sighting.is_subject:
                subjects[sighting.record] = stored or " ".join(sighting.name)
            if stored and self._is_mail:
                self._message(sighting.record).participants.append(stored)
        traits = {
            number: tuple([(str(column.quasi), value.strip()) for column, value, _ in row])
            for number, _, row in records
            if row
        }
        self._store.append(
            self._item.stream("notes"), pickle.dumps(Notes(written, subjects, traits, messages))
        )

    def _note_mail(self, planned: Planned) -> None:
        batch = planned.batch
        for index, span, new in zip(planned.segments, planned.spans, planned.replacements, strict=True):
            hint, message = batch.hint_table[batch.hints[index]], self._message(batch.records[index])
            if hint.label.lower() == "message-id":
                message.own_id = message.own_id or new
            elif hint.label.lower() == "references":
                message.references.append(new)
            elif hint.label.lower() == "in-reply-to":
                message.replies_to.append(new)
            elif hint.role == ROLE_PROSE and (given := greeted_name(planned.texts[index], span)):
                message.greeted[new] = given

    def _message(self, record: int) -> Message:
        return self._messages.setdefault(record, Message())


def notes_on(store: Store, item: Item) -> Iterator[Notes]:
    # Only this process can have written them: the store's key never leaves it.
    return map(pickle.loads, store.read(item.stream("notes")))
