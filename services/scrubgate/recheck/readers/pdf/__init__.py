"""PDF, read with qpdf and PDFium. The parser uses neither."""

import re
from collections.abc import Iterator

from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.wire import Segment

_START = re.compile(rb"\s*%PDF-\d")


def resembles(source: Source, head: bytes) -> bool:
    return _START.match(head) is not None


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    from scrubgate.recheck.readers.pdf.document import read_document

    return read_document(source, read_inner)
