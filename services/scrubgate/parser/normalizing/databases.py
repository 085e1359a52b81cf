"""The tables of SQLite, of a SQL dump and of Parquet."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from scrubgate.parser.formats.data.sql.dump import rows_in
from scrubgate.parser.formats.data.sql.target import Cell, Piece, Target
from scrubgate.parser.formats.data.sql.tokens import Dialect, items_in, joined, tokens_of
from scrubgate.parser.formats.data.sqlite.schema import Schema, quoted
from scrubgate.parser.normalizing.values import (
    Number,
    Rows,
    Table,
    Untyped,
    Value,
    column_names,
    named,
    value_of,
)
from scrubgate.parser.walk import Source

_WORDS = {"NULL": None, "TRUE": True, "FALSE": False, "\\N": None}
_PLACEHOLDER = "?"
_CAST = re.compile(
    r"(?is)(?:_\w+ |DATE |TIMESTAMP )?\?(?: : : [\w .,()\[\]]+)?"
    r"|(?:CAST|REPLACE|UNISTR|TO_DATE|TO_TIMESTAMP) \( \? .*"
)
_BATCH_ROWS = 1024


def sqlite_rows(source: Source) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "clean")).open("wb") as file:
            shutil.copyfileobj(source.file, file)
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            for table in (each for each in Schema(database).tables if each.has_rows):
                rows = database.execute(f"SELECT * FROM {quoted(table.name)} NOT INDEXED")
                names = [name for name, *_ in rows.description]
                yield from ((Table(table.name), named(names, list(map(value_of, row)))) for row in rows)


def dump_rows(source: Source) -> Rows:
    for target, dialect, pieces in rows_in(source):
        values = _inserted(pieces, target, dialect) if "(" in pieces else _copied(pieces, target)
        yield Table(target.name), named(list(target.names), list(values))


def _copied(pieces: list[Piece], target: Target) -> Iterator[Value]:
    place = 0
    for piece in pieces:
        if isinstance(piece, Cell):
            yield _cell_value(piece, target)
        elif piece == "\t":
            place += 1
        elif piece.strip():
            flag = piece == "t" if target.types[place] == "boolean" else piece
            yield _WORDS.get(piece, flag)


def _inserted(pieces: list[Piece], target: Target, dialect: Dialect) -> Iterator[Value]:
    """A cast gives its literal. Any other expression stays as written."""
    cells = iter([piece for piece in pieces if isinstance(piece, Cell)])
    tokens = tokens_of("".join(each if isinstance(each, str) else _PLACEHOLDER for each in pieces), dialect)
    for item in items_in(tokens, 0):
        own = tokens[item.start : item.stop]
        literals = {at: next(cells) for at, token in enumerate(own) if token.text == _PLACEHOLDER}
        if len(literals) == 1 and _CAST.fullmatch(" ".join(token.text for token in own)):
            yield _cell_value(literals.popitem()[1], target)
        else:
            spelled = (
                each._replace(text=literals[at].raw) if at in literals else each
                for at, each in enumerate(own)
            )
            text = joined(list(spelled)).strip()
            yield _WORDS.get(text.upper(), text)


def _cell_value(cell: Cell, target: Target) -> Value:
    if isinstance(cell.old, bytes):
        return value_of(cell.old)
    if cell.kind == "number" or target.families[cell.column] in ("integer", "decimal", "float"):
        return Number(cell.old)
    return cell.old if cell.kind or target.types[cell.column] else Untyped(cell.old)


def parquet_rows(source: Source) -> Rows:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(
        source.file, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=1 << 20
    )
    names = column_names(file.schema_arrow.names)
    for group in range(file.metadata.num_row_groups):
        for batch in file.iter_batches(_BATCH_ROWS, row_groups=[group], use_threads=False):
            columns = (each.cast(_with_times_as_text(each.type)).to_pylist() for each in batch.columns)
            yield from (
                (Table(), named(names, list(map(value_of, row)))) for row in zip(*columns, strict=True)
            )


def _with_times_as_text(sort: Any) -> Any:
    """Python's own times have no nanoseconds, and end with the year 9999."""
    import pyarrow as pa

    if pa.types.is_struct(sort):
        return pa.struct([field.with_type(_with_times_as_text(field.type)) for field in sort])
    if pa.types.is_map(sort):
        return pa.map_(sort.key_type, _with_times_as_text(sort.item_type))
    if sort.num_fields:
        return pa.large_list(_with_times_as_text(sort.value_type))
    return pa.string() if pa.types.is_temporal(sort) else sort
