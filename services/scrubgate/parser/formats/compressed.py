"""Gzip, bzip2, xz and zstd: one inner file, under a new header that says nothing about the old one."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple, Protocol

from scrubgate.parser.expansion import is_too_expanded
from scrubgate.parser.walk import Format, Planted, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import CHUNK_BYTES, FileFailure

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP_FRAMING = 16 + zlib.MAX_WBITS
_READ_BYTES = 1 << 16
_SUFFIX = re.compile(r"(?i)\.(?:gz|gzip|bz2|bzip2|xz|zstd?|(tgz|tbz2?|txz|tzst))$")
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>(?:P\*M\x18\x04\0\0\0.{4})?\(\xb5/\xfd)",  # pzstd writes a frame's size before it.
    re.DOTALL,
)


class _Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...

    def flush(self) -> bytes: ...


class _Codec(NamedTuple):
    compressor: Callable[[], _Compressor]
    decompressor: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor | zstd.ZstdDecompressor]

    def walk(self, source: Source, visitor: Visitor) -> Iterator[bytes]:
        return _walk(source, visitor, self._expanded(source.file), self.compressor)

    def canary(self, planted: Planted) -> bytes:
        compressor = self.compressor()
        table = f"full name,email,phone,ssn,iban\n{','.join(planted)}\n"
        return compressor.compress(table.encode()) + compressor.flush()

    def _expanded(self, file: IO[bytes]) -> Iterator[bytes]:
        """Stream after stream. The modules' own readers would take a damaged one for the end."""
        decompressor = None
        while data := file.read(_READ_BYTES):
            while data := data if decompressor else data.lstrip(b"\0"):
                decompressor = decompressor or self.decompressor()
                yield decompressor.decompress(data, CHUNK_BYTES)
                while not (decompressor.eof or decompressor.needs_input):
                    yield decompressor.decompress(b"", CHUNK_BYTES)
                if not decompressor.eof:
                    break
                data, decompressor = decompressor.unused_data, None
        if decompressor:
            raise EOFError


_CODECS = {
    "bzip2": _Codec(bz2.BZ2Compressor, bz2.BZ2Decompressor),
    "xz": _Codec(lambda: lzma.LZMACompressor(preset=3), lzma.LZMADecompressor),
    "zstd": _Codec(zstd.ZstdCompressor, zstd.ZstdDecompressor),
}


def recognise(head: bytes) -> str:
    return (magic.lastgroup or "") if (magic := _MAGIC.match(head)) else ""


def _walk_gzip(source: Source, visitor: Visitor) -> Iterator[bytes]:
    return _walk(source, visitor, _gunzipped(source.file), lambda: zlib.compressobj(wbits=_GZIP_FRAMING))


def _gunzipped(file: IO[bytes]) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=file, mode="rb") as members:
        while chunk := members.read(CHUNK_BYTES):
            yield chunk


def _walk(
    source: Source, visitor: Visitor, expanded: Iterator[bytes], new_compressor: Callable[[], _Compressor]
) -> Iterator[bytes]:
    name = _SUFFIX.sub(lambda suffix: ".tar" if suffix[1] else "", source.name.rpartition("/")[2])
    clean = visitor.part(_bounded(expanded, source.file), name=name, essential=True)
    if clean is not None:
        compressor = new_compressor()
        yield from map(compressor.compress, clean)
        yield compressor.flush()


def _bounded(expanded: Iterator[bytes], packed: IO[bytes]) -> Iterator[bytes]:
    size = 0
    try:
        for chunk in expanded:
            size += len(chunk)
            if is_too_expanded(size, packed.tell()):
                raise FileFailure(FAILURE_LIMIT_SIZE)
            yield chunk
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError):
        raise FileFailure(FAILURE_MALFORMED) from None


FORMATS = (
    Format("gzip", _walk_gzip),  # Its canary runs in every job.
    *(Format(name, codec.walk, codec.canary) for name, codec in _CODECS.items()),
)
