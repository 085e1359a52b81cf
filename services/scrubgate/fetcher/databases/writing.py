"""Writes tables into SQLite files. The same rows give the same bytes."""

import contextlib
import hashlib
import math
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from scrubgate.fetcher.databases.schema import Schema
from scrubgate.fetcher.databases.tables import Group, Name, Table, groups_of
from scrubgate.fetcher.reading import Failed, File, as_file_name
from scrubgate.v1.fetcher_pb2 import FETCH_FAILURE_NO_ROOM
from scrubgate.wire import chunks_of

Row = Sequence[Any]  # Text, bytes or None. SQLite gives the text its column's type.
RowsOf = Callable[[Table], Iterable[Row]]

# Of values. A scrub must get through a file within the claim's `seconds_per_file`, and in one child's memory.
PART_BYTES = 64 << 20
_CELL_BYTES = 4  # Even an empty one takes time.


def files_of(tables: dict[Name, Table], rows_of: RowsOf) -> Iterator[File]:
    for group in groups_of(tables):
        try:
            yield from _parts(group, rows_of)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise Failed(FETCH_FAILURE_NO_ROOM) from None
            raise


def _parts(group: Group, rows_of: RowsOf) -> Iterator[File]:
    schema = Schema(group)
    stem = "/".join(map(as_file_name, group.tables[0].name))
    rows = chain.from_iterable(_insertions(schema, table, rows_of) for table in group.tables)
    following = next(rows, None)
    for number in count(1):
        with tempfile.NamedTemporaryFile() as file:
            with _database(Path(file.name), schema) as database:
                size = 0
                while following and size < PART_BYTES:
                    database.execute(*following)
                    size += sum(
                        _CELL_BYTES + len(cell if isinstance(cell, str | bytes) else "")
                        for cell in following[1]
                    )
                    following = next(rows, None)
                is_split = bool(following) or number > 1
                for statement in schema.mirrors_filled() if is_split else schema.mirrors_dropped():
                    database.execute(statement)
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            file.seek(0)
            yield File(
                f"{stem}/{number:05}.sqlite" if is_split else f"{stem}.sqlite", digest, chunks_of(file)
            )
        if not following:
            return


@contextlib.contextmanager
def _database(path: Path, schema: Schema) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; "
            "PRAGMA secure_delete = ON; PRAGMA cache_size = -32768; BEGIN;"
        )
        for statement in schema.creations():
            database.execute(statement)
        yield database
        database.execute("COMMIT")


def _insertions(schema: Schema, table: Table, rows_of: RowsOf) -> Iterator[tuple[str, Row]]:
    statement = schema.insertion(table)
    floats = [index for index, column in enumerate(table.columns.values()) if column.type == "REAL"]
    for row in rows_of(table):
        cells = list(row)
        # SQLite's own reading of a float may be off in the last digit. It has no NaN, which stays text.
        for index in floats:
            if cells[index] is not None and math.isfinite(number := float(cells[index])):
                cells[index] = number
        yield statement, cells
