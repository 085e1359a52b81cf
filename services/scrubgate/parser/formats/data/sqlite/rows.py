"""One table's rows: cleaned from the old database, and inserted into the new."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from scrubgate.parser.formats.data.fields import Fields
from scrubgate.parser.formats.data.keys import Join, Value, variant
from scrubgate.parser.formats.data.sql.code import Code
from scrubgate.parser.formats.data.sql.widening import Room
from scrubgate.parser.formats.data.sqlite.schema import Field, Table, quoted
from scrubgate.parser.formats.text.cells import ColumnHints
from scrubgate.parser.walk import Visitor
from scrubgate.table_links import Column
from scrubgate.wire import Hint

_MAX_ATTEMPTS = 8
_SHORTEST_ID = 10_000


class Rows:
    def __init__(self, table: Table, joins: Mapping[Column, Join], fields: Fields, code: Code) -> None:
        self.table = table
        self._cleaner = fields
        self._fields = [*table.fields, *([Field(table.rowid, "integer", True)] if table.rowid else [])]
        self._joins = [joins.get((table.name.lower(), field.name.lower())) for field in self._fields]
        self._hints = ColumnHints(table.name, [field.name for field in self._fields])
        self.name = code.name(table.name)
        self._names = [code.name(field.name) for field in table.fields] + [table.rowid] * bool(table.rowid)
        self.rooms = [Room() for _ in self._fields]
        self.has_held_rows = False
        self._variants = count(2)

    def cleaned(self, database: sqlite3.Connection, visitor: Visitor) -> Iterator[list[Value]]:
        """A key is left as it was, since another table may yet have it replaced."""
        columns = ", ".join(quoted(field.name) for field in self._fields)
        last_rowid = 0
        for row in database.execute(f"SELECT {columns} FROM {quoted(self.table.name)} NOT INDEXED"):
            # A rowid that only counts the rows says nothing. One that was chosen may be an identifier.
            counts = bool(self.table.rowid) and 0 < row[-1] - last_rowid < _SHORTEST_ID
            last_rowid = row[-1]
            with visitor.record() as kept:
                clean = [self._cell(row, index) for index in range(len(row) - counts)]
            self.has_held_rows = self.has_held_rows or not kept
            if kept:
                yield [*clean, row[-1]] if counts else clean

    def _cell(self, row: tuple[Value, ...], index: int) -> Value:
        if (old := row[index]) is None:
            return None
        left = row[index - 1] if index else None
        field = self._fields[index]
        new = self._value(old, self._hints.of(index, left if isinstance(left, str) else ""))
        if new is None and field.is_required:
            new = 0
        if join := self._joins[index]:
            join.note(old, new)
            return old
        if new != old:
            self.rooms[index].note(old, new, "text")
        return new

    def _value(self, old: str | float | bytes, hint: Hint) -> Value:
        if isinstance(old, str):
            return self._cleaner.text_or_date(old, hint)
        if isinstance(old, bytes):
            return self._cleaner.blob(old, hint)
        return self._cleaner.number(old, hint)

    def insert(self, database: sqlite3.Connection, rows: Iterable[list[Value]]) -> None:
        # The table's own ON CONFLICT would lose one of two rows that became alike.
        statement = (
            f"INSERT OR ABORT INTO {quoted(self.name)} ({', '.join(map(quoted, self._names))}) "
            f"VALUES ({', '.join('?' * len(self._names))})"
        )
        keys = [(index, join) for index, join in enumerate(self._joins) if join]
        for row in rows:
            for index, join in keys:
                old, row[index] = row[index], join.clean(row[index])
                if row[index] != old:
                    self.rooms[index].note(old, row[index], "text")
            self._insert(database, statement, row)

    def _insert(self, database: sqlite3.Connection, statement: str, row: list[Value]) -> None:
        values = list(row)
        for attempt in range(_MAX_ATTEMPTS, -1, -1):
            try:
                database.execute(statement, values)
            except sqlite3.IntegrityError as error:
                if not attempt or not (clashing := self._clashing(str(error), row)):
                    raise
                for index in clashing:
                    values[index] = variant(row[index], next(self._variants))
                    self.rooms[index].note(row[index], values[index], "text")
            else:
                return

    def _clashing(self, message: str, row: list[Value]) -> list[int]:
        """The cell to respell. SQLite names the columns of an index, unless it is on an expression."""
        changed = [
            index
            for index, room in enumerate(self.rooms)
            if room.is_changed and not self._joins[index] and row[index] is not None
        ]
        named = [index for index in changed if f"{self.name}.{self._names[index]}, " in f"{message}, "]
        return named[:1] or [index for index in changed if isinstance(row[index], str)] or changed
