"""Turns a Parquet file into JSON lines, in a child, so that its rows are read as any others are."""

import json
import os
from collections.abc import Callable, Iterator
from typing import Any

from google.protobuf.wrappers_pb2 import BytesValue

from scrubgate.parser.corpus.columns import has_body
from scrubgate.parser.visitors import even_chunks
from scrubgate.sandbox.arrow import keep_arrow_small
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import CHUNK_BYTES, FileFailure

TASK = "parquet"
SECONDS = 3600
NO_BODY_COLUMN = FAILURE_UNSUPPORTED_FORMAT
_ROWS_AT_ONCE = 256


def send_as_lines(requests: Iterator[BytesValue], send: Callable[[BytesValue], None]) -> None:
    for chunk in even_chunks(_lines(os.fsdecode(next(requests).value))):
        send(BytesValue(value=chunk))


def _lines(path: str) -> Iterator[bytes]:
    keep_arrow_small()
    import pyarrow.parquet

    with open(path, "rb") as raw:  # noqa: PTH123
        file = pyarrow.parquet.ParquetFile(raw, buffer_size=CHUNK_BYTES, pre_buffer=False)
        # pandas stores a row's number, which would make its identity depend on its place.
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        if not has_body(names):
            raise FileFailure(NO_BODY_COLUMN)
        for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            for values in zip(*(_values(batch.column(name)) for name in names), strict=True):
                yield json.dumps(dict(zip(names, values, strict=True)), default=_as_text).encode() + b"\n"


def _values(column: Any) -> list[object]:
    import pyarrow

    if not pyarrow.types.is_timestamp(column.type):
        return list(column.to_pylist())
    # By way of text, since Python has no year 0 and no nanoseconds.
    zone = "+00:00" if column.type.tz else ""
    texts = column.cast(pyarrow.timestamp(column.type.unit)).cast(pyarrow.string()).to_pylist()
    return [text and _without_empty_fraction(text.replace(" ", "T")) + zone for text in texts]


def _without_empty_fraction(time: str) -> str:
    whole, _, fraction = time.partition(".")
    return time if fraction.strip("0") else whole


def _as_text(value: object) -> str:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
