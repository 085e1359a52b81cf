"""A file as the readers receive it, and the limits that they share."""

import codecs
import io
import re
import shutil
import struct
import tempfile
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, BinaryIO, cast
from xml.etree.ElementTree import ParseError
from xml.parsers import expat

import charset_normalizer

from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure, Segment, chunks_of

HEAD_CHARS = 1 << 16
# For what has to be in memory at once: a message, a page, a JSON document, a row.
MAX_WHOLE_CHARS = 256 << 20
MAX_DEPTH = 16

# In order of preference. utf_16 and utf_32 match only after a byte order mark.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "latin_1"]
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19\x7f]")
# The last two are for an encoding that the file declares and expat does not read.
XML_DAMAGE = (expat.ExpatError, ParseError, LookupError, ValueError)


class OtherFormatError(Exception):
    """The text resembles a reader's format but does not parse as it."""


@dataclass(frozen=True)
class Source:
    file: IO[bytes]
    name: str = field(default="", repr=False)
    media_type: str = ""
    charset: str = ""
    depth: int = 0
    passed: Container[bytes] = ()  # The SHA-256 of each inner file that has been checked alone.
    only_text: bool = False  # Other files have been in this process, so nothing else may be opened.

    @property
    def extension(self) -> str:
        return PurePosixPath(self.name).suffix.lower().removeprefix(".")

    @cached_property
    def encoding(self) -> str:
        return _declared(self.charset) or _detected(self.file)

    @cached_property
    def head(self) -> str:
        with self.text() as text:
            return text.read(HEAD_CHARS)

    def inner(self, file: IO[bytes], name: str = "", media_type: str = "", charset: str = "") -> "Source":
        if self.depth == MAX_DEPTH:
            raise FileFailure(common_pb2.FAILURE_LIMIT_DEPTH)
        return Source(file, name, media_type, charset, self.depth + 1, self.passed, self.only_text)

    @contextmanager
    def text(self, encoding: str = "") -> Iterator[IO[str]]:
        """The text from its start, without a byte order mark and with its line endings as written."""
        encoding = encoding or self.encoding
        self.file.seek(0)
        text = io.TextIOWrapper(cast(BinaryIO, self.file), encoding, errors="replace", newline="")
        try:
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text
        finally:
            if not self.file.closed:
                text.detach()


ReadInner = Callable[[Source], Iterator[Segment]]


def whole(text: IO[str]) -> str:
    return bounded(text.read(MAX_WHOLE_CHARS + 1))


def lines_of(text: IO[str]) -> Iterator[str]:
    return iter(lambda: bounded(text.readline(MAX_WHOLE_CHARS + 1)), "")


def bounded(text: str) -> str:
    if len(text) > MAX_WHOLE_CHARS:
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    return text


def text_of(data: bytes, charset: str = "") -> str:
    return data.decode(_declared(charset) or _detected(io.BytesIO(data)), "replace")


@contextmanager
def with_its_mark(source: Source) -> Iterator[Source]:
    """UTF-16 that has none gets a byte order mark, by which the readers know it."""
    source.file.seek(0)
    head = source.file.read(1024)
    if source.charset or not (mark := _absent_mark(head)):
        yield source
        return
    with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as marked:
        marked.write(mark + head)
        shutil.copyfileobj(source.file, marked)
        yield replace(source, file=marked)


def _absent_mark(head: bytes) -> bytes:
    if b"\0" not in head or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return b""
    for mark, order in ((codecs.BOM_UTF16_LE, "<"), (codecs.BOM_UTF16_BE, ">")):
        units = struct.unpack_from(f"{order}{len(head) // 2}H", head)
        if min(units, default=0) >= ord("\t") and sum(unit < 0x80 for unit in units) > 0.6 * len(units) > 4:
            return mark
    return b""


def refuse_binary(source: Source) -> None:
    """Looks at the whole file, because a picture can follow a page of text."""
    with source.text() as text:
        while piece := text.read(HEAD_CHARS):
            if "\0" in piece or len(_CONTROL.findall(piece)) > 8 + len(piece) // 32:
                raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)


def _declared(charset: str) -> str:
    try:
        b" ".decode(charset, "replace")
    except (LookupError, ValueError):
        return ""
    # Mail programs declare ASCII whatever they send.
    return "" if codecs.lookup(charset).name == "ascii" else charset


def _detected(file: IO[bytes]) -> str:
    file.seek(0)
    sample = next((chunk for chunk in chunks_of(file) if not chunk.isascii() or b"\0" in chunk), b"")
    if not sample:
        return "utf_8"
    end = len(sample)
    while len(sample) == CHUNK_BYTES and end > 2 and sample[end - 1] > 0x7F:
        end -= 2  # The sample must not stop inside a character.
    matches = charset_normalizer.from_bytes(sample[:end], cp_isolation=_ENCODINGS, threshold=10)
    if not (names := [name for match in matches for name in match.could_be_from_charset]):
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    return min(names, key=_ENCODINGS.index)
