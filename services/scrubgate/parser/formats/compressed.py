"""Gzip: one inner file, under a new header that says nothing about the old one."""

import gzip
import re
import zlib
from collections.abc import Iterator
from typing import IO

from scrubgate.parser.expansion import is_too_expanded
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import CHUNK_BYTES, FileFailure

_GZIP_FRAMING = 16 + zlib.MAX_WBITS


def walk_gzip(source: Source, visitor: Visitor) -> Iterator[bytes]:
    name = re.sub(r"(?i)\.gz(?:ip)?$", "", source.name.rpartition("/")[2])
    clean = visitor.part(_expanded(source.file), name=name, essential=True)
    if clean is not None:
        compressor = zlib.compressobj(wbits=_GZIP_FRAMING)
        yield from map(compressor.compress, clean)
        yield compressor.flush()


def _expanded(file: IO[bytes]) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as members:
            while chunk := members.read(CHUNK_BYTES):
                if is_too_expanded(members.tell(), file.tell()):
                    raise FileFailure(FAILURE_LIMIT_SIZE)
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise FileFailure(FAILURE_MALFORMED) from None
