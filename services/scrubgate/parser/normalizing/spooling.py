"""Keeps a file's tables on disk, since the last row may change a column's type."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from scrubgate.file_formats import MOST_NORMALIZED_TABLES
from scrubgate.parser.normalizing.columns import Column
from scrubgate.parser.normalizing.values import Binary, Rows, Table, Value
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_COUNT
from scrubgate.wire import FileFailure

_MOST_COLUMNS = 2000
_BATCH_ROWS, _BATCH_WEIGHT, _WEIGHT_OF_A_CELL = 1 << 14, 16 << 20, 128

Batch = list[list[Value]]  # A list for each column.


@dataclass(repr=False)
class Spooled:
    name: str
    file: IO[bytes]
    columns: dict[str, Column] = field(default_factory=dict)
    rows: int = 0
    offsets: list[int] = field(default_factory=list)

    def add(self, table: Table, rows: list[dict[str, Value]]) -> None:
        for name in dict.fromkeys(name for row in rows for name in row):
            if name not in self.columns:
                self.columns[name] = Column(may_group_by_dots=table.may_group_by_dots)
        if len(self.columns) > _MOST_COLUMNS:
            raise FileFailure(FAILURE_LIMIT_COUNT)
        batch = [[row.get(name) for row in rows] for name in self.columns]
        for column, values in zip(self.columns.values(), batch, strict=True):
            column.note(values)
        self.rows += len(rows)
        self.offsets.append(self.file.tell())
        # The sort of each value has done its work, and plain text is much quicker to store.
        plain = [[_plain(value) for value in values] for values in batch]
        pickle.dump((len(rows), plain), self.file)

    def batches(self) -> Iterator[Batch]:
        for offset in self.offsets:
            self.file.seek(offset)
            length, batch = pickle.load(self.file)
            batch += [[None] * length] * (len(self.columns) - len(batch))
            yield list(map(Column.nulled, self.columns.values(), batch))


def spooled(rows: Rows, file: IO[bytes]) -> list[Spooled]:
    tables: dict[Table, Spooled] = {}
    waiting: dict[Table, list[dict[str, Value]]] = defaultdict(list)
    weight = 0

    def flush() -> None:
        for table, own in waiting.items():
            tables.setdefault(table, Spooled(table.name, file)).add(table, own)
        if len(tables) > MOST_NORMALIZED_TABLES:
            raise FileFailure(FAILURE_LIMIT_COUNT)
        waiting.clear()

    for table, row in rows:
        waiting[table].append(row)
        weight += _WEIGHT_OF_A_CELL * len(row) + sum(
            [len(each) for each in row.values() if isinstance(each, str)]
        )
        if weight > _BATCH_WEIGHT or len(waiting[table]) == _BATCH_ROWS:
            flush()
            weight = 0
    flush()
    return [table for table in tables.values() if table.columns]


def _plain(value: Value) -> Value:
    if isinstance(value, str):
        return None if isinstance(value, Binary) else str(value)
    return value
