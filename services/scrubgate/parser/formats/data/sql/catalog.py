"""A dump's tables, read before its rows: PostgreSQL declares its keys only after them."""

import re
from collections.abc import Iterator
from typing import IO

from scrubgate.parser.formats.data.keys import Column, Link, implied_links, joins_of
from scrubgate.parser.formats.data.sql.tables import Table, table_of
from scrubgate.parser.formats.data.sql.tokens import Dialect, tokens_of
from scrubgate.wire import CHUNK_BYTES

_DECLARATION = re.compile(r"[ \t]*+(?:CREATE (?:\w++ ){0,2}TABLE|ALTER TABLE|CREATE UNIQUE INDEX)\b", re.I)
_ROWS = re.compile(r"[ \t]*+(?:INSERT|COPY|GO)\b", re.I)
_END = re.compile(r";[ \t]*+(?:--[^\r\n]*+)?[\r\n]*+\Z")


class Catalog:
    def __init__(self, reader: IO[str], dialect: Dialect) -> None:
        self.tables: dict[str, Table] = {}
        for text in _declarations(reader):
            tokens = tokens_of(text, dialect)
            ends = [index for index, token in enumerate(tokens) if token.text == ";" or not token.kind]
            for start, end in zip([-1, *ends], ends, strict=False):
                if table := table_of(tokens[start + 1 : end]):
                    self._add(table)
        self.names = [each.name for table in self.tables.values() for each in (table, *table.columns)]
        self.parents = {parent for table in self.tables.values() for _, parent, _ in table.references}
        links = list(self._links())
        unlinked = set(self._columns()) - dict(links).keys()
        primary_keys = {name: table.primary_key for name, table in self.tables.items()}
        self.joins = joins_of([*links, *implied_links(unlinked, primary_keys)])
        for join in self.joins.values():
            join.ignores_case = dialect is Dialect.MYSQL

    def _add(self, new: Table) -> None:
        if (table := self.tables.setdefault(new.name.lower(), new)) is not new:
            table.columns = new.columns or table.columns
            table.primary_key = new.primary_key or table.primary_key
            table.uniques += new.uniques
            table.references += new.references

    def _columns(self) -> Iterator[Column]:
        return ((name, each.name.lower()) for name, table in self.tables.items() for each in table.columns)

    def _links(self) -> Iterator[Link]:
        for name, table in self.tables.items():
            for columns, parent, keys in table.references:
                own_keys = self.tables[parent].primary_key if parent in self.tables else []
                for column, key in zip(columns, keys or own_keys, strict=False):
                    yield (name, column), (parent, key)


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
