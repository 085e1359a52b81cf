"""Bytes to text and back, in the file's own encoding."""

import codecs
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding, iana_name, identify_sig_or_bom

from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure, chunks_of

# Left to choose among every code page, the library reads a few accents as Czech or Chinese.
_UNICODE = ["utf_8", "utf_16", "utf_32"]
_WESTERN = "cp1252"
# Senders put these labels on Windows-1252 text.
_LOOSE_LABELS = {"", "ascii", "latin_1", *_UNICODE}
_MOST_MESS = 0.5
_MARKED = {
    codecs.BOM_UTF8: ("utf_8_sig", "utf_8"),
    codecs.BOM_UTF16_LE: ("utf_16", "utf_16_le"),
    codecs.BOM_UTF16_BE: ("utf_16", "utf_16_be"),
    codecs.BOM_UTF32_LE: ("utf_32", "utf_32_le"),
    codecs.BOM_UTF32_BE: ("utf_32", "utf_32_be"),
}
_UTF8_LETTER = re.compile(rb"[\xc3-\xc5\xd0][\x80-\xbf]|[\xe2-\xe8][\x80-\xbf]{2}")


@dataclass(frozen=True)
class TextFile:
    # Strict: a byte that does not decode raises UnicodeDecodeError, which holds the file.
    reader: IO[str] = field(repr=False)
    _codec: str
    _mark: bytes

    def encode(self, pieces: Iterable[str]) -> Iterator[bytes]:
        encoder = codecs.getincrementalencoder(self._codec)()
        yield self._mark
        yield from map(encoder.encode, pieces)
        yield encoder.encode("", final=True)


class _Reader(io.TextIOWrapper):
    def close(self) -> None:
        """The file belongs to the caller, and outlives this reader."""


def open_text(source: Source) -> TextFile:
    sample = _sample(source.file)
    if sample.isascii():
        source.file.seek(0)
        return TextFile(_Reader(source.file, "utf_8", newline=""), "utf_8", b"")
    in_markup = any_specified_encoding(sample) if sample.startswith(b"<") else None
    declared = iana_name(source.charset or in_markup or "", strict=False)
    candidates = [*_UNICODE, _WESTERN if declared in _LOOSE_LABELS else declared]
    # Valid Unicode is Unicode however odd it looks, so only a code page is judged by its mess.
    matches = from_bytes(sample, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda each: each.encoding not in _UNICODE, default=None)
    if match is None or (match.encoding not in _UNICODE and match.chaos >= _MOST_MESS):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    if match.encoding == _WESTERN:
        _refuse_mixed_encodings(source.file)
    source.file.seek(0)
    mark = identify_sig_or_bom(source.file.read(4))[1] if match.encoding in _UNICODE else b""
    reading, writing = _MARKED.get(mark, (match.encoding, match.encoding))
    source.file.seek(0)
    return TextFile(_Reader(source.file, reading, newline=""), writing, mark if mark in _MARKED else b"")


def open_utf8_with_bytes(source: Source) -> TextFile:
    """Each byte that does not decode is read as a lone surrogate, which cannot be written back."""
    source.file.seek(0)
    mark = codecs.BOM_UTF8 if source.file.read(3) == codecs.BOM_UTF8 else b""
    source.file.seek(0)
    return TextFile(_Reader(source.file, "utf_8_sig", "surrogateescape", newline=""), "utf_8", mark)


def _sample(file: IO[bytes]) -> bytes:
    """The first stretch that says anything about the encoding, ended between two characters."""
    file.seek(0)
    first = next(chunks_of(file), b"")
    sample = (
        next((chunk for chunk in chunks_of(file) if not chunk.isascii()), first) if first.isascii() else first
    )
    # Steps of four keep UTF-16 and UTF-32 aligned.
    for _ in range(1024):
        if sample[-1:].isascii():
            break
        sample += file.read(4)
    return sample


def _refuse_mixed_encodings(file: IO[bytes]) -> None:
    """UTF-8 letters read as Windows-1252 would spell a name in a way that no detector knows."""
    file.seek(0)
    if any(map(_UTF8_LETTER.search, chunks_of(file))):
        raise FileFailure(FAILURE_MALFORMED)
