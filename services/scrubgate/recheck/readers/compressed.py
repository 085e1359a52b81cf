"""Gzip, member by member. The gzip module would skip the header fields that can carry a name."""

import tempfile
import zlib
from collections.abc import Iterator
from typing import IO

from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure, Segment

MAGIC = b"\x1f\x8b"

_MAX_EXPANSION = 1000
_ALWAYS_ALLOWED_BYTES = 64 << 20
_EXTRA_NAME_OR_COMMENT = 0b11100
_READ_BYTES = 1 << 14


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    size = source.file.seek(0, 2)
    # Only the outermost layer earns room by its size, so layers cannot multiply it.
    allowed = max(_ALWAYS_ALLOWED_BYTES, size * _MAX_EXPANSION if source.depth == 0 else size * 20)
    source.file.seek(0)
    with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as content:
        while source.file.tell() < size:
            for chunk in _member(source.file):
                content.write(chunk)
                if content.tell() > allowed:
                    raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
        name = source.name[: -len(".gz")] if source.extension == "gz" else source.name
        yield from read_inner(source.inner(content, name))


def _member(file: IO[bytes]) -> Iterator[bytes]:
    """One member's content. The file is left at the byte after it."""
    data = file.read(_READ_BYTES)
    if len(data) < 4 or data[3] & _EXTRA_NAME_OR_COMMENT:
        raise FileFailure(common_pb2.FAILURE_MALFORMED)
    inflater = zlib.decompressobj(wbits=31)
    while data:
        try:
            yield inflater.decompress(data)
        except zlib.error:
            break
        if inflater.eof:
            file.seek(-len(inflater.unused_data), 1)
            return
        data = file.read(_READ_BYTES)
    raise FileFailure(common_pb2.FAILURE_MALFORMED)
