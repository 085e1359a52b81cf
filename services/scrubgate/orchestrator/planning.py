"""Turns an item's spans into edits, and decides which of its records are held."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, compress, filterfalse, repeat
from operator import attrgetter

from deid_engine import stand_ins
from deid_engine.dates import Order
from deid_engine.ensemble import Span
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.replacements import DateHabits
from deid_engine.sensitive import Category
from scrubgate import file_formats, holds
from scrubgate.orchestrator import fixed_terms
from scrubgate.orchestrator.business import has_business_ids, with_business_ids
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.counting import Replacements
from scrubgate.orchestrator.exclusion import Excluder
from scrubgate.orchestrator.items import CALENDAR_FIELD_SOURCE, Held, Item
from scrubgate.orchestrator.overlap import answered
from scrubgate.orchestrator.plans import SENSITIVE_SOURCES, Change, Outcome, Planned, without_lines
from scrubgate.orchestrator.recall import with_places
from scrubgate.orchestrator.sensitive_holds import SensitiveHolds
from scrubgate.orchestrator.surveyed import Surveyed, surveyed
from scrubgate.policy import DROP, KEEP
from scrubgate.spans import Spans, spans_of, stretches_of
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import ROLE_NUMBER, SegmentBatch
from scrubgate.v1.detector_pb2 import Found, ResolveRequest, ResolveResponse
from scrubgate.wire import Hint, Segment, unpack

_ROLES: dict[int, Role] = {role: role for role in Role}
_CALLS_AHEAD = 2
_POLICY = (f"{Detector.STRUCTURE}:policy",)


class Planner:
    def __init__(self, context: Context, item: Item) -> None:
        self._context = context
        self._item = item
        self._habits = date_habits(context, item)
        # A lone `month` column, with no date beside it to compare, tells nothing of the offset.
        self._has_a_lone_calendar_field = (
            not item.has_dates and len(item.calendar_fields) == 1 and context.profile.dates != "year"
        )
        self._is_a_health_record = item.format in file_formats.HEALTH
        self._excluder = context.exclusions and Excluder(context.exclusions, item)
        self.outcome = Outcome()
        self._sensitive = SensitiveHolds(context, item, self.outcome.tally)
        self._counter = Replacements(item, self.outcome.tally)

    def changes(self) -> Iterator[tuple[Segment, list[Change]]]:
        """Every segment in file order."""
        return chain.from_iterable(planned.by_segment() for planned in self.batches())

    def batches(self) -> Iterator[Planned]:
        """A sensitive segment marks its record, or the item, as held."""
        for batch, reply in answered(self._resolve, surveyed(self._context.store, self._item), _CALLS_AHEAD):
            planned = self._of_batch(batch.segments, reply, batch.places)
            if self._context.redactions is not None:
                self._context.redactions.note(planned.removals())
            yield planned
        self._counter.finish()

    def _resolve(self, batch: Surveyed) -> ResolveResponse:
        workers, request = self._context.workers, ResolveRequest(segments=batch.segments, found=batch.found)
        reply: ResolveResponse = workers.ask(workers.detector.Resolve, request)
        return reply

    def _of_batch(self, batch: SegmentBatch, reply: ResolveResponse, earlier: Found) -> Planned:
        self.outcome.tally.figures["allowed"] += reply.allowed
        texts = batch.texts[:]
        found, mentions = spans_of(reply.found, texts), defaultdict(list)
        found = with_places(found, earlier, texts) if earlier.values else found
        for index, start, _, category in stretches_of(reply.sensitive, texts):
            mentions[index].append((start, Category(category)))
        spans = self._with_business_ids(batch, found)
        labels = {hint.label for hint in batch.hint_table} if self._is_a_health_record else set()
        is_special = self._has_a_lone_calendar_field or file_formats.MAKER in labels
        is_special |= any(map(_is_a_fixed_term, batch.hint_table))
        if mentions or self._context.policy.fields or is_special:
            planned = self._one_by_one(batch, spans, mentions)
        else:
            roles = [_ROLES[hint.role] for hint in batch.hint_table]
            hints = batch.hints[:]
            places = [texts[each] for each in spans.segments], [roles[hints[each]] for each in spans.segments]
            planned = Planned(batch, texts, *spans, self._replacements(spans.spans, *places))
        if self._excluder and (lines := self._excluder.hold(batch, texts, found)):
            planned = planned.without(lines)
        self._count(planned, file_formats.ECHO in labels)
        return planned

    def _with_business_ids(self, batch: SegmentBatch, found: Spans) -> Spans:
        if not has_business_ids(self._context, self._item):
            return found
        spans, displaced = with_business_ids(self._context, self._item, batch, found)
        if self._context.redactions is not None:
            self._context.redactions.note(displaced)
        self.outcome.tally.hits.update(
            Detector.OWNER for *_, span in displaced if Detector.OWNER in span.detectors
        )
        return spans

    def _one_by_one(
        self, batch: SegmentBatch, found: Spans, mentions: Mapping[int, list[tuple[int, Category]]]
    ) -> Planned:
        planned, segments = Planned(batch, batch.texts[:], [], [], []), unpack(batch)
        has_field_rules = bool(self._context.policy.fields)
        for index, spans in enumerate(found.by_segment(len(segments))):
            if spans or index in mentions or has_field_rules:
                for span, replacement in self._of_segment(segments[index], spans, mentions.get(index, [])):
                    planned.segments.append(index)
                    planned.spans.append(span)
                    planned.replacements.append(replacement)
        return planned

    def _of_segment(
        self, segment: Segment, spans: list[Span], mentions: list[tuple[int, Category]]
    ) -> list[Change]:
        action = self._context.field_rules.action(segment.hint, [self._item.name])
        if action == DROP:
            self.outcome.tally.figures["dropped_fields"] += 1
            nothing = "null" if Role(segment.hint.role) is Role.NUMBER else ""
            return [Change(Span(0, len(segment.text), Kind.ID, "", _POLICY), nothing)]
        if mentions and self._sensitive.holds_religion_field(segment):
            return [Change(Span(0, len(segment.text), Kind.ID, "", SENSITIVE_SOURCES), "null")]
        lines = self._sensitive.lines_to_delete(segment, mentions) if mentions else []
        if self._is_a_health_record:
            spans = [
                span
                for span in spans
                if Detector.OWNER in span.detectors
                or not fixed_terms.is_a_maker(self._context, segment.hint, span.kind)
            ]
        if action == KEEP:
            owners = [span for span in spans if Detector.OWNER in span.detectors]
            self.outcome.tally.figures["allowed"] += len(spans) - len(owners)
            spans = owners
        if _is_a_fixed_term(segment.hint):
            spans = [span for span in spans if not _may_stay_in(segment, span)]
        if self._has_a_lone_calendar_field:
            spans = [
                span for span in spans if span.kind is Kind.DOB or span.sources != (CALENDAR_FIELD_SOURCE,)
            ]
        replacements = self._replacements(spans, repeat(segment.text), repeat(_ROLES[segment.hint.role]))
        changes = list(map(Change, spans, replacements))
        return without_lines(changes, lines) if lines else changes

    def _replacements(self, spans: list[Span], texts: Iterable[str], roles: Iterable[Role]) -> list[str]:
        try:
            replacements = list(
                map(self._context.replacer.replacement, texts, spans, roles, repeat(self._habits))
            )
        except ValueError:  # Such as a date that is none.
            raise Held(holds.Reason.DETECTOR_FAILED) from None
        self.outcome.lookalikes.update(filterfalse(stand_ins.SHAPE.match, replacements))
        self.outcome.disputed.update(compress(replacements, map(attrgetter("disputed"), spans)))
        return replacements

    def _count(self, planned: Planned, has_echoes: bool) -> None:
        """What was deleted was not replaced, and an echo is not written."""
        segments, spans = planned.segments, planned.spans
        counts = [span.sources not in (_POLICY, SENSITIVE_SOURCES) for span in spans]
        if has_echoes:
            labels = (label for _, label, _ in planned.removals())
            counts = [each and label != file_formats.ECHO for each, label in zip(counts, labels, strict=True)]
        counted = list(compress(segments, counts)), list(compress(spans, counts))
        self._counter.add(planned.texts, planned.batch.records[:], *counted)


def _is_a_fixed_term(hint: Hint | common_pb2.Hint) -> bool:
    return hint.label == file_formats.FIXED_TERM and hint.role == ROLE_NUMBER


def _may_stay_in(term: Segment, span: Span) -> bool:
    value = term.text[span.start : span.end]
    return Detector.OWNER not in span.detectors and fixed_terms.may_stay(span.kind, value, term.hint.path)


def date_habits(context: Context, item: Item) -> DateHabits:
    """The policy decides the order of day and month, else the file's own dates, else the job's."""
    evidence = item.date_orders or context.date_orders
    order = context.policy.date_order or max(Order, key=lambda order: evidence[order])
    return DateHabits(order, item.year)
