"""A source's bytes as text."""

import codecs

from scrubgate.parser.walk import Source
from scrubgate.text_files import Reader, TextFile, as_text


def open_text(source: Source) -> TextFile:
    return as_text(source.file, source.charset)


def open_utf8_with_bytes(source: Source) -> TextFile:
    """Each byte that does not decode is read as a lone surrogate, which cannot be written back."""
    source.file.seek(0)
    mark = codecs.BOM_UTF8 if source.file.read(3) == codecs.BOM_UTF8 else b""
    source.file.seek(0)
    return TextFile(Reader(source.file, "utf_8_sig", "surrogateescape", newline=""), "utf_8", mark)
