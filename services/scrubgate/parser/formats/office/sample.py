"""Assembles a small package by hand, for the canaries."""

from collections.abc import Mapping
from typing import NamedTuple

from scrubgate.parser.formats.office.stored import Relationship
from scrubgate.parser.formats.office.written import WrittenPackage

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"


class SamplePart(NamedTuple):
    content_type: str  # After `application/vnd.openxmlformats-officedocument.` and before `+xml`.
    markup: str
    # Kinds with their targets, which become rId1, rId2 and so on. A hyperlink's is outside the package.
    links: tuple[tuple[str, str], ...] = ()


def sample_package(parts: Mapping[str, SamplePart]) -> bytes:
    """The first part is the main one."""
    package = WrittenPackage("")
    package.add_relationships("", _numbered((("officeDocument", next(iter(parts))),)))
    for name, part in parts.items():
        package.declare(name, f"application/vnd.openxmlformats-officedocument.{part.content_type}+xml")
        package.add(name, [part.markup.encode()])
        package.add_relationships(name, _numbered(part.links))
    return b"".join(package.finished())


def _numbered(links: tuple[tuple[str, str], ...]) -> dict[str, Relationship]:
    return {
        f"rId{number}": Relationship(f"{RELATIONSHIPS}/{kind}", kind, target, kind == "hyperlink")
        for number, (kind, target) in enumerate(links, 1)
    }
