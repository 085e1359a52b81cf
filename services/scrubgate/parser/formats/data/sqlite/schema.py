"""What a database holds, as SQLite itself reports it."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from scrubgate.field_text import field_text
from scrubgate.parser.formats.data.keys import Join, joins_of
from scrubgate.parser.formats.data.sql.tokens import Dialect, Token, items_in, tokens_of
from scrubgate.table_links import Column, implied_links
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_COUNT, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

_MAX_OBJECTS = 20_000
_MODULES = re.compile("fts[345](?:aux|vocab)?|rtree(?:_i32)?")
_COLLATIONS = ("BINARY", "NOCASE", "RTRIM")
_GENERATED = (2, 3)


class Field(NamedTuple):
    name: str
    type: str
    is_required: bool


class Reference(NamedTuple):
    number: int
    columns: list[str]
    parent: str
    keys: list[str]


class Table(NamedTuple):
    name: str
    tokens: list[Token]
    fields: list[Field]  # Those that are stored.
    primary_key: list[str]
    references: list[Reference]
    rowid: str  # Its name, where no column stands for it.
    module: str
    content: str | None  # The table that a full-text index is built from, or empty if the text is gone.

    @property
    def has_rows(self) -> bool:
        return self.content is None and not self.module.endswith(("aux", "vocab"))


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


class Schema:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.text_factory = field_text  # SQLite keeps whatever bytes it was given as text.
        rows = database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOTNULL").fetchall()
        if len(rows) > _MAX_OBJECTS:
            raise FileFailure(FAILURE_LIMIT_COUNT)
        listed = database.execute(
            "SELECT name, type, wr FROM pragma_table_list WHERE schema = 'main'"
        ).fetchall()
        shadows = {name for name, sort, _ in listed if sort == "shadow"}
        self._without_rowid = {name for name, _, is_without in listed if is_without}
        self.internal = {name for _, name, _ in rows if name.lower().startswith("sqlite_")}
        own = [(sort, name, _tokens(sql)) for sort, name, sql in rows if name not in shadows | self.internal]
        self.names = [name for _, name, _ in own]
        self.tables = [self._table(name, tokens) for sort, name, tokens in own if sort == "table"]
        self.indexes = [tokens for sort, _, tokens in own if sort == "index"]
        self.views_and_triggers = [tokens for sort, _, tokens in own if sort in ("view", "trigger")]

    def joins(self) -> dict[Column, Join]:
        primary_keys = {
            table.name.lower(): [key.lower() for key in table.primary_key] for table in self.tables
        }
        links = [
            ((table.name.lower(), column.lower()), (reference.parent.lower(), key.lower()))
            for table in self.tables
            for reference in table.references
            for column, key in zip(reference.columns, reference.keys, strict=False)
        ]
        columns = [(table.name.lower(), each.name.lower()) for table in self.tables for each in table.fields]
        joins = joins_of([*links, *implied_links(set(columns) - {each for each, _ in links}, primary_keys)])
        for table in self.tables:
            for column, collation in unique_columns(self._database, table.name):
                if collation.upper() == "NOCASE" and (
                    join := joins.get((table.name.lower(), column.lower()))
                ):
                    join.ignores_case = True
        return joins

    def _table(self, name: str, tokens: list[Token]) -> Table:
        module, content = _module_of(tokens)
        query = 'SELECT name, type, "notnull", pk, hidden FROM pragma_table_xinfo(?)'
        columns = self._database.execute(query, [name]).fetchall()
        self.names += [column[0] for column in columns if column[4] in (0, *_GENERATED)]
        fields = [
            Field(each, sort.lower(), bool(null or pk)) for each, sort, null, pk, hid in columns if not hid
        ]
        primary_key = self._primary_key(name)
        has_alias = [column[1].lower() for column in columns if column[3]] == ["integer"]
        taken = {column[0].lower() for column in columns}
        rowid = next((each for each in ("rowid", "_rowid_", "oid") if each not in taken), "")
        if has_alias or name in self._without_rowid or module.startswith("rtree"):
            rowid = ""
        return Table(name, tokens, fields, primary_key, list(self._references(name)), rowid, module, content)

    def _primary_key(self, table: str) -> list[str]:
        query = "SELECT name FROM pragma_table_xinfo(?) WHERE pk ORDER BY pk"
        return [name for (name,) in self._database.execute(query, [table])]

    def _references(self, table: str) -> Iterator[Reference]:
        pairs = defaultdict(list)
        query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'
        for number, parent, column, key in self._database.execute(query, [table]).fetchall():
            pairs[number, parent].append((column, key))
        for (number, parent), each in pairs.items():
            keys = [key for _, key in each if key] or self._primary_key(parent)
            yield Reference(number, [column for column, _ in each], parent, keys)


def unique_columns(database: sqlite3.Connection, table: str) -> list[tuple[str, str]]:
    """Each with its collation."""
    query = (
        "SELECT part.name, part.coll FROM pragma_index_list(?) list, pragma_index_xinfo(list.name) part "
        'WHERE list."unique" AND part."key" AND part.name NOTNULL'
    )
    return database.execute(query, [table]).fetchall()


def _tokens(sql: str) -> list[Token]:
    """A collation that only the file's own program has, such as Android's, becomes the plain one."""
    tokens = tokens_of(sql, Dialect.SQLITE)
    for index, token in enumerate(tokens[1:], 1):
        if tokens[index - 1].word == "COLLATE" and token.name.upper() not in _COLLATIONS:
            tokens[index] = Token(token.gap or " ", "word", "BINARY")
    return tokens


def _module_of(tokens: list[Token]) -> tuple[str, str | None]:
    words = [token.word for token in tokens]
    if words[1] != "VIRTUAL":
        return "", None
    at = words.index("USING") + 1
    module = tokens[at].name.lower()
    if not _MODULES.fullmatch(module):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    for item in items_in(tokens, at + 1) if words[at + 1] == "(" and module in ("fts4", "fts5") else ():
        if words[item.start : item.start + 2] == ["CONTENT", "="]:
            return module, tokens[item[2]].name if len(item) > 2 else ""
    return module, None
