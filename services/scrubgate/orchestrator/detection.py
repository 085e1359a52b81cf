"""The survey: every stored segment goes through the detector once, in this job or an earlier one."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import compress, islice

from deid_engine import dates
from deid_engine.kinds import Kind
from scrubgate.holds import Reason
from scrubgate.orchestrator.calls import Batch, in_calls, stored
from scrubgate.orchestrator.column_kinds import classify
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.findings import Findings
from scrubgate.orchestrator.items import CALENDAR_FIELD_SOURCE, Held, Item
from scrubgate.orchestrator.overlap import answered
from scrubgate.orchestrator.recall import Recall
from scrubgate.orchestrator.sampling.near_misses import note_near_misses
from scrubgate.orchestrator.workers import holding
from scrubgate.step_names import Step
from scrubgate.v1 import detector_pb2 as pb
from scrubgate.v1.common_pb2 import SegmentBatch

LESSONS = "lessons"  # The stream in which a shard gathers what the freeze must learn.
_MOST_CALLS = 10
_LOOKED_UP_AT_ONCE = 64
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
        marked_misses=context.claim.marked_misses,
        allow_terms=policy.allow_terms,
        owner_terms=context.claim.owner_terms,
        keep_patterns=policy.keep_patterns,
        extra_patterns=[
            pb.ExtraPattern(pattern=each.pattern, kind=each.kind) for each in policy.extra_patterns
        ],
    )
    untrusted = context.workers.insist(context.workers.detector.Configure, request)
    # While the detector takes one call's lessons, each of its crew has another and one more waits.
    context.workers.detector_calls = min((untrusted.crew_size or 1) + 2, _MOST_CALLS)
    return dict(untrusted.model_hashes)


def findings_of(context: Context, model_hashes: Mapping[str, str]) -> Findings | None:
    """An upgrade, or any change to what is sought, starts afresh. So does a new year, for the age cap."""
    return context.findings and context.findings.under(
        context.workers.code_hash("detector"),
        sorted(model_hashes.items()),
        context.claim.model_dump_json(include={"profile", "detectors", "policy", "owner_terms"}),
        datetime.now(UTC).year,
    )


def detect(context: Context, items: Sequence[Item], findings: Findings | None) -> None:
    """Fills each item's `found` stream, and teaches the detector what is in it."""
    classify(context, items, findings)
    done, total = 0, sum(item.characters for item in items)
    context.progress("Detecting", done, total)
    batches = stored(context, items, "segments")
    calls = in_calls(context, _looked_up(context, batches, findings) if findings else batches)
    # The large models' memory grows with each call that they work on.
    at_once = 1 if context.claim.detectors == "ensemble" else context.workers.detector_calls
    for call, _ in answered(partial(_answer, context, findings), calls, at_once):
        for batch in call:
            _keep(context, batch)
            done += batch.characters
        context.progress("Detecting", done, total)
    context.progress("Detecting", total, total)
    context.tally.figures["surveyed_characters"] += done


def seek_earlier(context: Context, items: Iterable[Item], recall: Recall) -> None:
    """Fills each item's `places` stream with what earlier runs of the deal removed."""
    for item in items:
        founds = map(pb.Found.FromString, context.store.read(item.stream("found")))
        with holding(item):
            for batch, found in zip(stored(context, [item], "segments"), founds, strict=False):
                places = recall.places_in(batch.segments, found)
                context.store.append(item.stream("places"), places.SerializeToString())


def _looked_up(context: Context, batches: Iterator[Batch], findings: Findings) -> Iterator[Batch]:
    while some := list(islice(batches, _LOOKED_UP_AT_ONCE)):
        slots = [findings.slot(_question(batch)) for batch in some]
        for batch, slot, answer in zip(some, slots, findings.shelf.get(slots), strict=True):
            batch.slot, batch.finding = slot, None if answer is None else pb.Finding.FromString(answer)
            if batch.finding and batch.finding.failed and context.step is not Step.REWRITE:
                batch.finding = None  # The model that failed gets another try.
            context.tally.figures["reused_characters"] += batch.characters if batch.finding else 0
        yield from some


def _question(batch: Batch) -> bytes:
    """Without the numbers of its records, which shift when a mailbox loses a message."""
    unnumbered = SegmentBatch()
    unnumbered.CopyFrom(batch.segments)
    del unnumbered.records[:], unnumbered.people[:]
    return json.dumps(batch.item.column_kinds).encode() + unnumbered.SerializeToString()


def _answer(context: Context, findings: Findings | None, call: list[Batch]) -> None:
    if context.step is Step.REWRITE:  # What the freeze has not heard of cannot ship.
        return
    if earlier := [batch.finding.lessons for batch in call if batch.finding]:
        context.workers.insist(context.workers.detector.Learn, pb.LearnRequest(lessons=earlier))
    new = [batch for batch in call if batch.finding is None]
    if new and not _detected(context, new) and len(new) > 1:
        for single in new:
            _detected(context, [single])
    if findings:
        findings.shelf.put(
            {each.slot: each.finding.SerializeToString() for each in new if each.slot and each.finding}
        )


def _detected(context: Context, batches: list[Batch]) -> bool:
    work = [pb.Work(segments=batch.segments, column_kinds=batch.item.column_kinds) for batch in batches]
    try:
        reply = context.workers.ask(context.workers.detector.Detect, pb.DetectRequest(work=work))
    except Held:
        return False
    for batch, finding in zip(batches, reply.findings, strict=True):
        batch.finding = finding
    return True


def _keep(context: Context, batch: Batch) -> None:
    item, finding, tally = batch.item, batch.finding, context.tally
    if finding is None:
        item.hold = item.hold or Reason.DETECTOR_FAILED
        return
    context.store.append(item.stream("found"), finding.found.SerializeToString())
    if context.step is Step.SURVEY:
        context.store.append(LESSONS, finding.lessons.SerializeToString())
    kinds = finding.found.spans.kinds[:]
    _note_dates(context, item, kinds, finding.found.values[:])
    _note_calendar_fields(item, batch.segments, kinds, finding.found)
    note_near_misses(item, batch.segments, finding.near_misses)
    tally.figures["near_misses"] += len(finding.near_misses.starts)
    tally.failed_detectors.update(finding.failed)
    tally.languages.update(dict(finding.languages))
    tally.health_signs.update(dict(finding.health_signs))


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
