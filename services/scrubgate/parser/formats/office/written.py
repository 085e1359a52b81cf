"""The package that ships. Its names and content types come from Office's vocabulary, not from the author."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from lxml import etree

from scrubgate.parser.formats.office.elements import serialised
from scrubgate.parser.formats.office.stored import CONTENT_TYPES, Relationship, relationships_name
from scrubgate.parser.zipped import ZipWriter
from scrubgate.wire import CHUNK_BYTES

_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_USUAL_NAME = re.compile(
    r"(?:word|xl|ppt|docProps)/(?:glossary/)?"
    r"(?:(?:charts|chartsheets|comments|ctrlProps|diagrams|drawings|externalLinks|handoutMasters|notesMasters"
    r"|notesSlides|persons|pivotCache|pivotTables|queryTables|slicerCaches|slicers|slideLayouts|slideMasters"
    r"|slides|tables|tags|theme|threadedComments|worksheets)/)?(?P<stem>[A-Za-z]+)\d{0,5}\.(?:xml|vml)"
)
_USUAL_STEMS = frozenset(
    {"app", "colors", "comment", "core", "custom", "data", "document", "drawing", "layout", "metadata"}
    | {"presentation", "quickStyle", "sheet", "style", "tag", "workbook"}
)


class WrittenPackage:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._content_types: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        # One part is often written in the midst of another, so each is a list of stretches of one file.
        self._spool = SpooledTemporaryFile(16 * CHUNK_BYTES)  # noqa: SIM115
        self._stretches: dict[str, list[tuple[int, int]]] = {}

    def name_for(self, stored_name: str, kind: str, content_type: str) -> str:
        usual = _USUAL_NAME.fullmatch(stored_name)
        if usual and usual["stem"] in (kind, *_USUAL_STEMS) and stored_name not in self._content_types:
            return self.declare(stored_name, content_type)
        return self.fresh_name(kind, "vml" if kind == "vmlDrawing" else "xml", content_type)

    def fresh_name(self, stem: str, extension: str, content_type: str) -> str:
        while True:
            self._counts[stem] += 1
            name = f"{self._folder}/{stem}{self._counts[stem]}.{extension}"
            if name not in self._content_types:
                return self.declare(name, content_type)

    def declare(self, name: str, content_type: str) -> str:
        self._content_types[name] = content_type
        return name

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        self._stretches[name] = [(self._spool.seek(0, 2), self._spool.write(chunk)) for chunk in chunks]

    def add_relationships(self, name: str, relationships: dict[str, Relationship]) -> None:
        root = etree.fromstring(f'<Relationships xmlns="{_PACKAGE}/relationships"/>')
        for identifier, each in relationships.items():
            entry = etree.SubElement(
                root, f"{{{_PACKAGE}/relationships}}Relationship", Id=identifier, Type=each.type
            )
            if each.is_external:
                entry.attrib.update({"Target": each.target, "TargetMode": "External"})
            else:
                entry.set("Target", posixpath.relpath(f"/{each.target}", f"/{posixpath.dirname(name)}"))
        if relationships:
            self.add(relationships_name(name), [serialised(root)])

    def finished(self) -> Iterator[bytes]:
        archive = ZipWriter()
        archive.add(CONTENT_TYPES, [self._content_types_part()])
        with self._spool:
            for name, stretches in self._stretches.items():
                archive.add(name, self._read(stretches))
        return archive.finished()

    def _read(self, stretches: list[tuple[int, int]]) -> Iterator[bytes]:
        for start, size in stretches:
            self._spool.seek(start)
            yield self._spool.read(size)

    def _content_types_part(self) -> bytes:
        namespace = f"{_PACKAGE}/content-types"
        root = etree.fromstring(
            f'<Types xmlns="{namespace}"><Default Extension="xml" ContentType="application/xml"/>'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/></Types>'
        )
        for name, content_type in self._content_types.items():
            etree.SubElement(root, f"{{{namespace}}}Override", PartName=f"/{name}", ContentType=content_type)
        return serialised(root)
