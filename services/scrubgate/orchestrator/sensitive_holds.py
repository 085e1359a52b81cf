"""What a mention of a sensitive category costs: a flag, a field, a line, a record or the whole item."""

from deid_engine.passage import Role
from deid_engine.sensitive import Category
from scrubgate import file_formats, holds
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.tally import Tally
from scrubgate.v1.common_pb2 import ROLE_NUMBER
from scrubgate.wire import Segment

_RELIGION_HELD = holds.sensitive_code(Category.RELIGION)


class SensitiveHolds:
    def __init__(self, context: Context, item: Item, tally: Tally) -> None:
        self._context = context
        self._item = item
        self._tally = tally
        self._seen_categories: set[tuple[int, Category]] = set()

    def holds_religion_field(self, segment: Segment) -> bool:
        """An admission gives one as a matter of course, so only that field is left out."""
        is_held = self._context.profile.holds(Category.RELIGION)
        is_a_health_record = self._item.format in file_formats.HEALTH
        is_a_field = is_a_health_record and segment.hint[:2] == (ROLE_NUMBER, file_formats.RELIGION)
        if not (is_a_field and is_held and _RELIGION_HELD not in self._context.claim.release):
            return False
        self._item.held_lines[hash((segment.record, segment.hint.path))] = _RELIGION_HELD
        return True

    def lines_to_delete(
        self, segment: Segment, mentions: list[tuple[int, Category]]
    ) -> list[tuple[int, int]]:
        return sorted({line for at, category in mentions if (line := self._judge(segment, at, category))})

    def _judge(self, segment: Segment, at: int, category: Category) -> tuple[int, int] | None:
        """Gives the line to delete, if this is a log."""
        code, tally = holds.sensitive_code(category), self._tally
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
