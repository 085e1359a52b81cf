"""Holds the records of the people on the deal's exclusion list."""

from collections.abc import Sequence

from deid_engine.deletion.exclusions import Exclusions
from deid_engine.deletion.mentions import Mentions
from deid_engine.kinds import Kind
from deid_engine.normal import name_words
from scrubgate import file_formats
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
        """Marks records, or the item, as held. Gives what to delete from text that ships, by segment."""
        deleted: dict[int, Lines] = {}
        item, hints = self._item, [(each.role, each.label) for each in batch.hint_table]
        rows = zip(texts, found.by_segment(len(texts)), batch.hints[:], batch.records[:], strict=True)
        for index, (text, spans, hint, record) in enumerate(rows):
            role, label = hints[hint]
            if not (places := self._mentions.places(text, spans, label, record)):
                continue
            if record:
                item.held_records[record] = _code(item.held_records.get(record))
                if item.format in file_formats.GIT and batch.hint_table[hint].kind:
                    deleted |= _signature(batch, index)
            elif role == ROLE_LOG:
                lines = {(text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)) for at in places}
                item.held_lines |= {hash(text[start:end]): Reason.EXCLUDED for start, end in lines}
                deleted[index] = sorted(lines)
            else:
                item.hold = _code(item.hold)
        return deleted


def may_name_one(exclusions: Exclusions, kind: Kind, value: str) -> bool:
    """A first name that ships is someone else's, but the linkage table would give it to whoever it knew."""
    words = [word for word in name_words(value) if len(word) > 1] if kind is Kind.NAME else []
    return len(words) == 1 and exclusions.is_in_a_name(words[0])


def _signature(batch: SegmentBatch, index: int) -> dict[int, Lines]:
    """A held commit stays, since later ones build on it, so its author's name and address are emptied."""

    def owner(at: int) -> tuple[int, str]:
        return batch.records[at], batch.hint_table[batch.hints[at]].label

    near = range(max(index - 1, 0), min(index + 2, len(batch.texts)))
    return {at: [(0, len(batch.texts[at]))] for at in near if owner(at) == owner(index) and batch.texts[at]}


def _code(earlier: str | None) -> str:
    """What can never be released must not hide behind something that can."""
    return earlier if earlier and earlier not in RELEASABLE else Reason.EXCLUDED
