"""Bytes to text and back, in the file's own encoding."""

import codecs
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from charset_normalizer import from_bytes
from charset_normalizer.utils import any_specified_encoding, iana_name, identify_sig_or_bom

from scrubgate.v1.common_pb2 import FAILURE_TEXT_ENCODING
from scrubgate.wire import FileFailure, chunks_of

# Left to choose among every code page, the library reads a few accents as Czech or Chinese.
_UNICODE = ["utf_8", "utf_16", "utf_32"]
WESTERN = "cp1252"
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
# Mac Roman and the DOS pages have accented letters where Windows-1252 has what no word holds: `RenŽ`.
_OTHER_PAGES_LETTER = re.compile(rb"[a-z]{2}[\x8a\x8c\x8e\x9f]|[A-Za-z][\x82-\x84\x87-\x89\x9f][a-z]")
_UNMARKED_HEAD_BYTES, _FEWEST_WIDE_CHARS = 1024, 8
_NARROW_RUN = re.compile(rb"[\t -~]{6,}+(?:\r\n|\n\Z|(?<=[\t -~]{32}))|(?<=\n\0|\0\n)[\t\n -~]{10,31}+\Z")


@dataclass(frozen=True)
class TextFile:
    # Strict: a byte that does not decode raises UnicodeDecodeError, which holds the file.
    reader: IO[str] = field(repr=False)
    codec: str
    _mark: bytes

    def encode(self, pieces: Iterable[str]) -> Iterator[bytes]:
        encoder = codecs.getincrementalencoder(self.codec)()
        yield self._mark
        yield from map(encoder.encode, pieces)
        yield encoder.encode("", final=True)


class Reader(io.TextIOWrapper):
    def close(self) -> None:
        """The file belongs to the caller, and outlives this reader."""


def as_text(file: IO[bytes], charset: str = "") -> TextFile:
    sample = _sample(file)
    if sample.isascii():
        file.seek(0)
        return TextFile(Reader(file, "utf_8", newline=""), "utf_8", b"")
    in_markup = any_specified_encoding(sample) if sample.startswith(b"<") else None
    declared = iana_name(charset or in_markup or "", strict=False)
    candidates = [*_UNICODE, WESTERN if declared in _LOOSE_LABELS else declared]
    # Valid Unicode is Unicode however odd it looks, so only a code page is judged by its mess.
    matches = from_bytes(sample, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda each: each.encoding not in _UNICODE, default=None)
    if match is None or (match.encoding not in _UNICODE and match.chaos >= _MOST_MESS):
        raise FileFailure(FAILURE_TEXT_ENCODING)
    if match.encoding == WESTERN:
        _refuse_if(file, _UTF8_LETTER.search)
        if declared in ("", *_UNICODE):
            _refuse_if(file, _OTHER_PAGES_LETTER.search)
    file.seek(0)
    mark = identify_sig_or_bom(file.read(4))[1] if match.encoding in _UNICODE else b""
    if match.encoding == "utf_16":
        _refuse_if(file, _has_narrow_text)
    reading, writing = _MARKED.get(mark, (match.encoding, match.encoding))
    file.seek(0)
    return TextFile(Reader(file, reading, newline=""), writing, mark if mark in _MARKED else b"")


def missing_mark(head: bytes) -> bytes:
    """The byte-order mark of UTF-16 that was saved without one. Empty for any other file."""
    if b"\0" not in head or identify_sig_or_bom(head)[0]:
        return b""
    for mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        text = head[:_UNMARKED_HEAD_BYTES].decode(_MARKED[mark][1], "ignore")
        is_latin = len(text.encode("ascii", "ignore")) >= max(_FEWEST_WIDE_CHARS, len(text) * 2 / 3)
        if is_latin and "".join(text.split()).isprintable():
            return mark
    return b""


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


def _has_narrow_text(wide: bytes) -> bool:
    """What another program appended to UTF-16 reads as Chinese. Kana have a `0` in every other byte."""
    return any(
        len(set(run)) > 5 and 5 * max(run[::2].count(b"0"), run[1::2].count(b"0")) < len(run)
        for run in _NARROW_RUN.findall(wide)
    )


def _refuse_if(file: IO[bytes], is_in_another_encoding: Callable[[bytes], object]) -> None:
    """Read in the wrong encoding, a name is spelled in a way that no detector knows."""
    file.seek(0)
    if any(map(is_in_another_encoding, chunks_of(file))):
        raise FileFailure(FAILURE_TEXT_ENCODING)
