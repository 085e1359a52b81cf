"""One table's three files."""

import json
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from deid_engine.card.section import at_least
from scrubgate.parser.normalizing.columns import Column
from scrubgate.parser.normalizing.spooling import Spooled
from scrubgate.parser.normalizing.values import quoted
from scrubgate.wire import chunks_of

SCHEMA_VERSION = 1
_ARROW = {
    "boolean": pa.bool_(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamp_utc": pa.timestamp("us", "UTC"),
}
# Some readers take these for the end of a line.
_LINE_BREAKS = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}


def _jsonl(table: Spooled) -> Iterator[bytes]:
    writers = [(f"{quoted(name)}:", column.type.as_json) for name, column in table.columns.items()]
    for batch in table.batches():
        members = (
            [key + ("null" if value is None else as_json(value)) for value in values]
            for (key, as_json), values in zip(writers, batch, strict=True)
        )
        lines = "".join([f"{{{','.join(row)}}}\n" for row in zip(*members, strict=True)])
        # Half of a surrogate pair can only be written as its escape.
        yield (lines if lines.isascii() else lines.translate(_LINE_BREAKS)).encode(errors="backslashreplace")


def _parquet(table: Spooled) -> Iterator[bytes]:
    schema = pa.schema([(encodable(name), _arrow_type(column)) for name, column in table.columns.items()])
    natives = [_as_native(column) for column in table.columns.values()]
    with tempfile.TemporaryFile() as file:
        with pq.ParquetWriter(file, schema, store_schema=False) as writer:
            for batch in table.batches():
                arrays = [
                    pa.array([None if value is None else native(value) for value in values], field.type)
                    for field, native, values in zip(schema, natives, batch, strict=True)
                ]
                writer.write_batch(pa.record_batch(arrays, schema=schema))
        file.seek(0)
        yield from chunks_of(file)


def _as_native(column: Column) -> Callable[[Any], object]:
    as_native = column.type.as_native
    return (lambda value: encodable(as_native(value))) if _arrow_type(column) == pa.string() else as_native


def _arrow_type(column: Column) -> Any:
    name = column.type.name
    return pa.decimal128(38, column.scale) if name == "decimal" else _ARROW.get(name, pa.string())


def encodable(text: Any) -> str:
    return str(text if text.isascii() else text.encode(errors="backslashreplace").decode())


def _schema(table: Spooled) -> Iterator[bytes]:
    columns = [{"column": name, **column.statistics(table.rows)} for name, column in table.columns.items()]
    schema = {
        "version": SCHEMA_VERSION,
        "table": table.name,
        "rows": at_least(table.rows),
        "columns": columns,
    }
    yield json.dumps(schema, indent=2).encode() + b"\n"


WRITERS: dict[str, Callable[[Spooled], Iterator[bytes]]] = {
    "jsonl": _jsonl,
    "parquet": _parquet,
    "schema.json": _schema,
}
