"""Business ids are sought here and not in the detector, so that its findings serve with and without them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from deid_engine.business_ids import BusinessIds
from deid_engine.business_ids.spans import overlaid
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from scrubgate import file_formats
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.surveyed import batches_of
from scrubgate.policy import DROP, KEEP
from scrubgate.spans import Spans
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.wire import Hint

Removal = tuple[str, str, Span]  # A text, its label, and a span that goes from it.


def has_business_ids(context: Context, item: Item) -> bool:
    """A health record's numbers have rules of their own, and its fields have no room for a token."""
    return bool(context.id_scopes) and item.format not in file_formats.HEALTH


def learn_prefixes(context: Context, items: Iterable[Item]) -> None:
    finder = BusinessIds(context.id_formats)
    for item in (item for item in items if has_business_ids(context, item)):
        for batch in batches_of(context.store, item):
            columns: dict[int, list[str]] = defaultdict(list)
            for text, number in zip(batch.texts[:], batch.hints[:], strict=True):
                columns[number].append(text)
            for number, texts in columns.items():
                hint = batch.hint_table[number]
                finder.learn(context.learned_ids, texts, hint.label, hint.path, item.name)


def with_business_ids(
    context: Context, item: Item, batch: SegmentBatch, found: Spans
) -> tuple[Spans, list[Removal]]:
    """Also gives what they took the place of, which the deal must still remember as removed."""
    texts, hints = batch.texts[:], batch.hints[:]
    places, find = list(_places(context, item, batch)), context.business_ids.find
    joined, replaced = Spans([], []), list[Removal]()
    for index, spans in enumerate(found.by_segment(len(texts))):
        text, place = texts[index], places[hints[index]]
        if place and (readings := find(text, *place)):
            if context.exemptions:
                is_kept = context.exemptions.within(text)
                readings = [each for each in readings if not is_kept(each.start, each.end)]
            spans, displaced = overlaid(text, spans, readings)
            replaced += [(text, place[1], span) for span in displaced]
        if spans:
            joined.segments.extend([index] * len(spans))
            joined.spans.extend(spans)
    return joined, replaced


def _places(context: Context, item: Item, batch: SegmentBatch) -> Iterator[tuple[Role, str, str, str] | None]:
    """For each hint. None where the format or the policy has already said what becomes of the text."""
    for each in batch.hint_table:
        action = context.field_rules.action(Hint(each.role, each.label, each.path), [item.name])
        is_open = each.kind in ("", Kind.ID) and action not in (KEEP, DROP)
        yield (Role(each.role), each.label, each.path, item.name) if is_open else None
