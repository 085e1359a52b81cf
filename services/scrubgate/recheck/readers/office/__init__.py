"""DOCX, XLSX and PPTX."""

import zipfile
from collections.abc import Iterator

from scrubgate.recheck.readers.office.package import CONTENT_TYPES, Package
from scrubgate.recheck.readers.office.parts import read_parts
from scrubgate.recheck.readers.office.workbook import WorkbookReaders
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.recheck.readers.zipped import DAMAGE, MAGIC
from scrubgate.wire import Segment


def resembles(source: Source, head: bytes) -> bool:
    try:
        return head.startswith(MAGIC) and {CONTENT_TYPES, "_rels/.rels"} <= set(
            zipfile.ZipFile(source.file).namelist()
        )
    except DAMAGE:
        return False


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    package = Package(source)
    return read_parts(package, read_inner, WorkbookReaders(package).by_kind())
