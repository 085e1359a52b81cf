"""The walk over an Office package. Only what is reached from the root, and has a handler, is written.

A handler is chosen by the last word of the relationship's type, such as `worksheet`. It cleans what is
particular to its part and ends with `part.finished(root)`, which sweeps up the rest.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import count

from scrubgate.parser.formats.office.elements import Element, key_of, local, named, parsed, serialised
from scrubgate.parser.formats.office.embedded import Embedded, embed, import_chunk
from scrubgate.parser.formats.office.pictures import Media, shower_of, take_view
from scrubgate.parser.formats.office.references import mend, references_in
from scrubgate.parser.formats.office.stored import Relationship, StoredPackage
from scrubgate.parser.formats.office.sweep import Sweeper
from scrubgate.parser.formats.office.values import clean_address
from scrubgate.parser.formats.office.written import WrittenPackage
from scrubgate.parser.formats.pictures.shown import View
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_MACRO, FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure, Hint

Handler = Callable[["Part"], Iterable[bytes]]

# Kept only while an element points at them, so that they go with a tracked deletion.
_POINTED_AT = frozenset(
    {"chart", "chartEx", "header", "footer", "slide"}
    | {"diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors", "diagramDrawing"}
)
_RECORDINGS = frozenset({"audio", "video", "media"})
_OUTSIDE = _RECORDINGS | {"hyperlink", "image", "oleObject", "externalLinkPath", "xlPathMissing", "xlStartup"}
_MACROS = frozenset({"vbaProject", "xlMacrosheet", "xlIntlMacrosheet"})
# Content that a reader will miss, so its removal is listed among the holds.
_MISSED = frozenset({"audio", "video", "control", "model3d", "chart", "chartEx", "subDocument"})
_OFFICE_TYPE = re.compile(r"application/vnd\.(?:openxmlformats-|ms-)[A-Za-z.-]{1,70}(?:12)?(?:\+xml)?")
_MACRO_FREE = {
    "docx": "wordprocessingml.document",
    "dotx": "wordprocessingml.template",
    "xlsx": "spreadsheetml.sheet",
    "xltx": "spreadsheetml.template",
    "pptx": "presentationml.presentation",
    "ppsx": "presentationml.slideshow",
    "potx": "presentationml.template",
}


def walk_package(
    source: Source, visitor: Visitor, folder: str, handlers: Mapping[str, Handler]
) -> Iterator[bytes]:
    """`folder` is where the program keeps its parts: `word`, `xl` or `ppt`."""
    package = Package(source, visitor, folder, handlers)
    root = Part(package, "", "")
    if not root.related("officeDocument"):
        raise FileFailure(FAILURE_MALFORMED)
    root.write_relationships()
    while package.waiting:
        package.waiting.popleft().write()
    yield from package.written.finished()


class Package:
    def __init__(
        self, source: Source, visitor: Visitor, folder: str, handlers: Mapping[str, Handler]
    ) -> None:
        self.visitor = visitor
        self.handlers = handlers
        self.extension = source.name.rpartition(".")[2].lower()
        self.stored = StoredPackage(source.file)
        self.written = WrittenPackage(folder)
        self.sweeper = Sweeper(visitor)
        self.media = Media(visitor, self.stored, self.written)
        self.embedded: dict[str, Embedded | None] = {}
        self.parts: dict[str, Part] = {}
        self.waiting: deque[Part] = deque()

    def part(self, relationship: Relationship) -> "Part | None":
        _, kind, name, is_external = relationship
        if is_external or kind not in self.handlers or not self.stored.has(name):
            return None
        return self.parts.setdefault(name.lower(), Part(self, name, kind))


class Part:
    def __init__(self, package: Package, stored_name: str, kind: str) -> None:
        self.package = package
        self.visitor = package.visitor
        self.stored_name = stored_name
        self.kind = kind
        self._kept: dict[str, Relationship] = {}
        self._new_ids: dict[Relationship, str] = {}
        self._outcomes: dict[str, Relationship | None] = {}
        self._settled: set[tuple[Element, str]] = set()
        self._views: dict[Element, View] = {}
        self._is_written = False

    @cached_property
    def relationships(self) -> dict[str, Relationship]:
        """As stored, by id. Delete one to drop it."""
        return self.package.stored.relationships(self.stored_name)

    def target(self, identifier: str) -> "Part | None":
        relationship = self.relationships.get(identifier)
        return self.package.part(relationship) if relationship else None

    def related(self, kind: str) -> list["Part"]:
        found = (self.package.part(each) for each in self.relationships.values() if each.kind == kind)
        return [part for part in found if part]

    def chunks(self) -> Iterator[bytes]:
        return self.package.stored.chunks(self.stored_name)

    def xml(self) -> Element:
        """A fresh tree of the stored part."""
        return parsed(self.chunks())

    def settle(self, element: Element, attribute: str = "") -> None:
        """Tells the sweep that the element's text, or its attribute of this local name, is clean."""
        if key := attribute and key_of(element, attribute):
            self._settled.add((element, key))
        elif not attribute:
            self._settled.add((element, ""))

    def clean(self, element: Element, attribute: str, how: Hint | Callable[[str], str]) -> None:
        """Cleans and settles an attribute, or with "" the element's text."""
        key = attribute and key_of(element, attribute)
        if value := (key and element.get(key)) if attribute else element.text:
            clean = self.visitor.text(value, how) if isinstance(how, Hint) else how(value)
            if key:
                element.set(key, clean)
            else:
                element.text = clean
            self._settled.add((element, key))

    def sweep(self, root: Element) -> None:
        """Cleans all that is not settled, and follows references. A streamed part calls it per subtree."""
        self.package.sweeper.sweep(root, self._settled)
        self._settled.clear()
        # Listed first: what is handed over may not depend on what an answer makes `mend` remove.
        followed = [(element, key, self._follow(element, key)) for element, key in references_in(root)]
        self._views.clear()
        for element, key, identifier in followed:
            if identifier:
                element.set(key, identifier)
            else:
                mend(element, key)

    def finished(self, root: Element) -> list[bytes]:
        self.sweep(root)
        return [serialised(root)]

    def write(self) -> None:
        """Parts are written breadth first. A handler calls this for one that cannot wait."""
        if not self._is_written:
            self._is_written = True
            self.package.written.add(self.name, self.package.handlers[self.kind](self))
            self.write_relationships()

    def write_relationships(self) -> None:
        for identifier, relationship in self.relationships.items():
            if relationship.kind in _MACROS:
                self.visitor.left_out(FAILURE_MACRO)
            elif relationship.kind not in _POINTED_AT and self.package.part(relationship):
                self.keep(identifier)
        self.package.written.add_relationships(self.name if self.stored_name else "", self._kept)

    @cached_property
    def name(self) -> str:
        """In the output. Asking for it puts the part there."""
        self.package.waiting.append(self)
        content_type = self.package.stored.content_type(self.stored_name)
        # Office opens a `.docm` only if it is declared as one, macros or none.
        if "macroEnabled" in content_type and (plain := _MACRO_FREE.get(self.package.extension)):
            content_type = f"application/vnd.openxmlformats-officedocument.{plain}.main+xml"
        if not _OFFICE_TYPE.fullmatch(content_type):
            content_type = "application/xml"
        return self.package.written.name_for(self.stored_name, self.kind, content_type)

    def keep(self, identifier: str) -> str:
        """The id that a relationship has in the output, or nothing if it is dropped."""
        if identifier not in self._outcomes:
            stored = self.relationships.get(identifier)
            self._outcomes[identifier] = self._cleaned(stored) if stored else None
        outcome = self._outcomes[identifier]
        return self.link(outcome, identifier) if outcome else ""

    def link(self, relationship: Relationship, stored_id: str = "") -> str:
        """Adds a relationship to something that is already clean."""
        if (
            re.fullmatch(r"rId\d{1,6}", stored_id)
            and self._kept.setdefault(stored_id, relationship) == relationship
        ):
            return stored_id
        if relationship not in self._new_ids:
            numbers = count(len(self._kept) + len(self.relationships) + 1)
            free = (f"rId{number}" for number in numbers)
            identifier = next(
                each for each in free if each not in self._kept and each not in self.relationships
            )
            self._new_ids[relationship] = identifier
            self._kept[identifier] = relationship
        return self._new_ids[relationship]

    def _cleaned(self, stored: Relationship) -> Relationship | None:
        if stored.is_external and stored.kind in _OUTSIDE:
            return stored._replace(target=clean_address(self.visitor, stored.target))
        if part := self.package.part(stored):
            # A diagram's data names its drawing by an id of this part.
            for drawing in named(part.xml(), "dataModelExt") if stored.kind == "diagramData" else ():
                if self.target(drawing.get("relId", "")) in self.related("diagramDrawing"):
                    self.keep(drawing.get("relId", ""))
            return stored._replace(target=part.name)
        if stored.kind in _MISSED:
            self.visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
        return None

    def _view(self, element: Element) -> View:
        """One element may name several pictures, and gives up its crop only once."""
        shower = shower_of(element)
        if shower not in self._views:
            self._views[shower] = take_view(shower)
        return self._views[shower]

    def _picture(self, element: Element, stored: Relationship) -> str:
        name = self.package.media.picture(stored.target, self._view(element))
        has_fallback = local(element) == "svgBlip" and key_of(shower_of(element), "embed")
        return name if name or has_fallback else self.package.media.note()

    def _follow(self, element: Element, key: str) -> str:
        identifier, package = element.get(key, ""), self.package
        stored = self.relationships.get(identifier)
        if stored and stored.is_external and stored.kind == "image" and not key.endswith("}link"):
            self._view(element)  # The re-check would take it for a cropped picture of the package's own.
        if not stored or stored.is_external or not package.stored.has(stored.target):
            return self.keep(identifier)
        if stored.kind == "image" or stored.kind in _RECORDINGS:
            name = (
                self._picture(element, stored)
                if stored.kind == "image"
                else package.media.recording(stored.target)
            )
            return name and self.link(stored._replace(target=name), identifier)
        chunks = package.stored.chunks(stored.target)
        if stored.kind not in ("oleObject", "package", "aFChunk"):
            return self.keep(identifier)
        if stored.target not in package.embedded:
            media_type = package.stored.content_type(stored.target)
            package.embedded[stored.target] = (
                import_chunk(self.visitor, package.written, media_type, chunks)
                if stored.kind == "aFChunk"
                else embed(self.visitor, package.written, chunks)
            )
        if not (embedded := package.embedded[stored.target]):
            return ""
        if program := key_of(element, "ProgID") or key_of(element, "progId"):
            element.set(program, embedded.program)
        new_type = stored.type.removesuffix(stored.kind) + embedded.kind
        return self.link(stored._replace(type=new_type, target=embedded.name), identifier)
