"""A dump's tables, read before its rows: PostgreSQL declares its keys only after them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import IO

from scrubgate.parser.formats.data.keys import Join, Value, joins_of
from scrubgate.parser.formats.data.sql.counters import Counters
from scrubgate.parser.formats.data.sql.tables import Table, table_of
from scrubgate.parser.formats.data.sql.tokens import Dialect, tokens_of
from scrubgate.parser.formats.data.sql.widening import Room
from scrubgate.table_links import Column, Link, implied_links
from scrubgate.wire import CHUNK_BYTES

_DECLARATION = re.compile(r"[ \t]*+(?:CREATE (?:\w++ ){0,2}TABLE|ALTER TABLE|CREATE UNIQUE INDEX)\b", re.I)
_ROWS = re.compile(r"[ \t]*+(?:INSERT|COPY|GO)\b", re.I)
_END = re.compile(r";[ \t]*+(?:--[^\r\n]*+)?[\r\n]*+\Z")

_Key = tuple[str, tuple[str, ...]]
_Values = set[tuple[Value, ...]]


class Catalog:
    def __init__(self, reader: IO[str], dialect: Dialect) -> None:
        self._tables: dict[str, Table] = {}
        self._wholes: dict[str, str] = {}  # Of partitions, whose types must stay those of the whole.
        self.counters = Counters()  # Filled as the statements are walked.
        for text in _declarations(reader):
            tokens = tokens_of(text, dialect)
            ends = [index for index, token in enumerate(tokens) if token.text == ";" or not token.kind]
            for start, end in zip([-1, *ends], ends, strict=False):
                if table := table_of(tokens[start + 1 : end]):
                    self._add(table)
        self.names = [table.name for table in self._tables.values()]
        self.names += [column.name for table in self._tables.values() for column in table.columns]
        self._references = [
            (
                self._whole(name),
                tuple(own),
                (self._whole(parent), tuple(keys or self.table(parent).primary_key)),
            )
            for name, table in self._tables.items()
            for own, parent, keys in table.references
        ]
        # The values of each key that some table refers to, in rows that are left out.
        self.lost: dict[_Key, _Values] = {key: set() for _, _, key in self._references}
        self.joins = joins_of(self._links())
        for join in self.joins.values():
            join.ignores_case = dialect is Dialect.MYSQL
        self._rooms: dict[Column | Join, Room] = defaultdict(Room)

    def table(self, name: str) -> Table:
        return self._tables.get(name.lower()) or Table(name)

    def redeclare(self, table: Table) -> None:
        """Two schemas may each have a table of this name. Rows belong to the last one before them."""
        if table.columns:
            self._tables.setdefault(table.name.lower(), table).columns = table.columns

    def join(self, table: str, column: str) -> Join | None:
        return self.joins.get((self._whole(table), column.lower()))

    def room(self, table: str, column: str) -> Room:
        return self._rooms[self.join(table, column) or (self._whole(table), column.lower())]

    def keys_of(self, table: str) -> list[tuple[Sequence[str], _Values]]:
        return [(keys, lost) for (parent, keys), lost in self.lost.items() if parent == self._whole(table)]

    def references_of(self, table: str) -> list[tuple[Sequence[str], _Values]]:
        return [(own, self.lost[key]) for child, own, key in self._references if child == self._whole(table)]

    def _whole(self, table: str) -> str:
        return self._wholes.get(table.lower(), table.lower())

    def _add(self, new: Table) -> None:
        if new.partition:
            self._wholes[new.partition] = self._whole(new.name)
        if (table := self._tables.setdefault(new.name.lower(), new)) is not new:
            table.columns = new.columns or table.columns
            table.primary_key = new.primary_key or table.primary_key
            table.uniques += new.uniques
            table.references += new.references

    def _links(self) -> list[Link]:
        links = [
            ((child, column), (parent, key))
            for child, own, (parent, keys) in self._references
            for column, key in zip(own, keys, strict=False)
        ]
        columns = {
            (name, each.name.lower()) for name, table in self._tables.items() for each in table.columns
        }
        primary_keys = {name: table.primary_key for name, table in self._tables.items()}
        return [*links, *implied_links(columns - dict(links).keys(), primary_keys)]


def _declarations(reader: IO[str]) -> Iterator[str]:
    lines: list[str] = []
    while line := reader.readline(CHUNK_BYTES):
        if lines and _ROWS.match(line):
            yield "".join(lines)
            lines = []
        elif lines or _DECLARATION.match(line):
            lines.append(line)
            if _END.search(line[-256:]):
                yield "".join(lines)
                lines = []
    yield "".join(lines)
