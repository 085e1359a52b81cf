"""Holds the records of the people on the deal's exclusion list."""

from collections.abc import Sequence

from deid_engine.deletion.exclusions import Exclusions
from deid_engine.deletion.mentions import Mentions
from scrubgate.holds import RELEASABLE, Reason
from scrubgate.orchestrator.items import Item
from scrubgate.spans import Spans
from scrubgate.v1.common_pb2 import ROLE_LOG, SegmentBatch

Lines = list[tuple[int, int]]


class Excluder:
    """Give it one item's batches in order."""

    def __init__(self, exclusions: Exclusions, item: Item) -> None:
        self._mentions = Mentions(exclusions)
        self._item = item

    def hold(self, batch: SegmentBatch, texts: Sequence[str], found: Spans) -> dict[int, Lines]:
        """Marks records, or the item, as held. Gives the lines of a log to delete, by segment."""
        item, hints, deleted = self._item, [(each.role, each.label) for each in batch.hint_table], {}
        rows = zip(texts, found.by_segment(len(texts)), batch.hints[:], batch.records[:], strict=True)
        for index, (text, spans, hint, record) in enumerate(rows):
            role, label = hints[hint]
            if not (places := self._mentions.places(text, spans, label, record)):
                continue
            if record:
                item.held_records[record] = _code(item.held_records.get(record))
            elif role == ROLE_LOG:
                lines = {(text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)) for at in places}
                item.held_lines |= {hash(text[start:end]): Reason.EXCLUDED for start, end in lines}
                deleted[index] = sorted(lines)
            else:
                item.hold = _code(item.hold)
        return deleted


def _code(earlier: str | None) -> str:
    """What can never be released must not hide behind something that can."""
    return earlier if earlier and earlier not in RELEASABLE else Reason.EXCLUDED
