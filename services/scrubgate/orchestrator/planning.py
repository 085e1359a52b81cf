"""Turns an item's spans into edits, and decides which of its records are held."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, compress, filterfalse, repeat
from operator import attrgetter
from typing import NamedTuple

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
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.overlap import answered
from scrubgate.orchestrator.recall import with_places
from scrubgate.orchestrator.sampling.draws import Draws
from scrubgate.orchestrator.tally import Tally
from scrubgate.orchestrator.unchanged import left_as_written
from scrubgate.policy import DROP, KEEP
from scrubgate.spans import Spans, spans_of, stretches_of
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import ROLE_NUMBER, SegmentBatch
from scrubgate.v1.detector_pb2 import Found, ResolveRequest, ResolveResponse
from scrubgate.wire import Hint, Segment, unpack

_ROLES: dict[int, Role] = {role: role for role in Role}
_CALLS_AHEAD = 2
_COMPANIES = (Kind.ORG, Kind.DOMAIN)
_POLICY = (f"{Detector.STRUCTURE}:policy",)
_SENSITIVE = (f"{Detector.RULES}:sensitive",)
_RELIGION_HELD = holds.sensitive_code(Category.RELIGION)


class Change(NamedTuple):
    span: Span
    replacement: str


class Planned(NamedTuple):
    """A batch's changes in order, as parallel columns."""

    batch: SegmentBatch
    texts: list[str]
    segments: list[int]
    spans: list[Span]
    replacements: list[str]

    def __repr__(self) -> str:
        return f"Planned({len(self.spans)} changes)"

    def by_segment(self) -> Iterator[tuple[Segment, list[Change]]]:
        changes: list[list[Change]] = [[] for _ in self.texts]
        for segment, span, replacement in zip(self.segments, self.spans, self.replacements, strict=True):
            changes[segment].append(Change(span, replacement))
        return zip(unpack(self.batch), changes, strict=True)

    def removals(self) -> Iterator[tuple[str, str, Span]]:
        """Each span after its text and that text's label."""
        labels, hints = [hint.label for hint in self.batch.hint_table], self.batch.hints[:]
        own_labels = map(labels.__getitem__, map(hints.__getitem__, self.segments))
        return zip(map(self.texts.__getitem__, self.segments), own_labels, self.spans, strict=True)

    def without(self, lines: Mapping[int, list[tuple[int, int]]]) -> "Planned":
        """With these lines of these segments deleted."""
        planned = Planned(self.batch, self.texts, [], [], [])
        for index, (_, changes) in enumerate(self.by_segment()):
            for span, replacement in _without_lines(changes, lines.get(index, [])):
                planned.segments.append(index)
                planned.spans.append(span)
                planned.replacements.append(replacement)
        return planned

    def left_as_written(self) -> Iterator[str]:
        for segment, span, replacement in zip(self.segments, self.spans, self.replacements, strict=True):
            if (text := self.texts[segment]).startswith(replacement, span.start):
                yield from left_as_written(text, [(span, replacement)])


@dataclass(repr=False)
class Outcome:
    """What was done to one item, its parts included."""

    tally: Tally = field(default_factory=Tally)
    lookalikes: Lookalikes = field(default_factory=Lookalikes)
    disputed: set[str] = field(default_factory=set)  # Replacements, for the desk to look at.
    draws: Draws = field(default_factory=Draws)

    def add(self, other: "Outcome") -> None:
        self.tally.add(other.tally)
        self.lookalikes.update(other.lookalikes)
        self.disputed |= other.disputed
        self.draws.add(other.draws)


class Planner:
    def __init__(self, context: Context, item: Item) -> None:
        self._context = context
        self._item = item
        self._habits = date_habits(context, item)
        self._seen_categories: set[tuple[int, Category]] = set()
        # A lone `month` column, with no date beside it to compare, tells nothing of the offset.
        self._has_a_lone_calendar_field = (
            not item.has_dates and len(item.calendar_fields) == 1 and context.profile.dates != "year"
        )
        self._is_a_health_record = item.format in file_formats.HEALTH
        self._excluder = context.exclusions and Excluder(context.exclusions, item)
        self.outcome = Outcome()
        self._counter = Replacements(item, self.outcome.tally)

    def changes(self) -> Iterator[tuple[Segment, list[Change]]]:
        """Every segment in file order."""
        return chain.from_iterable(planned.by_segment() for planned in self.batches())

    def batches(self) -> Iterator[Planned]:
        """A sensitive segment marks its record, or the item, as held."""
        places = map(Found.FromString, self._context.store.read(self._item.stream("places")))
        for request, reply in answered(self._resolve, self._requests(), _CALLS_AHEAD):
            planned = self._of_batch(request.segments, reply, next(places, Found()))
            if self._context.redactions is not None:
                self._context.redactions.note(planned.removals())
            yield planned
        self._counter.finish()

    def _requests(self) -> Iterator[ResolveRequest]:
        store, item = self._context.store, self._item
        founds = store.read(item.stream("found"))
        for raw_batch in store.read(item.stream("segments")):
            if (raw_found := next(founds, None)) is None:  # A missing record never means clean.
                raise Held(holds.Reason.DETECTOR_FAILED)
            yield ResolveRequest(
                segments=SegmentBatch.FromString(raw_batch), found=Found.FromString(raw_found)
            )

    def _resolve(self, request: ResolveRequest) -> ResolveResponse:
        workers = self._context.workers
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
        if mentions and self._is_a_held_religion(segment):
            self._item.held_lines[hash((segment.record, segment.hint.path))] = _RELIGION_HELD
            return [Change(Span(0, len(segment.text), Kind.ID, "", _SENSITIVE), "null")]
        lines = self._lines_to_delete(segment, mentions) if mentions else []
        if self._is_a_health_record:
            spans = [
                span
                for span in spans
                if Detector.OWNER in span.detectors or not is_a_maker(self._context, segment.hint, span.kind)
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
        return _without_lines(changes, lines) if lines else changes

    def _is_a_held_religion(self, segment: Segment) -> bool:
        """An admission gives one as a matter of course, so only that field is left out."""
        is_held = self._context.profile.holds(Category.RELIGION)
        is_a_field = self._is_a_health_record and segment.hint[:2] == (ROLE_NUMBER, file_formats.RELIGION)
        return is_a_field and is_held and _RELIGION_HELD not in self._context.claim.release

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
        counts = [span.sources not in (_POLICY, _SENSITIVE) for span in spans]
        if has_echoes:
            labels = (label for _, label, _ in planned.removals())
            counts = [each and label != file_formats.ECHO for each, label in zip(counts, labels, strict=True)]
        counted = list(compress(segments, counts)), list(compress(spans, counts))
        self._counter.add(planned.texts, planned.batch.records[:], *counted)

    def _lines_to_delete(
        self, segment: Segment, mentions: list[tuple[int, Category]]
    ) -> list[tuple[int, int]]:
        return sorted({line for at, category in mentions if (line := self._judge(segment, at, category))})

    def _judge(self, segment: Segment, at: int, category: Category) -> tuple[int, int] | None:
        """Gives the line to delete, if this is a log."""
        code, tally = holds.sensitive_code(category), self.outcome.tally
        is_held = self._context.profile.holds(category)
        if not is_held or code in self._context.claim.release:
            if (segment.record, category) not in self._seen_categories:
                self._seen_categories.add((segment.record, category))
                (tally.sensitive_released if is_held else tally.sensitive_flagged)[category] += 1
        elif segment.record:
            # What can never be released must not hide behind something that can.
            if segment.record not in self._item.held_records or code not in holds.RELEASABLE:
                self._item.held_records[segment.record] = code
        elif Role(segment.hint.role) is Role.LOG:
            text = segment.text
            start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)
            self._item.held_lines[hash(text[start:end])] = code
            return start, end
        elif self._item.hold is None or code not in holds.RELEASABLE:
            self._item.hold = code
        return None


def is_a_maker(context: Context, hint: Hint, kind: str) -> bool:
    """Whether a company's name stays, as the maker or the model of equipment. It may be a facility's too."""
    is_equipment = hint[:2] == (ROLE_NUMBER, file_formats.MAKER)
    return is_equipment and kind in _COMPANIES and not context.profile.is_hipaa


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


def _without_lines(changes: list[Change], lines: list[tuple[int, int]]) -> list[Change]:
    """A value that runs out of a deleted line goes with it."""
    deletions = [Change(Span(start, end, Kind.ID, "", _SENSITIVE), "") for start, end in lines]
    merged: list[Change] = []
    for change in sorted([*deletions, *changes], key=lambda change: change.span.start):
        if merged and change.span.start < (last := merged[-1].span).end:
            merged[-1] = Change(Span(last.start, max(last.end, change.span.end), Kind.ID, "", _SENSITIVE), "")
        else:
            merged.append(change)
    return merged
