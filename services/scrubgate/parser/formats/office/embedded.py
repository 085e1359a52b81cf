"""Embedded documents go back through the queue."""

from collections.abc import Iterable
from typing import NamedTuple

from scrubgate.parser.formats.office.written import WrittenPackage
from scrubgate.parser.walk import Inner, Visitor

_OFFICE = "application/vnd.openxmlformats-officedocument"
_PACKAGES = {
    "docx": (f"{_OFFICE}.wordprocessingml.document", "Word.Document.12"),
    "xlsx": (f"{_OFFICE}.spreadsheetml.sheet", "Excel.Sheet.12"),
    "pptx": (f"{_OFFICE}.presentationml.presentation", "PowerPoint.Show.12"),
}


class Embedded(NamedTuple):
    name: str
    kind: str  # Of the relationship.
    program: str


def embed(
    visitor: Visitor, written: WrittenPackage, stored_name: str, chunks: Iterable[bytes]
) -> Embedded | None:
    extension = stored_name.rpartition(".")[2].lower()
    cleaned = visitor.hand_over(Inner(chunks, f"object.{extension}"))
    extension = cleaned.extension or extension
    if cleaned.chunks is None or extension not in _PACKAGES:
        for _ in cleaned.chunks or ():
            pass
        return None
    content_type, program = _PACKAGES[extension]
    name = written.fresh_name("embeddings/object", extension, content_type)
    written.add(name, cleaned.chunks)
    return Embedded(name, "package", program)
