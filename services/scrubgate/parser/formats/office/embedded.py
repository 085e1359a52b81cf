"""Embedded documents, OLE objects and imported chunks go back through the queue."""

import io
from collections.abc import Iterable
from typing import NamedTuple

import filetype

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.formats.office import ole
from scrubgate.parser.formats.office.stored import StoredPackage
from scrubgate.parser.formats.office.written import WrittenPackage
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.parser.zipped import MAGIC
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE
from scrubgate.wire import FileFailure

MAX_EMBEDDED_BYTES = 128 << 20

_OFFICE = "application/vnd.openxmlformats-officedocument"
_PACKAGES = {
    "docx": (f"{_OFFICE}.wordprocessingml.document", "Word.Document.12"),
    "xlsx": (f"{_OFFICE}.spreadsheetml.sheet", "Excel.Sheet.12"),
    "pptx": (f"{_OFFICE}.presentationml.presentation", "PowerPoint.Show.12"),
}
# What Word can import in the place of an `altChunk`.
_CHUNKS = {
    "text/html": "htm",
    "application/xhtml+xml": "xhtml",
    "message/rfc822": "mht",
    "text/plain": "txt",
    "application/xml": "xml",
    f"{_OFFICE}.wordprocessingml.document.main+xml": "docx",
}


class Embedded(NamedTuple):
    name: str
    kind: str  # Of the relationship.
    program: str = ""


def embed(visitor: Visitor, written: WrittenPackage, chunks: Iterable[bytes]) -> Embedded | None:
    """An Office document is written bare, and any other file in an OLE package. None if it is held."""
    try:
        file_name, content = ole.unwrapped(_whole(chunks))
        extension = _office_extension(content)
    except FileFailure as failure:
        visitor.left_out(failure.code)
        return None
    if file_name:
        cleaned = visitor.hand_over(Inner([content], path=file_name))
    else:
        extension = extension or filetype.guess_extension(content) or "bin"
        cleaned = visitor.hand_over(Inner([content], f"object.{extension}"))
    if cleaned.chunks is None:
        return None
    extension = cleaned.extension or extension
    if not file_name and extension in _PACKAGES:
        content_type, program = _PACKAGES[extension]
        name = written.fresh_name("embeddings/object", extension, content_type)
        written.add(name, cleaned.chunks)
        return Embedded(name, "package", program)
    name = written.fresh_name("embeddings/oleObject", "bin", f"{_OFFICE}.oleObject")
    shown_name = cleaned.path or f"object.{extension}"
    written.add(name, [ole.wrapped(shown_name, b"".join(cleaned.chunks))])
    return Embedded(name, "oleObject", "Package")


def import_chunk(
    visitor: Visitor, written: WrittenPackage, media_type: str, chunks: Iterable[bytes]
) -> Embedded:
    extension = _CHUNKS.get(media_type, "docx")  # RTF is converted to it.
    cleaned = visitor.hand_over(Inner(chunks, f"chunk.{extension}", media_type))
    extension = cleaned.extension or extension if cleaned.chunks else "txt"
    content_type = next((key for key, value in _CHUNKS.items() if value == extension), "text/plain")
    name = written.fresh_name("afchunk", extension, content_type)
    written.add(name, cleaned.chunks or [HELD_NOTE.encode()])
    return Embedded(name, "aFChunk")


def _whole(chunks: Iterable[bytes]) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_EMBEDDED_BYTES:
            raise FileFailure(FAILURE_LIMIT_SIZE)
    return bytes(content)


def _office_extension(content: bytes) -> str:
    return StoredPackage(io.BytesIO(content)).format_name() if content.startswith(MAGIC) else ""
