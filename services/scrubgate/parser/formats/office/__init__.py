"""DOCX, XLSX and PPTX. Their modules import lxml, so they are loaded when a file needs them."""

import pkgutil
from collections.abc import Iterator

from scrubgate.parser.walk import Format, Planted, Source, Visitor
from scrubgate.parser.zipped import MAGIC
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

# Words of the main part's content type. A binary workbook has none of them.
_MAIN_TYPES = {
    "docx": ("wordprocessingml.", "ms-word."),
    "xlsx": ("spreadsheetml.", "ms-excel."),
    "pptx": ("presentationml.", "ms-powerpoint."),
}


def _format(name: str, walk: str, canary: str) -> Format:
    def lazy_walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
        yield from pkgutil.resolve_name(f"{__name__}.{walk}")(source, visitor)

    def lazy_canary(planted: Planted) -> bytes:
        return bytes(pkgutil.resolve_name(f"{__name__}.{canary}")(planted))

    return Format(name, lazy_walk, lazy_canary)


FORMATS: tuple[Format, ...] = ()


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
    main_type = package.main_content_type()
    for name, *_ in FORMATS:
        if main_type.endswith("+xml") and any(word in main_type for word in _MAIN_TYPES[name]):
            return name
    # As a plain zip, its text would be read run by run.
    raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
