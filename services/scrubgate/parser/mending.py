"""Mends a received file in place, so that no format has to know how untidily it was saved."""

import codecs
import os
import re
from itertools import chain
from typing import IO

import filetype

from scrubgate.parser.opaque import is_binary
from scrubgate.text_files import missing_mark
from scrubgate.wire import CHUNK_BYTES, chunks_of

# A crash pads a log with a long run. A short one may be a wide character's. One inside a line cuts a value.
_SHORTEST_PADDING = 8
_NOT_PADDING = re.compile(rb"[^\0]\0{1,%d}+[^\0]|[^\r\n\0]\0++[^\r\n]" % (_SHORTEST_PADDING - 1))
# A program in C may write a string's closing NUL too. After any other line it may be a wide character's.
_TERMINATED = re.compile(rb"(?:(?:\A|[\r\n])[\t -~]++|[\t -~]{32})[\r\n]*+\0++[\r\n]*+\Z")
_TAIL_BYTES = 256
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def mend(file: IO[bytes], charset: str) -> bytes:
    """Returns the byte-order mark that it added, if any. The output goes without it again."""
    if _is_padded_text(file):
        _drop_nuls(file)
    file.seek(0)
    if mark := b"" if charset else missing_mark(file.read(CHUNK_BYTES)):
        _prepend(file, mark)
    return mark


def without_terminator(text: bytes) -> bytes:
    """For a text whose only NULs end it."""
    opening, nul, ending = text.partition(b"\0")
    are_last = nul and not ending.strip(b"\0\r\n") and not text.startswith(_WIDE_MARKS)
    if are_last and _TERMINATED.search(text[-_TAIL_BYTES:]):
        return opening + ending.replace(b"\0", b"")
    return text


def _is_terminated(file: IO[bytes]) -> bool:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
    tail = file.read()
    file.seek(0)
    return tail.endswith(b"\0") and without_terminator(tail) != tail and file.read(2) not in _WIDE_MARKS


def _is_padded_text(file: IO[bytes]) -> bool:
    ending = bytes(_SHORTEST_PADDING * _is_terminated(file)) + b"\n"  # A terminator then counts as padding.
    file.seek(0)
    head, is_padded = b"", False
    before = b"\n"  # The last byte but NUL, and the NULs since.
    for chunk in chain(chunks_of(file), [ending]):
        if before[-1] and 0 not in chunk:
            before = chunk[-1:]
        elif _NOT_PADDING.search(joined := before + chunk):
            return False
        else:
            before, is_padded = joined[len(joined.rstrip(b"\0")) - 1 :][: 1 + _SHORTEST_PADDING], True
        head = head or chunk.replace(b"\0", b"")
    return is_padded and not (head.isspace() or is_binary(head.decode("latin_1")) or filetype.guess(head))


def _drop_nuls(file: IO[bytes]) -> None:
    written = 0
    for start in range(0, file.seek(0, os.SEEK_END), CHUNK_BYTES):
        file.seek(start)
        chunk = file.read(CHUNK_BYTES).replace(b"\0", b"")
        file.seek(written)
        written += file.write(chunk)
    file.truncate(written)


def _prepend(file: IO[bytes], mark: bytes) -> None:
    size = file.seek(0, os.SEEK_END)
    for start in reversed(range(0, size, CHUNK_BYTES)):
        file.seek(start)
        chunk = file.read(min(CHUNK_BYTES, size - start))
        file.seek(start + len(mark))
        file.write(chunk)
    file.seek(0)
    file.write(mark)
