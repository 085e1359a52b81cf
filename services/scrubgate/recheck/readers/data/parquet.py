"""Parquet: names, metadata, every value, and what dictionaries and statistics hold besides."""

import io
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from scrubgate.recheck.readers.data.values import Values, under
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_CODE, ROLE_FIELD, ROLE_KEY
from scrubgate.wire import FileFailure, Hint, Segment

_MAGIC_BYTES = 4
_BATCH_ROWS = 1 << 19
_EPOCH = date(1970, 1, 1)
_DAYS = range((date.min - _EPOCH).days, (date.max - _EPOCH).days + 1)
_TICKS_A_DAY = {"s": 86_400, "ms": 86_400_000, "us": 86_400_000_000, "ns": 86_400_000_000_000}


def read(source: Source, values: Values) -> Iterator[Segment]:
    try:
        yield from _contents(source, values)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError):
        raise FileFailure(FAILURE_MALFORMED) from None


def _contents(source: Source, values: Values) -> Iterator[Segment]:
    metadata = pq.read_metadata(source.file)
    chunks = [
        metadata.row_group(group).column(column)
        for group in range(metadata.num_row_groups)
        for column in range(metadata.num_columns)
    ]
    _require_no_gap(chunks, source.file.seek(0, io.SEEK_END) - metadata.serialized_size - 2 * _MAGIC_BYTES)
    # Read as a dictionary, a column also gives the entries that no row uses.
    texts = [
        each.path
        for each in metadata.schema
        if each.physical_type == "BYTE_ARRAY" and not each.max_repetition_level
    ]
    file = pq.ParquetFile(
        source.file, read_dictionary=texts, coerce_int96_timestamp_unit="us", pre_buffer=False
    )
    schema = file.schema_arrow
    yield from readings(metadata.created_by or "", Hint(ROLE_CODE))
    yield from _pairs({**(metadata.metadata or {}), b"ARROW:schema": b""}, values)
    yield from _pairs(schema.metadata, values)
    for field in schema:
        yield from _names(field, values)
    for chunk in chunks:
        if (limits := chunk.statistics) and limits.has_min_max and limits.logical_type.type == "STRING":
            names = (name for name in chunk.path_in_schema.split(".") if name not in ("list", "element"))
            yield from values.read([limits.min, limits.max], under(Hint(ROLE_FIELD), list(names)[-1]))
    for group in range(metadata.num_row_groups):
        for batch in file.iter_batches(_BATCH_ROWS, row_groups=[group], use_threads=False):
            for name, array in zip(schema.names, batch.columns, strict=True):
                yield from _array(array, under(Hint(ROLE_FIELD), name), values)


def _require_no_gap(chunks: list[Any], footer_start: int) -> None:
    position = _MAGIC_BYTES
    for chunk in chunks:
        if (chunk.dictionary_page_offset or chunk.data_page_offset) != position:
            raise FileFailure(FAILURE_MALFORMED)
        position += chunk.total_compressed_size
    if position != footer_start:
        raise FileFailure(FAILURE_MALFORMED)


def _pairs(metadata: dict[bytes, bytes] | None, values: Values) -> Iterator[Segment]:
    for key, value in (metadata or {}).items():
        yield from readings(key.decode(errors="replace"), Hint(ROLE_KEY))
        yield from values.read(value, under(Hint(ROLE_FIELD), key.decode(errors="replace")))


def _names(field: Any, values: Values) -> Iterator[Segment]:
    yield from readings(field.name, Hint(ROLE_KEY))
    yield from _pairs(field.metadata, values)
    for index in range(field.type.num_fields):
        yield from _names(field.type.field(index), values)


def _array(array: Any, hint: Hint, values: Values) -> Iterator[Segment]:
    sort = array.type
    if isinstance(array, pa.ExtensionArray):
        yield from _array(array.storage, hint, values)
    elif pa.types.is_dictionary(sort):
        yield from _array(array.dictionary, hint, values)
    elif pa.types.is_struct(sort):
        for field, child in zip(sort, array.flatten(), strict=True):
            yield from _array(child, under(hint, field.name), values)
    elif pa.types.is_map(sort):
        for index, key in enumerate(array.keys.to_pylist()):
            is_a_name = isinstance(key, str)
            yield from readings(key, Hint(ROLE_KEY)) if is_a_name else values.read(key, hint)
            yield from _array(array.items.slice(index, 1), under(hint, key) if is_a_name else hint, values)
    elif sort.num_fields:
        yield from _array(array.flatten(), hint, values)
    elif pa.types.is_timestamp(sort) or pa.types.is_date(sort):
        a_day = 1 if pa.types.is_date32(sort) else _TICKS_A_DAY[getattr(sort, "unit", "ms")]
        ticks = array.drop_null().cast(pa.int32() if a_day == 1 else pa.int64()).to_pylist()
        days = sorted({each // a_day for each in ticks})
        yield from values.read([_EPOCH + timedelta(each) for each in days if each in _DAYS], hint)
    elif not pa.types.is_temporal(sort):
        yield from values.read(list(dict.fromkeys(array.to_pylist())), hint)
