"""Notes each item's records while its changes are planned, and reads them back once it has shipped or not."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from deid_engine.dates import Order
from deid_engine.ensemble import Span
from deid_engine.passage import Role
from deid_engine.workflow.reading import Layout, Reader
from deid_engine.workflow.records import Record
from deid_engine.workflow.systems import System, Systems
from deid_engine.workflow.times import orders_in
from deid_engine.workflow.vocabulary import LIMITS
from scrubgate import file_formats
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item, SourceFile
from scrubgate.orchestrator.path_names import as_text
from scrubgate.orchestrator.planning import date_habits
from scrubgate.orchestrator.plans import Planned
from scrubgate.orchestrator.surveyed import batches_of

_LAYOUTS = {
    **dict.fromkeys(file_formats.TABLES, Layout.TABLE),
    "xml": Layout.TREE,
    "yaml": Layout.TREE,
    "json": Layout.JSON,
    "jsonl": Layout.JSON,
    "eml": Layout.MAIL,
    "mbox": Layout.MAILBOX,
}
_DATABASES = ("sqlite", "sql")


class Noted(NamedTuple):
    """Some of one item's records."""

    pickled: bytes
    of_rows: System
    of_messages: System
    ships: bool

    def __repr__(self) -> str:
        return f"Noted({len(self.pickled)} bytes)"

    def records(self) -> list[Record]:
        # Only this job can have written them: they come sealed, from its store or from one of its shards.
        return list(map(Record._make, pickle.loads(self.pickled)))


class Recorder:
    """Give it one item's batches in order."""

    def __init__(self, context: Context, item: Item, reader: Reader) -> None:
        self._store, self._item, self._reader = context.store, item, reader

    @classmethod
    def of(cls, context: Context, item: Item) -> "Recorder | None":
        is_too_large = item.format == "json" and item.size > LIMITS["json_document_bytes"]
        if not context.claim.wants_workflow or item.format not in _LAYOUTS or is_too_large:
            return None
        layout, order = _LAYOUTS[item.format], _date_order(context, item)
        return cls(
            context, item, Reader(context.business_ids, item.name, layout, order, context.profile.dates)
        )

    def add(self, planned: Planned) -> None:
        batch, reader = planned.batch, self._reader
        fields = [reader.field(Role(each.role), each.label, each.path) for each in batch.hint_table]
        changes: dict[int, list[tuple[Span, str]]] = defaultdict(list)
        for index, span, new in zip(planned.segments, planned.spans, planned.replacements, strict=True):
            changes[index].append((span, new))
        clocks = batch.clocks[:] or [0] * len(planned.texts)
        cells = zip(planned.texts, batch.hints[:], batch.records[:], clocks, strict=True)
        for index, (text, hint, record, clock) in enumerate(cells):
            if field := fields[hint]:
                reader.add(record, field, text, changes.get(index, ()), clock)
        self._keep(reader.take())

    def finish(self) -> None:
        self._keep(self._reader.take(is_last=True))

    def _keep(self, records: list[Record]) -> None:
        if records:
            self._store.append(self._item.stream("records"), _pickled(records))


def noted_in(context: Context, file: SourceFile) -> Iterator[Noted]:
    """Also the records that do not ship, since they joined before the scrub."""
    systems = Systems(
        {prefix: System(each.label, each.function or "") for prefix, each in context.claim.systems.items()}
    )
    return _noted(context, systems, file.item, as_text(file.path), ships=True, is_in_mail=False)


def _noted(
    context: Context, systems: Systems, item: Item, path: str, *, ships: bool, is_in_mail: bool
) -> Iterator[Noted]:
    ships, is_in_mail = ships and item.hold is None, is_in_mail or item.format in file_formats.MAIL
    of_rows = systems.of(path, is_a_database=item.format in _DATABASES, is_mail=is_in_mail)
    of_messages = systems.of(path, is_mail=True)
    held = item.held_records.keys() | item.unwritten_messages()
    _note_if_unplanned(context, item)
    for pickled in context.store.read(item.stream("records")):
        whole = Noted(pickled, of_rows, of_messages, ships)
        if not (ships and held):
            yield whole
            continue
        for is_held in (False, True):
            some = [each for each in whole.records() if (each.number in held) is is_held]
            yield whole._replace(pickled=_pickled(some), ships=not is_held)
    context.store.drop(item.stream("records"))
    for part in item.parts:
        inner = f"{path}/{part.path}" if part.path else path
        part_ships = ships and part.record not in item.held_records
        yield from _noted(context, systems, part, inner, ships=part_ships, is_in_mail=is_in_mail)


def _note_if_unplanned(context: Context, item: Item) -> None:
    """What lies inside something held is never planned, so its segments are still in the store."""
    if recorder := Recorder.of(context, item):
        for batch in batches_of(context.store, item):
            recorder.add(Planned(batch, batch.texts[:], [], [], []))
        recorder.finish()


def _date_order(context: Context, item: Item) -> Order:
    """Dates that are kept are not detected either, so nothing has looked at their order yet."""
    if context.profile.dates == "keep" and not context.policy.date_order:
        proven = Counter(
            order for batch in batches_of(context.store, item) for order in orders_in(batch.texts)
        )
        if proven:
            return max(Order, key=proven.__getitem__)
    return date_habits(context, item).order


def _pickled(records: list[Record]) -> bytes:
    return pickle.dumps(list(map(tuple, records)))
