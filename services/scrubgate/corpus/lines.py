"""JSON Lines, read and written as bytes so that only CR and LF end a row."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

_GZIP = b"\x1f\x8b"
_WIDE_OPENINGS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE, b"{\0", b"\0{")
# Legal in a JSON string, but `str.splitlines` and many readers end a line at them.
_LINE_BREAKS = {"\u2028": "\\u2028", "\u2029": "\\u2029", "\x85": "\\u0085"}
_ENCODERS = [json.JSONEncoder(ensure_ascii=False, allow_nan=False, sort_keys=sort) for sort in (False, True)]


class UnreadableLines(ValueError):
    """The file as a whole cannot be read. The message quotes none of it."""


def json_line(value: object, *, sort_keys: bool = False) -> bytes:
    """UTF-8 with its line feed. A lone surrogate is escaped, and NaN raises ValueError."""
    text = _ENCODERS[sort_keys].encode(value)
    if not text.isascii():
        for character, escape in _LINE_BREAKS.items():
            text = text.replace(character, escape)
    return text.encode("utf-8", "backslashreplace") + b"\n"


def read_lines(path: Path, longest: int) -> Iterator[tuple[int, bytes | None]]:
    """Each line that is not blank, stripped, with its number. None stands for one over `longest` bytes.

    The content and not the name says whether the file is gzipped.
    """
    with path.open("rb") as raw, ExitStack() as stack:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
        try:
            if file.peek(4).startswith(_WIDE_OPENINGS):
                raise UnreadableLines(f"{path} is UTF-16 or UTF-32: save it as UTF-8.")
            # For its line endings: a character is still a byte.
            lines = stack.enter_context(io.TextIOWrapper(file, "latin-1"))
            for number, text in enumerate(iter(lambda: lines.readline(longest + 1), ""), 1):
                if len(text) > longest and not text.endswith("\n"):
                    while (rest := lines.readline(longest)) and not rest.endswith("\n"):
                        pass
                    yield number, None
                # Files that were joined have a byte-order mark at each joint.
                elif line := text.encode("latin-1").removeprefix(codecs.BOM_UTF8).strip():
                    yield number, line
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise UnreadableLines(f"{path} is a gzip file that is cut short or damaged.") from None
