"""Holds a file's tables to the policy's k."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from deid_engine.anonymity.classes import Cell, Row
from deid_engine.anonymity.enforcing import recoding_for
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.report.facts import TableFacts
from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Held, Item
from scrubgate.orchestrator.planning import Planner
from scrubgate.orchestrator.plans import Outcome, Planned
from scrubgate.orchestrator.tables import Record, Rows


class Enforcement:
    """It plans the item once to see the tables whole, and then mends the batches of the real plan."""

    def __init__(self, context: Context, item: Item, k: int) -> None:
        self._k = k
        self._rows = rows = Rows(context, item)
        alike: dict[str, dict[Row, list[int]]] = defaultdict(lambda: defaultdict(list))
        for record in _records(rows, Planner(context, item).batches()):
            alike[record.table][record.row].append(record.number)
        self._recoded: dict[int, dict[Cell, str] | None] = {}  # By record. None: all its cells go.
        self._generalised = self._suppressed = 0
        if rows.has_uncounted_people:
            self._recoded[0], self._generalised = None, rows.strays.total()
        for name, table in rows.measured().items():
            members = alike[name]
            if table.spread.rows >= k:
                self._plan(members, context.profile.age_cap)
            else:
                item.held_records |= {
                    each: Reason.SMALL_CLASS for numbers in members.values() for each in numbers
                }

    def mended(self, planned: Planned, outcome: Outcome) -> Planned:
        records, whole = planned.batch.records[:], {}
        for index, cell in self._rows.cells(planned).items():
            recoded = self._recoded.get(records[index], {})
            if (new := "" if recoded is None else recoded.get(cell, cell[1])) != cell[1]:
                whole[index] = new or "null" * cell[2]
        outcome.lookalikes.update(whole.values())
        changes = [
            *(
                each
                for each in zip(planned.segments, planned.spans, planned.replacements, strict=True)
                if each[0] not in whole
            ),
            *(
                (index, Span(0, len(planned.texts[index]), Kind.ID, ""), new)
                for index, new in whole.items()
                if new != planned.texts[index]
            ),
        ]
        changes.sort(key=lambda change: change[0])
        return planned._replace(
            segments=[segment for segment, _, _ in changes],
            spans=[span for _, span, _ in changes],
            replacements=[new for _, _, new in changes],
        )

    def conclude(self, tables: list[TableFacts], outcome: Outcome) -> None:
        """`tables` are measured on the mended batches."""
        if any(table.spread.smallest < self._k for table in tables):
            raise Held(Reason.SMALL_CLASS)
        outcome.tally.figures.update(
            k_generalised_cells=self._generalised, k_suppressed_rows=self._suppressed
        )

    def _plan(self, members: dict[Row, list[int]], age_cap: int | None) -> None:
        cells, suppressed = recoding_for(
            Counter({row: len(each) for row, each in members.items()}), self._k, age_cap
        )
        self._suppressed += suppressed.total()
        for row, numbers in members.items():
            kept = numbers[suppressed[row] :]
            self._recoded |= dict.fromkeys(numbers) | dict.fromkeys(kept, cells)
            self._generalised += len(kept) * sum(cells[cell] != cell[1] for cell in row)


def _records(rows: Rows, batches: Iterator[Planned]) -> Iterator[Record]:
    for planned in batches:
        yield from rows.add(planned)
    yield from rows.finish()
