"""Writes an item's clean bytes into the store, innermost parts first, and passes them through the gates."""

import codecs
from collections.abc import Iterator
from datetime import UTC, datetime

from deid_engine import inline_json
from deid_engine.passage import Role
from scrubgate import file_formats
from scrubgate.holds import RELEASABLE, Reason
from scrubgate.orchestrator import media
from scrubgate.orchestrator.census import Enumerator
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.enforcement import Enforcement
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.held_messages import source_numbers
from scrubgate.orchestrator.items import MAX_CLEAN_BYTES, Held, Item
from scrubgate.orchestrator.leftovers import Removed
from scrubgate.orchestrator.normalizing import normalize
from scrubgate.orchestrator.output import clean_time
from scrubgate.orchestrator.planning import Planner
from scrubgate.orchestrator.plans import Outcome, Planned
from scrubgate.orchestrator.sampling.sampler import Sampler
from scrubgate.orchestrator.sightings import NoteTaker
from scrubgate.orchestrator.tables import Rows
from scrubgate.orchestrator.tally import Tally
from scrubgate.orchestrator.workers import holding
from scrubgate.orchestrator.workflow.noting import Recorder
from scrubgate.v1.parser_pb2 import ApplyRequest, CleanPart, EditBatch
from scrubgate.v1.recheck_pb2 import CheckResponse

_GATES = (
    Reason.OWNER_IDENTITY,
    Reason.RESIDUAL,
    Reason.RECHECK_HIT,
)  # The first that objects names the hold.
_BLANK = b" \t\r\n\0" + codecs.BOM_UTF8 + codecs.BOM_UTF16


def rewrite(context: Context, item: Item, gates: Tally, tables_at: str = "") -> Outcome:
    """Afterwards the item is held, or its `clean` stream may ship. `gates` counts what the gates saw.

    Its tables are normalized if `tables_at` gives its path.
    """
    outcome = Outcome()
    if item.hold is None and not item.only_a_path:
        with holding(item):
            if item.format in file_formats.MEDIA:
                outcome = _plan(context, item, removed := Removed())
                media.clean(context, item, removed, outcome)
            else:
                outcome = _plan(context, item)
                _rewrite_parts(context, item, outcome, gates, tables_at)
                _apply(context, item)
            # An essential part is read again with the file around it, but for media, which are slow to read.
            if not item.essential or item.format in file_formats.MEDIA:
                _gate(context, item, outcome, gates)
            if tables_at and item.clean_format in file_formats.NORMALIZABLE:
                normalize(context, item, tables_at, outcome, gates)
    spent = (item.stream(what) for what in ("bytes", "segments", "samples", "found", "places", "edits"))
    context.store.drop(*spent, *(part.stream("clean") for part in item.parts))
    return outcome


def share_rewritten(item: Item) -> float:
    """Its text is gone through twice: to plan, and at the gates."""
    return item.characters_passed / max(2 * item.characters, 1)


def _plan(context: Context, item: Item, removed: Removed | None = None) -> Outcome:
    planner, stream = Planner(context, item), item.stream("edits")
    unchanged: set[str] = set()
    first, enumerator = 0, Enumerator(context, item, planner.outcome.tally.census)
    recorder = Recorder.of(context, item)
    for planned in _with_people_in_mind(context, item, planner):
        enumerator.add(planned)
        if recorder:
            recorder.add(planned)
        if removed:
            for segment, changes in planned.by_segment():
                removed.note(segment, changes)
        unchanged.update(planned.left_as_written())
        edits = EditBatch(
            segments=[first + segment for segment in planned.segments],
            starts=[span.start for span in planned.spans],
            ends=[span.end for span in planned.spans],
            replacements=_as_written(planned),
        )
        context.store.append(stream, edits.SerializeToString())
        first += len(planned.texts)
        item.characters_passed += sum(map(len, planned.texts))
    if recorder:
        recorder.finish()
    if item.hold:
        raise Held(item.hold)
    enumerator.finish()
    planner.outcome.lookalikes = planner.outcome.lookalikes.without(unchanged)
    planner.outcome.lookalikes.update(item.path_lookalikes)
    return planner.outcome


def _as_written(planned: Planned) -> list[str]:
    """The quotes are only for the file: the gates and the deal know a stand-in without them."""
    may_hold_json = [Role(hint.role) in inline_json.ROLES for hint in planned.batch.hint_table]
    texts, hints = planned.texts, planned.batch.hints[:]
    return [
        inline_json.quoted_if_bare(texts[index], span, new)
        if span.start and may_hold_json[hints[index]]
        else new
        for index, span, new in zip(planned.segments, planned.spans, planned.replacements, strict=True)
    ]


def _with_people_in_mind(context: Context, item: Item, planner: Planner) -> Iterator[Planned]:
    """Its batches, with k enforced and measured, and with notes taken for the linkage table."""
    k = context.policy.k_anonymity
    enforcement = Enforcement(context, item, k) if k and item.format in file_formats.TABLES else None
    rows, notes = Rows(context, item), context.graph and NoteTaker(context.graph, context.store, item)
    for planned in planner.batches():
        planned = enforcement.mended(planned, planner.outcome) if enforcement else planned
        records = rows.add(planned)
        if notes:
            notes.add(planned, records)
        yield planned
    records = rows.finish()
    if notes:
        notes.finish(records)
    item.tables = list(rows.measured().values())
    if enforcement:
        enforcement.conclude(item.tables, planner.outcome)


def _rewrite_parts(context: Context, item: Item, outcome: Outcome, gates: Tally, tables_at: str) -> None:
    has_members = tables_at and item.format in (*file_formats.ARCHIVES, "gzip")
    for part in item.parts:
        if part.record not in item.held_records:
            inside = f"{tables_at}/{part.clean_path}".rstrip("/") if has_members else ""
            inner = rewrite(context, part, gates, inside)
            if part.hold is None:
                outcome.add(inner)
            elif part.essential:
                raise Held(part.hold)


def _apply(context: Context, item: Item) -> None:
    size, is_blank = 0, True
    for untrusted_chunk in context.workers.apply(item, _changes(context, item)):
        size += len(untrusted_chunk)
        if size > MAX_CLEAN_BYTES:
            raise Held(Reason.LIMIT_SIZE)
        is_blank = is_blank and not untrusted_chunk.strip(_BLANK)
        context.store.append(item.stream("clean"), untrusted_chunk)
    # With every record held, an empty file would ship and count as cleaned.
    if is_blank and (codes := [*item.held_records.values(), *item.held_lines.values()]):
        raise Held(min(codes, key=RELEASABLE.__contains__))


def _changes(context: Context, item: Item) -> Iterator[ApplyRequest]:
    for edits in context.store.read(item.stream("edits")):
        yield ApplyRequest(edits=EditBatch.FromString(edits))
    yield ApplyRequest(edits=EditBatch(held_records=sorted(item.held_records)))
    for part in item.parts:
        is_held = part.hold is not None or part.record in item.held_records
        path = "" if part.hold == Reason.NEVER_SHARE else part.clean_path
        modified = int(clean_time(part.modified, datetime.now(UTC), context.file_time_weeks))
        texts = () if is_held else part.texts
        yield ApplyRequest(
            part=CleanPart(
                held=is_held, path=path, extension=part.new_extension, modified=modified, texts=texts
            )
        )
        if not is_held:
            yield from (ApplyRequest(part_chunk=chunk) for chunk in context.store.read(part.stream("clean")))


def _gate(context: Context, item: Item, outcome: Outcome, gates: Tally) -> None:
    objections = _objections(context, item, outcome, gates)
    gates.figures["gate_checked"] += not item.place
    if objections and item.clean_format == "mbox" and 0 not in objections:
        item.held_records |= source_numbers(item, objections)
        context.store.drop(item.stream("clean"))
        _apply(context, item)
        objections = _objections(context, item, outcome, gates)
    if objections:
        raise Held(min(objections.values(), key=_GATES.index))


def _objections(context: Context, item: Item, outcome: Outcome, gates: Tally) -> dict[int, Reason]:
    """By the re-check's number of the record that each is in."""
    objections: dict[int, Reason] = {}
    sampler, clean = Sampler(context, item, outcome), context.store.read(item.stream("clean"))

    def on_read(untrusted: CheckResponse) -> None:
        item.characters_passed += sum(map(len, untrusted.readings.texts[:]))
        sampler.read(untrusted)

    for hit in gate_hits(context, item, clean, outcome.lookalikes, on_read):
        gates.gate_hits[hit.kind] += 1
        earlier = objections.get(record := hit.reading.record, hit.reason)
        objections[record] = min(earlier, hit.reason, key=_GATES.index)
        item.first_gate_hit = item.first_gate_hit or hit
    if not objections:
        sampler.passed()
    return objections
