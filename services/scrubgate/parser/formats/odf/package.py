"""The package, built afresh: it holds what the cleaned XML refers to, and nothing else."""

import posixpath
from collections.abc import Iterator
from functools import partial
from itertools import count
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from scrubgate.parser.formats.odf import embedded
from scrubgate.parser.formats.odf.content import Cleaner
from scrubgate.parser.formats.odf.formulas import search_literally
from scrubgate.parser.formats.odf.pruning import prune
from scrubgate.parser.formats.odf.tree import Element, get, new_root, parsed, q, written
from scrubgate.parser.formats.odf.values import show_dates_plainly
from scrubgate.parser.formats.pictures.shown import View
from scrubgate.parser.walk import Source, Visitor
from scrubgate.parser.zipped import ZipWriter, member_chunks, open_zip
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, chunks_of

MAX_OBJECT_DEPTH = 8

_MANIFEST = "META-INF/manifest.xml"
_XML_PARTS = ("content.xml", "styles.xml", "meta.xml", "settings.xml")
_LIBRARY_LISTS = ("script-lc.xml", "script-lb.xml", "dialog-lc.xml", "dialog-lb.xml")
_OPENDOCUMENT = "application/vnd.oasis.opendocument."
_BODIES = {
    **{f"office:{name}": name for name in ("text", "spreadsheet", "presentation", "chart")},
    "office:drawing": "graphics",
}
_VERSIONS = ("1.0", "1.1", "1.2", "1.3", "1.4")


def walk_flat(source: Source, visitor: Visitor) -> Iterator[bytes]:
    root = parsed(chunks_of(source.file))
    _Document(None, "", visitor, Cleaner(visitor), count(1)).clean([root])
    yield written(root)


def walk_package(source: Source, visitor: Visitor) -> Iterator[bytes]:
    archive = open_zip(source.file)
    _refuse_encrypted(archive)
    if any(map(_is_a_macro, archive.namelist())):
        visitor.left_out(common_pb2.FAILURE_MACRO)
    media_type = archive.read("mimetype").strip()
    document = _Document(archive, "", visitor, Cleaner(visitor), count(1))
    files = document.files(document.roots())
    files[0] = files[0]._replace(path="/", media_type=media_type.decode())
    writer = ZipWriter()
    writer.add("mimetype", [media_type], stored=True)
    for file in files:
        if file.content is not None:
            writer.add(file.path, [file.content])
    writer.add(_MANIFEST, [_manifest(files)])
    return writer.finished()


class _Document:
    """The package's own document, or an object in one of its folders."""

    def __init__(
        self, archive: ZipFile | None, folder: str, visitor: Visitor, cleaner: Cleaner, numbers: Iterator[int]
    ) -> None:
        self._archive, self._folder = archive, folder
        self._visitor, self._cleaner, self._numbers = visitor, cleaner, numbers
        self._attached: dict[tuple[str, View | None], embedded.Attached | None] = {}

    def roots(self) -> dict[str, Element]:
        roots = {name: parsed(chunks) for name in _XML_PARTS if (chunks := self._chunks(name))}
        # A template may be styles alone.
        if "content.xml" not in roots and "styles.xml" not in roots:
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        return roots

    def files(self, roots: dict[str, Element]) -> list[embedded.File]:
        """The first is the folder itself."""
        content = next(iter(roots.values()))
        bodies = (kind for body, kind in _BODIES.items() if content.find(f"*/{q(body)}") is not None)
        version = get(content, "office:version")
        folder = embedded.File(
            "", _OPENDOCUMENT + next(bodies, "formula"), None, version * (version in _VERSIONS)
        )
        attached = self.clean(list(roots.values()))
        return [folder, *(embedded.File(name, "text/xml", written(roots[name])) for name in roots), *attached]

    def clean(self, roots: list[Element]) -> list[embedded.File]:
        """Gives the files that the trees still refer to."""
        for root in roots:
            prune(root, self._visitor)
            show_dates_plainly(root)
            search_literally(root)
        links = embedded.take_links(roots, self._visitor, lambda address: bool(self._path(address)))
        self._cleaner.clean_trees(roots)
        files = {}
        for element, attribute, address, view in links:
            attached = self._attach(address, view) or embedded.stand_in(element)
            # It may have gone with a held row.
            if any(top in roots for top in element.iterancestors()):
                element.set(q(attribute), attached.address)
                files.update({file.path: file for file in attached.files})
        return list(files.values())

    def _path(self, address: str) -> str:
        names = self._archive.NameToInfo if self._archive else {}
        plain = address.removeprefix("#")
        paths = (posixpath.normpath(self._folder + each) for each in (plain, unquote(plain)))
        return next((path for path in paths if path in names or f"{path}/content.xml" in names), "")

    def _chunks(self, name: str) -> Iterator[bytes] | None:
        member = self._archive.NameToInfo.get(self._folder + name) if self._archive else None
        return member_chunks(self._archive, member) if self._archive and member else None

    def _attach(self, address: str, view: View | None) -> embedded.Attached | None:
        """None if it is held."""
        path = self._path(address)
        if (path, view) not in self._attached:
            self._attached[path, view] = self._read(path, view)
        return self._attached[path, view]

    def _read(self, path: str, view: View | None) -> embedded.Attached | None:
        number = next(self._numbers)
        if self._archive and (member := self._archive.NameToInfo.get(path)):
            read = partial(member_chunks, self._archive, member)
            file = embedded.clean_file(read, posixpath.basename(path), view, number, self._visitor)
            return file and embedded.Attached(file.path, [file])
        # A folder that is not further in could be the one that is being read.
        if not path.startswith(self._folder) or path.count("/") >= MAX_OBJECT_DEPTH:
            self._visitor.left_out(common_pb2.FAILURE_LIMIT_DEPTH)
            return None
        inside = _Document(self._archive, f"{path}/", self._visitor, self._cleaner, self._numbers)
        try:
            roots = inside.roots()
        except FileFailure as failure:
            self._visitor.left_out(failure.code)
            return None
        files = inside.files(roots)
        folder = f"Object {number}"
        return embedded.Attached(
            f"./{folder}", [file._replace(path=f"{folder}/{file.path}") for file in files]
        )


def _refuse_encrypted(archive: ZipFile) -> None:
    member = archive.NameToInfo.get(_MANIFEST)
    # The manifests of old files name a DTD, and have no namespace that is known here.
    if member and b"encryption-data" in b"".join(member_chunks(archive, member)):
        raise FileFailure(common_pb2.FAILURE_ENCRYPTED)


def _is_a_macro(path: str) -> bool:
    """Every document that ever had its macros listed has an empty library."""
    *folders, name = path.split("/")
    return not {"Basic", "Scripts", "Dialogs"}.isdisjoint(folders) and name not in ("", *_LIBRARY_LISTS)


def _manifest(files: list[embedded.File]) -> bytes:
    manifest = new_root("manifest:manifest")
    if files[0].version:
        manifest.set(q("manifest:version"), files[0].version)
    for file in files:
        entry = etree.SubElement(manifest, q("manifest:file-entry"))
        entry.set(q("manifest:full-path"), file.path)
        entry.set(q("manifest:media-type"), file.media_type)
        if file.version:
            entry.set(q("manifest:version"), file.version)
    return written(manifest)
