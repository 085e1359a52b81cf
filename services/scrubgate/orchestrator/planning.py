"""Turns an item's spans into edits, and decides which of its records are held."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from deid_engine import stand_ins
from deid_engine.dates import Order
from deid_engine.ensemble import Span, detectors_of
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.replacements import DateHabits
from deid_engine.sensitive import Category
from scrubgate import holds
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import CALENDAR_FIELD_SOURCE, Held, Item
from scrubgate.orchestrator.overlap import answered
from scrubgate.orchestrator.tally import Tally
from scrubgate.policy import DROP, KEEP
from scrubgate.spans import stretches_of, unpack_found
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.v1.detector_pb2 import Found, ResolveRequest, ResolveResponse
from scrubgate.wire import Segment, unpack

_ROLES: dict[int, Role] = {role: role for role in Role}
_POLICY = (f"{Detector.STRUCTURE}:policy",)
_SENSITIVE = (f"{Detector.RULES}:sensitive",)


class Change(NamedTuple):
    span: Span
    replacement: str


@dataclass(repr=False)
class Outcome:
    """What was done to one item, its parts included."""

    tally: Tally = field(default_factory=Tally)
    # Replacements that look like real values: shifted dates, IP addresses and numbers.
    lookalikes: set[str] = field(default_factory=set)

    def add(self, other: "Outcome") -> None:
        self.tally.add(other.tally)
        self.lookalikes |= other.lookalikes


class Planner:
    def __init__(self, context: Context, item: Item) -> None:
        self._context = context
        self._item = item
        self._habits = date_habits(context, item)
        self._seen_categories: set[tuple[int, Category]] = set()
        self._uncounted: list[Span] = []
        self.outcome = Outcome()

    def changes(self) -> Iterator[tuple[Segment, list[Change]]]:
        """Every segment in file order. A sensitive one marks its record, or the item, as held."""
        for request, reply in answered(self._resolve, self._requests()):
            yield from self._of_batch(request.segments, reply)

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

    def _of_batch(
        self, batch: SegmentBatch, reply: ResolveResponse
    ) -> Iterator[tuple[Segment, list[Change]]]:
        self.outcome.tally.figures["allowed"] += reply.allowed
        segments, texts = unpack(batch), list(batch.texts)
        mentions: dict[int, list[tuple[int, Category]]] = {}
        for index, start, _, category in stretches_of(reply.sensitive, texts):
            mentions.setdefault(index, []).append((start, Category(category)))
        has_field_rules = bool(self._context.policy.fields)
        for index, spans in enumerate(unpack_found(reply.found, texts)):
            may_change = spans or index in mentions or has_field_rules
            changes = self._of_segment(segments[index], spans, mentions.get(index, [])) if may_change else []
            yield segments[index], changes
        self._count_changes()

    def _of_segment(
        self, segment: Segment, spans: list[Span], mentions: list[tuple[int, Category]]
    ) -> list[Change]:
        action = self._context.field_rules.action(segment.hint, [self._item.name])
        if action == DROP:
            self.outcome.tally.figures["dropped_fields"] += 1
            nothing = "null" if Role(segment.hint.role) is Role.NUMBER else ""
            return [Change(Span(0, len(segment.text), Kind.ID, "", _POLICY), nothing)]
        lines = self._lines_to_delete(segment, mentions) if mentions else []
        if action == KEEP:
            owners = [span for span in spans if Detector.OWNER in span.detectors]
            self.outcome.tally.figures["allowed"] += len(spans) - len(owners)
            spans = owners
        if not self._item.has_dates and len(self._item.calendar_fields) == 1:
            # A lone `month` column, with no date beside it to compare, tells nothing of the offset.
            spans = [
                span for span in spans if span.kind is Kind.DOB or span.sources != (CALENDAR_FIELD_SOURCE,)
            ]
        changes = [self._change(segment, span) for span in spans]
        return _without_lines(changes, lines) if lines else changes

    def _change(self, segment: Segment, span: Span) -> Change:
        role = _ROLES[segment.hint.role]
        replacement = self._context.replacer.replacement(segment.text, span, role, self._habits)
        if not stand_ins.SHAPE.match(replacement):
            self.outcome.lookalikes.add(" ".join(replacement.split()))
        self._uncounted.append(span)
        return Change(span, replacement)

    def _count_changes(self) -> None:
        tally, spans = self.outcome.tally, self._uncounted
        tally.removed.update(span.kind for span in spans)
        tally.figures["disputed"] += sum(span.disputed for span in spans)
        for sources, count in Counter(span.sources for span in spans).items():
            tally.hits.update(dict.fromkeys(detectors_of(sources), count))
            tally.figures["evasions"] += count * all(source.endswith("+decoded") for source in sources)
        spans.clear()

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
