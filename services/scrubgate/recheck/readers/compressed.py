"""Compressed files. Gzip is read member by member: its module would skip the fields that can carry a name."""

import bz2
import lzma
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure, Segment, chunks_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_Decompressor = bz2.BZ2Decompressor | lzma.LZMADecompressor | zstd.ZstdDecompressor
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[], _Decompressor]] = {
    (b"BZh91AY&SY", b"BZh9\x17rE8P\x90"): bz2.BZ2Decompressor,
    (b"\xfd7zXZ\0",): lzma.LZMADecompressor,
    (b"(\xb5/\xfd",): zstd.ZstdDecompressor,
}
MAGIC = (b"\x1f\x8b", *(magic for magics in _DECOMPRESSORS for magic in magics))

_SUFFIX = re.compile(r"(?i)\.(?:gz|gzip|bz2|bzip2|xz|zstd?)$")
_MAX_EXPANSION, _MAX_INNER_EXPANSION = 1000, 200
_ALWAYS_ALLOWED_BYTES = 64 << 20
_EXTRA_NAME_OR_COMMENT = 0b11100
_READ_BYTES = 1 << 14


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as content:
        write_bounded(source, _expanded(source.file), content)
        yield from read_inner(source.inner(content, _SUFFIX.sub("", source.name)))


def write_bounded(source: Source, expanded: Iterable[bytes], content: IO[bytes]) -> None:
    ratio = _MAX_INNER_EXPANSION if source.depth else _MAX_EXPANSION
    allowed = max(_ALWAYS_ALLOWED_BYTES, source.file.seek(0, os.SEEK_END) * ratio)
    for chunk in expanded:
        content.write(chunk)
        if content.tell() > allowed:
            raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)


def one_stream(decompressor: _Decompressor, packed: Iterable[bytes]) -> Iterator[bytes]:
    """Refuses any byte after it, where zstd and xz allow frames that no program shows."""
    try:
        for data in packed:
            yield decompressor.decompress(data, CHUNK_BYTES)
            while not (decompressor.eof or decompressor.needs_input):
                yield decompressor.decompress(b"", CHUNK_BYTES)
    except (OSError, EOFError, lzma.LZMAError, zstd.ZstdError):
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    if not decompressor.eof or decompressor.unused_data:
        raise FileFailure(common_pb2.FAILURE_MALFORMED)


def _expanded(file: IO[bytes]) -> Iterator[bytes]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(_READ_BYTES)
    file.seek(0)
    for magics, decompressor in _DECOMPRESSORS.items():
        if head.startswith(magics):
            yield from one_stream(decompressor(), chunks_of(file))
    while file.tell() < size:
        yield from _member(file)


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
