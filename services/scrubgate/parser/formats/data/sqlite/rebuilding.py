"""Builds the new database from the old one's cleaned statements and rows."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from scrubgate.parser.formats.data.fields import Fields
from scrubgate.parser.formats.data.keys import Join
from scrubgate.parser.formats.data.sql.code import Code
from scrubgate.parser.formats.data.sql.tables import column_places, patched, table_of
from scrubgate.parser.formats.data.sql.tokens import Dialect, Token, joined
from scrubgate.parser.formats.data.sqlite.rows import Rows
from scrubgate.parser.formats.data.sqlite.schema import Reference, Schema, Table, quoted
from scrubgate.parser.formats.data.staging import staged
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, ROLE_NUMBER
from scrubgate.wire import Hint


def rebuild(old: sqlite3.Connection, new: sqlite3.Connection, visitor: Visitor) -> None:
    schema, fields = Schema(old), Fields(visitor)
    code = Code(visitor, fields, Dialect.SQLITE, schema.names)
    joins = schema.joins()
    tables = [Rows(table, joins, fields, code) for table in schema.tables]
    statements = [code.cleaned(each.tokens, column_places(table_of(each.tokens))) for each in schema.tables]
    _copy_header(old, new, fields)
    new.executescript("PRAGMA ignore_check_constraints = ON; PRAGMA foreign_keys = OFF; BEGIN;")
    for statement in (*statements, *map(code.cleaned, schema.indexes)):
        new.execute(joined(statement))
    _copy_rows(old, new, [each for each in tables if each.table.has_rows], visitor, set(joins.values()))
    if any(each.has_held_rows for each in tables):
        _remove_orphans(old, new, schema.tables, code)
    if "sqlite_sequence" in schema.internal:
        _copy_sequences(old, new, tables, fields)
    # Last, so that no trigger fires on the rows above.
    for statement in schema.views_and_triggers:
        new.execute(joined(code.cleaned(statement)))
    _index_text(new, tables, visitor)
    if "sqlite_stat1" in schema.internal:
        new.execute("ANALYZE")
        new.execute("DROP TABLE IF EXISTS sqlite_stat4")  # It holds sample rows.
    for rows, statement in zip(tables, statements, strict=True):
        _loosen(new, rows, statement)
    new.execute("COMMIT")


def _copy_header(old: sqlite3.Connection, new: sqlite3.Connection, fields: Fields) -> None:
    for setting in ("page_size", "encoding", "application_id"):
        new.execute(f"PRAGMA {setting} = '{old.execute(f'PRAGMA {setting}').fetchone()[0]}'")
    version = fields.number(old.execute("PRAGMA user_version").fetchone()[0], Hint(ROLE_NUMBER, "version"))
    new.execute(f"PRAGMA user_version = {int(version or 0)}")


def _copy_rows(
    old: sqlite3.Connection, new: sqlite3.Connection, tables: list[Rows], visitor: Visitor, joins: set[Join]
) -> None:
    cleaned = ((number, row) for number, table in enumerate(tables) for row in table.cleaned(old, visitor))
    with staged(cleaned) as rows:
        for join in joins:
            join.settle()
        for number, of_one_table in groupby(rows(), key=lambda each: each[0]):
            tables[number].insert(new, (row for _, row in of_one_table))


def _remove_orphans(
    old: sqlite3.Connection, new: sqlite3.Connection, tables: list[Table], code: Code
) -> None:
    """What referred to a held row refers to nothing, or goes with it where it must refer to something."""
    statements = [
        _orphan_removal(table, reference, code)
        for table in tables
        for reference in table.references
        if _was_whole(old, table, reference)
    ]
    while sum(new.execute(statement).rowcount for statement in statements):
        pass


def _was_whole(old: sqlite3.Connection, table: Table, reference: Reference) -> bool:
    query = "SELECT 1 FROM pragma_foreign_key_check(?) WHERE fkid = ?"
    with suppress(sqlite3.OperationalError):  # It names a key that is none.
        broken = old.execute(query, [table.name, reference.number]).fetchone()
        return broken is None and len(reference.keys) == len(reference.columns)
    return False


def _orphan_removal(table: Table, reference: Reference, code: Code) -> str:
    def named(name: str) -> str:
        return quoted(code.known_name(name))

    child, columns = named(table.name), [named(column) for column in reference.columns]
    pairs = zip(reference.keys, columns, strict=True)
    matches = " AND ".join(f"parent.{named(key)} = child.{column}" for key, column in pairs)
    condition = " AND ".join(f"{column} NOTNULL" for column in columns)
    condition += f" AND NOT EXISTS (SELECT 1 FROM {named(reference.parent)} AS parent WHERE {matches})"
    if any(field.is_required for field in table.fields if field.name in reference.columns):
        return f"DELETE FROM {child} AS child WHERE {condition}"
    return f"UPDATE {child} AS child SET {', '.join(f'{each} = NULL' for each in columns)} WHERE {condition}"


def _copy_sequences(
    old: sqlite3.Connection, new: sqlite3.Connection, tables: list[Rows], fields: Fields
) -> None:
    """The last id given out is itself an id, so it stays only where the ids did."""
    sequences = dict(old.execute("SELECT name, seq FROM sqlite_sequence"))
    for rows in tables:
        table = rows.table
        if isinstance(last := sequences.get(table.name), int) and (key := table.primary_key):
            clean = fields.number(last, Hint(ROLE_NUMBER, key[0], f"{table.name}.{key[0]}"))
            room = rows.rooms[[field.name for field in table.fields].index(key[0])]
            if clean == last and not room.is_changed:
                new.execute("DELETE FROM sqlite_sequence WHERE name = ?", [rows.name])
                new.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [rows.name, last])


def _index_text(new: sqlite3.Connection, tables: list[Rows], visitor: Visitor) -> None:
    for rows in tables:
        if rows.table.content == "":  # Only the index has the words, and they cannot be cleaned there.
            visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
        elif rows.table.module in ("fts3", "fts4", "fts5"):
            new.execute(f"INSERT INTO {quoted(rows.name)} ({quoted(rows.name)}) VALUES ('rebuild')")


def _loosen(new: sqlite3.Connection, rows: Rows, statement: list[Token]) -> None:
    """Neither a length nor a CHECK changes how rows are stored, so the statement is edited in place."""
    if not rows.table.module and (patches := list(_patches(new, rows, statement))):
        new.execute("PRAGMA writable_schema = ON")
        new.execute(
            "UPDATE sqlite_master SET sql = ? WHERE type = 'table' AND name = ?",
            [patched(statement, patches), rows.name],
        )


def _patches(new: sqlite3.Connection, rows: Rows, statement: list[Token]) -> Iterator[tuple[range, str]]:
    if (declared := table_of(rows.table.tokens)) is None:
        return
    rooms = dict(zip((field.name for field in rows.table.fields), rows.rooms, strict=False))
    for name, sort, place, *_ in declared.columns:
        if name in rooms and (wider := rooms[name].widened(sort, Dialect.SQLITE)):
            yield place, wider.upper()
    for place in declared.checks:
        condition = joined(statement[place.start : place.stop])
        try:
            is_broken = new.execute(f"SELECT 1 FROM {quoted(rows.name)} WHERE NOT ({condition})").fetchone()
        except sqlite3.OperationalError:
            is_broken = True
        if is_broken:
            yield place, "1"
