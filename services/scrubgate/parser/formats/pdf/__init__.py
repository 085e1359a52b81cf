"""PDF. MuPDF opens the file, and a new one is written from what is understood of it."""

import re
from collections.abc import Iterator

from scrubgate.parser.formats.pdf.canary import canary
from scrubgate.parser.walk import Format, Source, Visitor

# Viewers allow a stray line before the header. A text that quotes one has no object after it.
_START = re.compile(rb"(?s)\s*%PDF-\d|.{0,1024}?%PDF-\d\.\d\s*(?:%[^\r\n]*\s*)*\d+ \d+ obj")
_WRAPPER = re.compile(rb"(?im)^content-(?:type|disposition):")


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    from scrubgate.parser.formats.pdf.document import walk

    return walk(source, visitor)


FORMATS = (Format("pdf", _walk, canary),)


def recognise(source: Source, head: bytes) -> str:
    start = _START.match(head)
    return "pdf" if start and not _WRAPPER.search(start[0]) else ""
