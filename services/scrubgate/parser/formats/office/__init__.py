"""DOCX, XLSX and PPTX. Their modules import lxml, so they are loaded when a file needs them."""

import pkgutil
from collections.abc import Iterator

from scrubgate.parser.walk import Format, Planted, Source, Visitor
from scrubgate.parser.zipped import MAGIC
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure


def _format(name: str, walk: str, canary: str) -> Format:
    def lazy_walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
        yield from pkgutil.resolve_name(f"{__name__}.{walk}")(source, visitor)

    def lazy_canary(planted: Planted) -> bytes:
        return bytes(pkgutil.resolve_name(f"{__name__}.{canary}")(planted))

    return Format(name, lazy_walk, lazy_canary)


FORMATS: tuple[Format, ...] = (
    _format("docx", "document.walk:walk_document", "document.canary:document_canary"),
    _format("xlsx", "workbook.book:walk_workbook", "workbook.canary:workbook_canary"),
    _format("pptx", "presentation.walk:walk_presentation", "presentation.canary:presentation_canary"),
)


def recognise(source: Source, head: bytes) -> str:
    if not head.startswith(MAGIC):
        return ""
    from scrubgate.parser.formats.office.stored import StoredPackage

    try:
        package = StoredPackage(source.file)
    except FileFailure:
        return ""  # The zip format says what is wrong with it.
    if not package.is_opc:
        return ""
    if (name := package.format_name()) in (each.name for each in FORMATS):
        return name
    # As a plain zip, its text would be read run by run.
    raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
