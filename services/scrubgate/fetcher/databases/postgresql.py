"""Every table of one PostgreSQL database, in one read-only snapshot."""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg import sql

from scrubgate.fetcher.databases import writing
from scrubgate.fetcher.databases.postgresql_types import TYPES, Type, typed
from scrubgate.fetcher.databases.tables import Column, Name, Reference, Table, readable
from scrubgate.fetcher.reading import CONNECT_SECONDS, SILENCE_SECONDS, Failed, File, Reading
from scrubgate.v1 import fetcher_pb2 as pb

_Connection = psycopg.Connection[tuple[Any, ...]]

# The account's own settings must not change how a value is spelled, or the order of a table with no key.
_SETTINGS = f"""
    SET LOCAL search_path = pg_catalog; SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = iso_8601;
    SET LOCAL timezone = UTC; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex;
    SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0;
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL lock_timeout = '{SILENCE_SECONDS}s'
"""
# A partition's rows come with its parent's. An extension's own tables are not the user's data.
_TABLES = """
    SELECT c.oid, nspname, relname, relkind = 'p',
        coalesce((SELECT sum(pg_table_size(relid)) FROM pg_partition_tree(c.oid)), pg_table_size(c.oid), 0)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname !~ '^(pg_|information_schema$)'
        AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')
"""
_COLUMNS = """
    SELECT attrelid, attname, atttypid, atttypmod, attnotnull,
        has_schema_privilege(relnamespace, 'USAGE') AND has_column_privilege(attrelid, attnum, 'SELECT')
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE attrelid = ANY(%s::oid[]) AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum
"""
_NAMES = """
    ARRAY(SELECT attname::text FROM unnest({0}key) WITH ORDINALITY k(number, place)
        JOIN pg_attribute ON attrelid = {0}relid AND attnum = number ORDER BY place)
"""
_KEYS = f"""
    SELECT conrelid, contype = 'p', confrelid, {_NAMES.format("con")}, {_NAMES.format("conf")}
    FROM pg_constraint WHERE contype IN ('p', 'f') AND conrelid = ANY(%s::oid[])
"""
_FILTERED = "SELECT id FROM unnest(%s::oid[]) id WHERE row_security_active(id)"
# Before it is connected, libpq gives only words.
_REFUSALS = {
    "certificate verify failed|does not match host name": pb.FETCH_FAILURE_CERTIFICATE,
    "does not support SSL": pb.FETCH_FAILURE_NO_TLS,
    'database ".*" does not exist': pb.FETCH_FAILURE_NOT_FOUND,
    "authentication failed|no password|pg_hba|permission denied|role ": pb.FETCH_FAILURE_CREDENTIAL,
}


def files(reading: Reading) -> Iterator[File]:
    with _snapshot(reading) as connection:
        tables, partitioned = _catalog(connection, reading)
        # TRUNCATE and some forms of ALTER show through a snapshot, so each table is locked against them now.
        for table in tables.values():
            connection.execute(_query(table, partitioned) + b" LIMIT 0")
        yield from writing.files_of(tables, functools.partial(_rows, connection, partitioned))


def sizes(reading: Reading) -> Iterator[tuple[str, int]]:
    with _snapshot(reading) as connection:
        yield from (("tables", table.size) for table in _catalog(connection, reading)[0].values())


@contextlib.contextmanager
def _snapshot(reading: Reading) -> Iterator[_Connection]:
    origin = reading.origin
    try:
        connection = psycopg.connect(
            host=",".join([origin.host] * len(origin.addresses)),
            hostaddr=",".join(origin.addresses),
            port=origin.port,
            dbname=origin.path or origin.user,
            user=origin.user,
            password=origin.secret,
            sslmode="verify-full" if reading.uses_tls else "disable",
            sslrootcert=str(reading.ca_file),
            gssencmode="disable",
            client_encoding="UTF8",
            application_name="scrubgate",
            connect_timeout=CONNECT_SECONDS,
            keepalives_idle=CONNECT_SECONDS,
            prepare_threshold=None,  # A pooler may not have prepared statements.
        )
    except psycopg.OperationalError as error:
        codes = (code for words, code in _REFUSALS.items() if re.search(words, str(error)))
        raise Failed(next(codes, pb.FETCH_FAILURE_UNREACHABLE)) from None
    try:
        with contextlib.closing(connection):
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            connection.execute(_SETTINGS)
            yield connection
    except (psycopg.errors.CharacterNotInRepertoire, psycopg.errors.UntranslatableCharacter):
        raise Failed(pb.FETCH_FAILURE_ENCODING) from None
    except (psycopg.OperationalError, psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
        raise Failed(pb.FETCH_FAILURE_UNREACHABLE) from None


def _catalog(connection: _Connection, reading: Reading) -> tuple[dict[Name, Table], set[Name]]:
    """The tables, and those of them that are partitioned."""
    listed = connection.execute(_TABLES).fetchall()
    tables = {oid: Table((schema, name), int(size)) for oid, schema, name, _, size in listed}
    types = {oid: Type(*rest) for oid, *rest in connection.execute(TYPES)}
    closed = {oid for (oid,) in connection.execute(_FILTERED, [list(tables)])}
    for oid, name, type_id, modifier, is_required, may_read in connection.execute(_COLUMNS, [list(tables)]):
        if may_read and (form := typed(types, type_id, modifier)):
            sort, expression = form
            tables[oid].columns[name] = Column(
                name, sort, expression.replace("{}", _quoted("t", name)), is_required
            )
        else:
            closed.add(oid)
    reading.ending.unreadable = len(closed)
    for oid, is_primary, parent, columns, keys in connection.execute(_KEYS, [list(tables)]):
        if is_primary:
            tables[oid].primary_key = tuple(columns)
        elif parent in tables:
            tables[oid].references.append(Reference(tuple(columns), tables[parent].name, tuple(keys)))
            tables[parent].unique_keys.append(tuple(keys))
    return readable(tables.values()), {
        (schema, name) for _, schema, name, is_parent, _ in listed if is_parent
    }


def _query(table: Table, partitioned: set[Name]) -> bytes:
    """A table that others inherit from has only its own rows."""
    columns = ", ".join(column.expression for column in table.columns.values())
    order = ", ".join(_quoted("t", key) for key in table.primary_key)
    source = f"{'' if table.name in partitioned else 'ONLY '}{_quoted(*table.name)} t"
    return f"SELECT {columns} FROM {source}{f' ORDER BY {order}' if order else ''}".encode()


def _rows(connection: _Connection, partitioned: set[Name], table: Table) -> Iterator[writing.Row]:
    with connection.cursor().copy(b"COPY (%s) TO STDOUT" % _query(table, partitioned)) as copy:
        copy.set_types(["bytea" if column.type == "BLOB" else "text" for column in table.columns.values()])
        yield from copy.rows()


def _quoted(*names: str) -> str:
    return sql.Identifier(*names).as_string()
