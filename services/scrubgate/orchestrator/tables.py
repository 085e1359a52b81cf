"""Reads a planned file as rows of quasi-identifiers, and measures its tables."""

from collections import Counter, defaultdict
from itertools import accumulate, compress, takewhile
from typing import NamedTuple

from deid_engine.anonymity.classes import Cell, Column, K, Quasi, Row, Table
from deid_engine.anonymity.quasi import describe_a_person, is_about_people, is_doubtful, quasi_of
from deid_engine.report.facts import TableFacts
from scrubgate import file_formats
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.plans import Planned
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Hint

_OF_ONE_TABLE = ("csv", "jsonl", "parquet")
_TREES = ("json", "xml", "yaml")


class Record(NamedTuple):
    number: int
    table: str
    row: Row

    def __repr__(self) -> str:
        return f"Record({self.number})"


class Rows:
    """Give it one item's batches in order. Held records are left out."""

    def __init__(self, context: Context, item: Item) -> None:
        self._context, self._item = context, item
        self._columns: dict[Hint, Column | None] = {}
        self._tables: dict[str, Table] = defaultdict(Table)
        self._table = ""  # The last record's.
        self._stems: dict[str, str] = {}  # What all the paths of each table begin with.
        self._paths_about_people: set[str] = set()  # And each of their beginnings.
        # The last record of a batch may go on in the next.
        self._record, self._first_path, self._last_path = 0, "", ""
        self._cells: list[Cell] = []
        self.strays: Counter[Quasi] = Counter()  # The quasi-identifiers that are in no record.
        self._has_stray_people = False

    def cells(self, planned: Planned) -> dict[int, Cell]:
        """Each quasi-identifier as it would ship, by the number of its segment."""
        hints = [Hint(each.role, each.label, each.path) for each in planned.batch.hint_table]
        if not self._columns.keys() >= set(hints):
            self._learn_columns(hints)
        columns, numbers = list(map(self._columns.__getitem__, hints)), planned.batch.hints[:]
        if not any(columns):
            return {}
        texts = {
            index: planned.texts[index]
            for index in compress(range(len(numbers)), map(columns.__getitem__, numbers))
        }
        changes = zip(planned.segments, planned.spans, planned.replacements, strict=True)
        for index, span, new in reversed(list(compress(changes, map(texts.__contains__, planned.segments)))):
            texts[index] = texts[index][: span.start] + new + texts[index][span.end :]
        return {
            index: (column, text, is_number)
            for index, text in texts.items()
            if (column := columns[numbers[index]])
            and text.strip() not in ("", "null" * (is_number := hints[numbers[index]].role == ROLE_NUMBER))
        }

    def add(self, planned: Planned) -> list[Record]:
        """Gives the records that it completes."""
        if self._item.format not in file_formats.TABLES:
            return []
        records, numbers = planned.batch.records[:], planned.batch.hints[:]
        paths = [each.path for each in planned.batch.hint_table]
        cells: dict[int, list[Cell]] = defaultdict(list)
        for index, cell in self.cells(planned).items():
            cells[records[index]].append(cell)
        has_path = [bool(paths[number]) for number in numbers]
        placed = list(compress(zip(records, numbers, strict=True), has_path))
        if self._item.format in _TREES:
            self.strays.update([column.quasi for column, _, _ in cells[0]])
            self._has_stray_people |= any(
                paths[number] in self._paths_about_people for record, number in placed if not record
            )
        firsts, done = dict(reversed(placed)), []
        for record, last in dict(placed).items():
            if record and record != self._record:
                done += self.finish()
                self._record, self._first_path = record, paths[firsts[record]]
            if record:
                self._last_path = paths[last]
                self._cells += cells[record]
        return done

    def finish(self) -> list[Record]:
        number, row, self._record, self._cells = self._record, tuple(sorted(self._cells)), 0, []
        if not number or number in self._item.held_records:
            return []
        if self._item.format not in _OF_ONE_TABLE:
            self._find_table(_shared_steps(self._first_path, self._last_path))
        self._tables[self._table].add(row)
        return [Record(number, self._table, row)]

    def _find_table(self, steps: str) -> None:
        """An object with all its fields under `profile` is in one list with the next, which has more."""
        shorter, longer = sorted((steps, self._stems.get(self._table, steps)), key=len)
        if self._tables and self._item.format in _TREES and longer.startswith(shorter):
            self._stems[self._table] = shorter
        else:
            self._table = steps
            self._stems.setdefault(steps, steps)

    @property
    def has_uncounted_people(self) -> bool:
        """As in an object that is keyed by id, where nothing tells one row from the next."""
        return self._has_stray_people and max(self.strays.values(), default=0) > 1

    def measured(self) -> dict[str, TableFacts]:
        k, measured = self._context.policy.k_anonymity or K, {}
        for name, table in self._tables.items():
            if self._stems.get(name, "") in self._paths_about_people and (spread := table.spread(k)):
                measured[name] = TableFacts(quasi_identifiers=sorted(table.quasi), spread=spread)
        return measured

    def _learn_columns(self, hints: list[Hint]) -> None:
        neighbours: dict[str, list[str]] = defaultdict(list)
        for hint in hints:
            neighbours[hint.path.removesuffix(hint.label)].append(hint.label)
        for hint in set(hints).difference(self._columns):
            quasi = self._quasi(hint, neighbours[hint.path.removesuffix(hint.label)])
            self._columns[hint] = Column(hint.path, quasi) if quasi else None

    def _quasi(self, hint: Hint, neighbours: list[str]) -> Quasi | None:
        if hint.role not in (ROLE_FIELD, ROLE_NUMBER) or not hint.path:
            return None
        chosen = self._context.quasi_rules.action(hint, [self._item.name])
        if chosen == "yes" or is_about_people(hint.label, hint.path):
            self._paths_about_people.update(
                (hint.path, *accumulate((f"{step}." for step in hint.path.split(".")), initial=""))
            )
        quasi = quasi_of(hint.label, hint.path)
        if chosen:
            return (quasi or Quasi.OTHER) if chosen == "yes" else None
        return None if quasi and is_doubtful(hint.label) and not describe_a_person(neighbours) else quasi


def _shared_steps(first: str, last: str) -> str:
    """A sheet's, a table's or a list's name is what the paths of a record's cells begin with."""
    pairs = zip(first.split(".")[:-1], last.split(".")[:-1], strict=False)
    return "".join(f"{step}." for step, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
