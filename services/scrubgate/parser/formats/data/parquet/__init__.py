"""Parquet, written afresh in batches: new pages, new dictionaries and new statistics."""

import io
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from scrubgate.parser.expansion import MAX_EXPANDED_BYTES
from scrubgate.parser.formats.data.fields import Fields
from scrubgate.parser.formats.data.parquet.columns import Column
from scrubgate.parser.formats.data.parquet.metadata import Metadata, after_widening
from scrubgate.parser.formats.data.staging import staged
from scrubgate.parser.walk import Planted, Source, Visitor
from scrubgate.v1.common_pb2 import (
    FAILURE_ENCRYPTED,
    FAILURE_LIMIT_COUNT,
    FAILURE_LIMIT_SIZE,
    FAILURE_MALFORMED,
    FAILURE_UNSUPPORTED_FORMAT,
)
from scrubgate.wire import FileFailure, chunks_of

_MAX_VALUES = 200_000_000
_BATCH_BYTES, _BATCH_VALUES = 16 << 20, 1 << 19
_CODECS = ("SNAPPY", "GZIP", "BROTLI", "LZ4", "ZSTD")


def walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        try:
            _rewrite(_opened(source.file), file, visitor)
        except MemoryError:
            raise
        except pa.ArrowNotImplementedError:
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT) from None
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):  # The scratch folder's fault, not the file's.
                raise
            raise FileFailure(FAILURE_ENCRYPTED if "crypt" in str(error) else FAILURE_MALFORMED) from None
        file.seek(0)
        yield from chunks_of(file)


def _opened(file: IO[bytes]) -> Any:
    # In nanoseconds, Hive's 9999-12-31 would overflow.
    old = pq.ParquetFile(file, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=1 << 20)
    if old.metadata.num_rows * old.metadata.num_columns > _MAX_VALUES:
        raise FileFailure(FAILURE_LIMIT_COUNT)
    if _unpacked_bytes(old.metadata) > MAX_EXPANDED_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    return old


def _unpacked_bytes(metadata: Any) -> int:
    return sum(metadata.row_group(number).total_byte_size for number in range(metadata.num_row_groups))


def _rewrite(old: Any, file: IO[bytes], visitor: Visitor) -> None:
    fields = Fields(visitor)
    metadata = Metadata(visitor, fields)
    columns = [Column(field, fields, metadata) for field in old.schema_arrow]
    about = metadata.cleaned(old.schema_arrow.metadata)
    with staged(_batches(old, columns, visitor)) as batches:
        # Only now is it known which columns had to be widened.
        widened = {column.name for column in columns if column.is_widened}
        schema = pa.schema([each.field("new") for each in columns], after_widening(about, widened))
        with pq.ParquetWriter(file, schema, **_options(old)) as writer:
            if schema.metadata and not _options(old)["store_schema"]:
                writer.add_key_value_metadata(schema.metadata)
            for rows in filter(None, batches()):
                arrays = [
                    column.array(values)
                    for column, values in zip(columns, zip(*rows, strict=True), strict=True)
                ]
                writer.write_batch(pa.record_batch(arrays, schema=schema))


def _options(old: Any) -> dict[str, object]:
    metadata = old.metadata
    codec = (
        metadata.row_group(0).column(0).compression
        if metadata.num_row_groups and metadata.num_columns
        else ""
    )
    return {
        "compression": codec if codec in _CODECS else "NONE",
        "use_deprecated_int96_timestamps": any(column.physical_type == "INT96" for column in old.schema),
        "store_schema": b"ARROW:schema" in (metadata.metadata or ()),
    }


def _batches(old: Any, columns: list[Column], visitor: Visitor) -> Iterator[list[list[Any]]]:
    by_size = old.metadata.num_rows * _BATCH_BYTES // max(_unpacked_bytes(old.metadata), 1)
    size = max(1, min(by_size, _BATCH_VALUES // max(old.metadata.num_columns, 1)))
    # A group at a time, since pyarrow cannot join the nested dictionaries of two.
    for group in range(old.metadata.num_row_groups):
        for batch in old.iter_batches(size, row_groups=[group], use_threads=False):
            rows = []
            arrays = (column.values(array) for column, array in zip(columns, batch.columns, strict=True))
            for row in zip(*arrays, strict=True):
                with visitor.record() as kept:
                    clean = [column.cleaned(value) for column, value in zip(columns, row, strict=True)]
                if kept:
                    rows.append(clean)
            yield rows


def canary(planted: Planted) -> bytes:
    columns = {
        "full_name": pa.array([planted.name]).dictionary_encode(),
        "contact": [{"phones": [planted.phone]}],
        "details": [f'{{"ssn": "{planted.ssn}"}}'],
        "scan": [f"IBAN {planted.iban}".encode()],
    }
    file = io.BytesIO()
    pq.write_table(pa.table(columns, metadata={"exported_by": planted.email}), file)
    return file.getvalue()
