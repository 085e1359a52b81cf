"""The survey: every stored segment goes through the detector once."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import TypeVar

from deid_engine import dates
from deid_engine.kinds import Kind
from scrubgate.errors import JobFailure
from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import CALENDAR_FIELD_SOURCE, Held, Item
from scrubgate.orchestrator.originals import note_originals
from scrubgate.orchestrator.overlap import answered
from scrubgate.orchestrator.recall import Recall
from scrubgate.orchestrator.workers import holding
from scrubgate.v1 import detector_pb2 as pb
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.wire import pack, unpack

Batch = tuple[Item, SegmentBatch]
Reply = TypeVar("Reply")

_CALL_CHARS = 48_000
# One core waits while the rules read the first call, and while the last one's hits are judged.
_CALL_CHARS_OF_THE_SMALL_MODEL = 12_000
# Each call has the span model go through all its weights, which takes seconds however little it reads.
_CALL_CHARS_OF_THE_ENSEMBLE = 320_000
_MOST_CALLS = 10
_DATE_KINDS = frozenset({Kind.DATE, Kind.DOB})
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])\d\d?[./-]\d")


def configure(context: Context) -> dict[str, str]:
    """Gives the hashes of the models that run, by alias."""
    policy, profile = context.policy, context.profile
    request = pb.ConfigureRequest(
        countries=policy.countries,
        kept_kinds=sorted(profile.kept_kinds),
        age_cap=profile.age_cap or 0,
        rule_groups=profile.rule_groups,
        fallback_allowed=profile.fallback_allowed,
        full_read=policy.full_read,
        deny_terms=policy.deny_terms,
        allow_terms=policy.allow_terms,
        owner_terms=context.claim.owner_terms,
        keep_patterns=policy.keep_patterns,
        extra_patterns=[
            pb.ExtraPattern(pattern=each.pattern, kind=each.kind) for each in policy.extra_patterns
        ],
    )
    untrusted = _for_the_job(context, context.workers.detector.Configure, request)
    # While the detector takes one call's lessons, each of its crew has another and one more waits.
    context.workers.detector_calls = min((untrusted.crew_size or 1) + 2, _MOST_CALLS)
    return dict(untrusted.model_hashes)


def survey(context: Context, items: Sequence[Item]) -> None:
    """Ends with the job's known values frozen."""
    for columns in _calls(context, _stored(context, items, "samples")):
        with contextlib.suppress(Held):  # The same text comes round again below, where it can be held.
            _classify(context, columns)
    done, total = 0, sum(item.characters for item in items)
    context.progress("Detecting", done, total)
    calls = _calls(context, _stored(context, items, "segments"))
    # The large models' memory grows with each call that they work on.
    at_once = 1 if context.claim.detectors == "ensemble" else context.workers.detector_calls
    for batches, reply in answered(partial(_detected, context), calls, at_once):
        _keep(context, batches, reply)
        done += sum(_characters(batch) for _, batch in batches)
        context.progress("Detecting", done, total)
    context.progress("Detecting", total, total)
    if context.redactions:
        _recall(context, items, Recall(context.redactions, context.exemptions))
    if context.originals:
        note_originals(context, items, context.originals)
    frozen = _for_the_job(context, context.workers.detector.Freeze, pb.FreezeRequest())
    context.tally.figures["known_values"] = frozen.known_values
    context.tally.figures["recalled"] = frozen.recalled


def _recall(context: Context, items: Sequence[Item], recall: Recall) -> None:
    for item in items:
        founds = map(pb.Found.FromString, context.store.read(item.stream("found")))
        with holding(item):
            for (_, batch), found in zip(_stored(context, [item], "segments"), founds, strict=False):
                context.store.append(
                    item.stream("places"), recall.places_in(batch, found).SerializeToString()
                )
    if context.originals:
        for span in recall.values():
            context.originals.note(span, "")
    for lessons in recall.lessons():
        _for_the_job(context, context.workers.detector.Recall, pb.RecallRequest(lessons=lessons))
    context.tally.figures["lifted"] = len(recall.lifted)


def _for_the_job(context: Context, method: Callable[..., Reply], request: object) -> Reply:
    try:
        return context.workers.ask(method, request)
    except Held:
        raise JobFailure("The detector failed on the job as a whole; try `scrubgate doctor`.") from None


def _stored(context: Context, items: Iterable[Item], what: str) -> Iterator[Batch]:
    for item in items:
        yield from ((item, SegmentBatch.FromString(raw)) for raw in context.store.read(item.stream(what)))


def _calls(context: Context, batches: Iterable[Batch]) -> Iterator[list[Batch]]:
    of_models = {"ensemble": _CALL_CHARS_OF_THE_ENSEMBLE, "ner": _CALL_CHARS_OF_THE_SMALL_MODEL}
    most = of_models.get(context.claim.detectors, _CALL_CHARS)
    call: list[Batch] = []
    characters = 0
    for batch in batches:
        call.append(batch)
        characters += _characters(batch[1]) + len(batch[1].texts)
        if characters >= most:
            yield call
            call, characters = [], 0
    if call:
        yield call


def _characters(batch: SegmentBatch) -> int:
    return sum(map(len, batch.texts[:]))


def _classify(context: Context, columns: list[Batch]) -> None:
    samples = pack(
        sample._replace(record=number)
        for number, (_, column) in enumerate(columns)
        for sample in unpack(column)
    )
    kinds = context.workers.ask(context.workers.detector.Classify, pb.ClassifyRequest(samples=samples)).kinds
    for number, (item, column) in enumerate(columns):
        if number in kinds:
            item.column_kinds[column.hint_table[0].path] = kinds[number]


def _detected(context: Context, batches: list[Batch]) -> pb.DetectResponse | None:
    work = [pb.Work(segments=batch, column_kinds=item.column_kinds) for item, batch in batches]
    try:
        reply: pb.DetectResponse = context.workers.ask(
            context.workers.detector.Detect, pb.DetectRequest(work=work)
        )
    except Held:
        return None
    return reply


def _keep(context: Context, batches: list[Batch], reply: pb.DetectResponse | None) -> None:
    if reply is None:
        if len(batches) == 1:
            batches[0][0].hold = Reason.DETECTOR_FAILED
        else:
            for single in batches:
                _keep(context, [single], _detected(context, [single]))
        return
    for (item, batch), found in zip(batches, reply.found, strict=True):
        context.store.append(item.stream("found"), found.SerializeToString())
        kinds = found.spans.kinds[:]
        _note_dates(context, item, kinds, found.values[:])
        _note_calendar_fields(item, batch, kinds, found)
    context.tally.figures["near_misses"] += sum(len(each.starts) for each in reply.near_misses)
    context.tally.failed_detectors.update(reply.failed)
    context.tally.languages.update(dict(reply.languages))
    context.tally.health_signs.update(dict(reply.health_signs))


def _note_dates(context: Context, item: Item, kinds: list[str], values: list[str]) -> None:
    """A date such as 25/12/2020 tells how to read 03/04/2020 beside it."""
    dated = list(compress(zip(kinds, values, strict=False), map(_DATE_KINDS.__contains__, kinds)))
    if not item.year:
        years = (dates.year_of(value) for kind, value in dated if kind == Kind.DATE)
        item.year = next(filter(None, years), None)
    if _NUMERIC_DATE.search("\n".join(value for _, value in dated)):
        numeric = (value for _, value in set(dated) if _NUMERIC_DATE.search(value))
        orders = Counter(filter(None, map(dates.order_of, numeric)))
        item.date_orders.update(orders)
        context.date_orders.update(orders)


def _note_calendar_fields(item: Item, batch: SegmentBatch, kinds: list[str], found: pb.Found) -> None:
    sources = found.sources[:]
    if CALENDAR_FIELD_SOURCE not in sources:
        item.has_dates |= Kind.DATE in kinds
        return
    for segment, kind, source in zip(found.spans.segments, kinds, sources, strict=False):
        if source == CALENDAR_FIELD_SOURCE and segment < len(batch.hints):
            item.calendar_fields.add(batch.hint_table[batch.hints[segment]].label)
        elif kind == Kind.DATE:
            item.has_dates = True
