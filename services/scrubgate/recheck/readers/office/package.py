"""An Office package, with every member accounted for by a relationship."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO, NamedTuple, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from scrubgate.recheck.readers.source import XML_DAMAGE, Source
from scrubgate.recheck.readers.zipped import open_zip, unpacked
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, chunks_of

CONTENT_TYPES = "[Content_Types].xml"
OFFICE_ADDRESS = re.compile(
    r"(?:http://(?:schemas\.(?:openxmlformats\.org|microsoft\.com)|purl\.(?:oclc\.)?org|www\.w3\.org)/"
    r"|urn:(?:schemas-microsoft-com:|microsoft\.com/office/))[\w/:.#+ -]*"
)


class Link(NamedTuple):
    kind: str  # The last word of the relationship's type.
    target: str
    is_external: bool


class Package:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._archive = open_zip(source)
        self._unread = set(self._archive.namelist())
        self._links: dict[str, dict[str, Link]] = {}

    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        if name not in self._archive.NameToInfo:
            refuse()
        self._unread.discard(name)
        return unpacked(self._archive, name)

    def tree(self, name: str) -> Element:
        """Refuses a comment, a processing instruction, a DOCTYPE and a namespace that is not Office's."""
        parser = XMLParser(target=_PlainTree())
        with self.open(name) as file:
            try:
                for chunk in chunks_of(file):
                    parser.feed(chunk)
                root: Element = parser.close()
            except XML_DAMAGE:
                refuse()
        return root

    def links(self, name: str) -> dict[str, Link]:
        """A part's relationships, by id."""
        if name not in self._links:
            folder, file = posixpath.split(name)
            listing = posixpath.join(folder, "_rels", f"{file}.rels")
            entries = self.tree(listing) if listing in self._archive.NameToInfo else ()
            self._links[name] = {entry.get("Id", ""): _link(folder, entry) for entry in entries}
            if len(self._links[name]) != len(entries):
                refuse()
        return self._links[name]

    def reached(self) -> Iterator[Link]:
        """Each target once, breadth first."""
        found = list(self.links("").values())
        seen = set()
        for link in found:
            if link.target not in seen:
                seen.add(link.target)
                yield link
                found += () if link.is_external else self.links(link.target).values()

    def require_all_read(self) -> None:
        if self._unread:
            refuse()


def _link(folder: str, entry: Element) -> Link:
    full_type, target = entry.get("Type", ""), entry.get("Target", "")
    if len(entry) or (entry.text or "").strip() or not OFFICE_ADDRESS.fullmatch(full_type):
        refuse()
    if set(entry.attrib) - {"Id", "Type", "Target", "TargetMode"} or not re.fullmatch(
        r"rId\d{1,9}", entry.get("Id", "")
    ):
        refuse()
    is_external = entry.get("TargetMode") == "External"
    if not is_external:
        target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
    return Link(full_type.rpartition("/")[2], target, is_external)


def refuse(*_: object) -> NoReturn:
    raise FileFailure(common_pb2.FAILURE_MALFORMED)


def local(name: str) -> str:
    return name.rpartition("}")[2]


class _PlainTree(TreeBuilder):
    comment = pi = doctype = refuse

    def start_ns(self, _prefix: str, namespace: str) -> None:
        if namespace and not OFFICE_ADDRESS.fullmatch(namespace):
            refuse()
