"""Every table of one MySQL or MariaDB database, or of all of them, in one read-only snapshot."""

import contextlib
import functools
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pymysql
from pymysql.constants import CR, ER
from pymysql.converters import encoders
from pymysql.cursors import SSCursor

from scrubgate.fetcher.databases import writing
from scrubgate.fetcher.databases.tables import (
    EXACT_TEXT,
    Column,
    Name,
    Place,
    Reference,
    Table,
    decimal_type,
    groups_of,
    readable,
)
from scrubgate.fetcher.reading import CONNECT_SECONDS, SILENCE_SECONDS, Failed, File, Reading
from scrubgate.table_links import connected
from scrubgate.v1 import fetcher_pb2 as pb

_OPENING = (
    # The server waits while a file is sent on. It must not cut a table short, or pad its text.
    "SET time_zone = '+00:00', net_write_timeout = 86400, wait_timeout = 86400, sql_mode = '', "
    "sql_select_limit = 18446744073709551615, sql_big_selects = 1 "
    "/*M!100101 , max_statement_time = 0 */ /*!50708 , max_execution_time = 0 */",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
)
_OURS = """
    IF(DATABASE() IS NULL, table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys'),
        table_schema = DATABASE())
"""
_TABLES = f"""
    SELECT table_schema, table_name, data_length, transactions
    FROM information_schema.tables LEFT JOIN information_schema.engines USING (engine)
    WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND {_OURS}
"""
_COLUMNS = f"""
    SELECT table_schema, table_name, column_name, privileges, is_nullable, column_type, data_type,
        coalesce(numeric_precision, character_maximum_length), numeric_scale
    FROM information_schema.columns WHERE {_OURS} ORDER BY ordinal_position
"""
_UNIQUE_KEYS = f"""
    SELECT table_schema, table_name, index_name, column_name
    FROM information_schema.statistics WHERE non_unique = 0 AND {_OURS} ORDER BY seq_in_index
"""
_REFERENCES = f"""
    SELECT table_schema, table_name, constraint_name, referenced_table_schema, referenced_table_name,
        column_name, referenced_column_name
    FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND {_OURS}
    ORDER BY ordinal_position
"""
_TYPES = {
    "INTEGER": "tinyint smallint mediumint int bigint bit year",
    "REAL": "float double",
    "DATE": "date",
    "TIME": "time",
    "TIMESTAMP": "datetime timestamp",
    "JSON TEXT": "json",
    "UUID TEXT": "uuid",
    "BLOB": "binary varbinary tinyblob blob mediumblob longblob vector geometry point linestring polygon "
    "multipoint multilinestring multipolygon geometrycollection geomcollection",
}
_BY_NAME = {name: sort for sort, names in _TYPES.items() for name in names.split()}
_NO_DECODERS: Any = encoders  # Values stay as the server spells them, zero dates too.
_WIDENED = " + 0e0"  # The server spells a FLOAT with six digits only, but a DOUBLE with all of them.
_LARGEST_INTEGER = (1 << 63) - 1
_ACCESS_DENIED_WITHOUT_PASSWORD, _TLS_REQUIRED = 1698, 3159
_CODES = {
    CR.CR_SSL_CONNECTION_ERROR: pb.FETCH_FAILURE_NO_TLS,
    ER.BAD_DB_ERROR: pb.FETCH_FAILURE_NOT_FOUND,
    **dict.fromkeys(
        (
            ER.ACCESS_DENIED_ERROR,
            ER.DBACCESS_DENIED_ERROR,
            ER.HOST_NOT_PRIVILEGED,
            _ACCESS_DENIED_WITHOUT_PASSWORD,
            _TLS_REQUIRED,
        ),
        pb.FETCH_FAILURE_CREDENTIAL,
    ),
}


def files(reading: Reading) -> Iterator[File]:
    with _snapshot(reading) as connection:
        tables = _catalog(connection, reading)
        for table in tables.values():
            _prepare(connection, table)
        yield from writing.files_of(tables, functools.partial(_rows, connection))


def sizes(reading: Reading) -> Iterator[tuple[str, int]]:
    with _snapshot(reading) as connection:
        yield from (("tables", table.size) for table in _catalog(connection, reading).values())


@contextlib.contextmanager
def _snapshot(reading: Reading) -> Iterator[Any]:
    origin = reading.origin
    try:
        connection = pymysql.connect(
            host=origin.host,
            port=origin.port,
            database=origin.path or None,
            user=origin.user,
            password=origin.secret.encode(),
            ssl=reading.tls_context() if reading.uses_tls else None,
            ssl_disabled=not reading.uses_tls,
            charset="utf8mb4",
            conv=_NO_DECODERS,
            cursorclass=SSCursor,
            connect_timeout=CONNECT_SECONDS,
            read_timeout=SILENCE_SECONDS,
        )
        with contextlib.closing(connection):
            for statement in _OPENING:
                connection.query(statement)
            yield connection
    except pymysql.OperationalError as error:
        raise Failed(_CODES.get(error.args[0], pb.FETCH_FAILURE_UNREACHABLE)) from error
    except UnicodeDecodeError:
        raise Failed(pb.FETCH_FAILURE_ENCODING) from None


def _catalog(connection: Any, reading: Reading) -> dict[Name, Table]:
    tables = {}
    for schema, name, size, has_transactions in _results(connection, _TABLES):
        tables[schema, name] = Table((schema, name), int(size or 0))
        reading.ending.outside_snapshot += has_transactions != "YES"
    closed = {name for name in tables if _hides_columns(connection, name)}
    padded: dict[Place, int] = {}
    for schema, name, column, privileges, is_nullable, *sort in _results(connection, _COLUMNS):
        if table := tables.get((schema, name)):
            if "select" in privileges:
                table.columns[column] = Column(column, *_typed(column, *sort), is_nullable == "NO")
                if width := _padded_width(sort[0]):
                    padded[table.name, column] = width
            else:
                closed.add(table.name)
    reading.ending.unreadable = len(closed)
    for (schema, name, index), parts in _by_key(_results(connection, _UNIQUE_KEYS), 3).items():
        if table := tables.get((schema, name)):
            table.unique_keys.append(key := tuple(column for (column,) in parts))
            table.primary_key = key if index == "PRIMARY" else table.primary_key
    for (schema, name, _, parent_schema, parent), pairs in _by_key(
        _results(connection, _REFERENCES), 5
    ).items():
        columns, keys = zip(*pairs, strict=True)
        tables[schema, name].references.append(Reference(columns, (parent_schema, parent), keys))
    kept = readable(tables.values())
    _keep_zeros(kept, padded)
    return kept


def _hides_columns(connection: Any, name: Name) -> bool:
    """The catalog does not list a column on which the account has no privilege."""
    try:
        list(_results(connection, f"SELECT * FROM {_quoted(*name)} LIMIT 0"))
    except pymysql.OperationalError as error:
        if error.args[0] in (ER.TABLEACCESS_DENIED_ERROR, ER.COLUMNACCESS_DENIED_ERROR):
            return True
        raise
    return False


def _padded_width(declared: str) -> int:
    """That of a whole number with ZEROFILL, or 0."""
    match = re.fullmatch(r"(?:\w*int|decimal)\((\d+)(?:,0)?\) unsigned zerofill", declared)
    return int(match[1]) if match else 0


def _keep_zeros(tables: dict[Name, Table], padded: dict[Place, int]) -> None:
    """As text, unless the column is joined to one that spells the same number in another way."""
    for join in connected([link for group in groups_of(tables) for link in group.links]):
        if len({padded.get(place) for place in join}) > 1:
            padded = {place: width for place, width in padded.items() if place not in join}
    for name, column in padded:
        tables[name].columns[column] = tables[name].columns[column]._replace(type="TEXT")


def _by_key(rows: Iterator[tuple[str, ...]], width: int) -> dict[tuple[str, ...], list[tuple[str, ...]]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[:width]].append(row[width:])
    return grouped


def _typed(column: str, declared: str, name: str, length: str, scale: str) -> tuple[str, str]:
    """SQLite's type, and the expression to select."""
    selected = _quoted(column) + {"bit": " + 0", "float": _WIDENED}.get(name, "")
    if name == "decimal":
        return decimal_type(int(length), int(scale)), selected
    if name in ("char", "varchar"):
        return f"VARCHAR({int(length)})", selected
    if declared == "bit(64)" or (name == "bigint" and "unsigned" in declared):
        return "", selected  # Its values decide.
    return _BY_NAME.get(name, "TEXT"), selected


def _prepare(connection: Any, table: Table) -> None:
    """Reading a table also locks it against ALTER and TRUNCATE, which a snapshot does not survive."""
    list(_results(connection, f"{_query(table)} LIMIT 0"))
    for column in list(table.columns.values()):
        if not column.type:
            [[largest]] = _results(connection, f"SELECT max({column.expression}) FROM {_quoted(*table.name)}")
            sort = "INTEGER" if int(largest or 0) <= _LARGEST_INTEGER else EXACT_TEXT
            table.columns[column.name] = column._replace(type=sort)


def _query(table: Table) -> str:
    columns = ", ".join(column.expression for column in table.columns.values())
    order = ", ".join(map(_quoted, table.primary_key))
    return f"SELECT {columns} FROM {_quoted(*table.name)}{f' ORDER BY {order}' if order else ''}"


def _rows(connection: Any, table: Table) -> Iterator[writing.Row]:
    floats = [at for at, column in enumerate(table.columns.values()) if column.expression.endswith(_WIDENED)]
    for row in _results(connection, _query(table)):
        cells = list(row)
        for at in floats:
            cells[at] = cells[at] and _shortest(float(cells[at]))
        yield cells


def _shortest(single: float) -> str:
    """The fewest digits that mean the same FLOAT: 0.1, and not 0.10000000149011612."""
    spellings = (f"{single:.{digits}g}" for digits in range(6, 10))
    return next(each for each in spellings if struct.pack("f", float(each)) == struct.pack("f", single))


def _results(connection: Any, query: str) -> Iterator[Any]:
    cursor = connection.cursor()
    cursor.execute(query)
    return iter(cursor.fetchone, None)


def _quoted(*names: str) -> str:
    return ".".join("`{}`".format(name.replace("`", "``")) for name in names)
