"""A package as it was received: its parts, their content types and their relationships."""

import posixpath
import re
from collections.abc import Iterator
from typing import IO, NamedTuple
from urllib.parse import unquote

from scrubgate.parser.formats.office.elements import named, parsed
from scrubgate.parser.zipped import member_chunks, open_zip

CONTENT_TYPES = "[Content_Types].xml"
# Words of the main part's content type. A binary workbook has none of them.
_MAIN_TYPES = {
    "docx": ("wordprocessingml.", "ms-word."),
    "xlsx": ("spreadsheetml.", "ms-excel."),
    "pptx": ("presentationml.", "ms-powerpoint."),
}
_OFFICE_RELATIONSHIP = re.compile(
    r"http://(?:schemas\.openxmlformats\.org/(?:officeDocument|package|officedocument)/2006|purl\.oclc\.org/ooxml/officeDocument"
    r"|schemas\.microsoft\.com/office/(?:powerpoint/|word/)?20\d\d(?:/\d\d)?)/relationships"
    r"(?:/metadata|/xlExternalLinkPath|/digital-signature)?/(?P<kind>[\w-]+)"
)


class Relationship(NamedTuple):
    type: str
    kind: str  # The last word of the type, such as `worksheet`. Empty if the type is not Office's.
    target: str  # A part's name without the leading slash, or an address outside the package.
    is_external: bool


class StoredPackage:
    def __init__(self, file: IO[bytes]) -> None:
        self._archive = open_zip(file)
        self._members = {_key(member.filename): member for member in self._archive.infolist()}
        self._types: dict[str, str] = {}
        for entry in named(parsed(self.chunks(CONTENT_TYPES)), "Default", "Override") if self.is_opc else ():
            name = entry.get("PartName") or f"*.{entry.get('Extension')}"
            self._types[_key(name)] = entry.get("ContentType", "")

    @property
    def is_opc(self) -> bool:
        return self.has(CONTENT_TYPES) and self.has(relationships_name(""))

    def has(self, name: str) -> bool:
        return _key(name) in self._members

    def chunks(self, name: str) -> Iterator[bytes]:
        return member_chunks(self._archive, self._members[_key(name)])

    def content_type(self, name: str) -> str:
        return self._types.get(_key(name)) or self._types.get(f"*.{_key(name).rpartition('.')[2]}", "")

    def relationships(self, name: str) -> dict[str, Relationship]:
        """By id. The package's own are those of the empty name."""
        if not self.has(relationships_name(name)):
            return {}
        found = {}
        for entry in named(parsed(self.chunks(relationships_name(name))), "Relationship"):
            full_type, target = entry.get("Type", ""), entry.get("Target", "")
            known = _OFFICE_RELATIONSHIP.fullmatch(full_type)
            kind = known["kind"] if known else ""
            is_external = entry.get("TargetMode") == "External" or kind == "hyperlink"
            if not is_external:
                path = posixpath.join("/", posixpath.dirname(name), target.replace("\\", "/"))
                target = posixpath.normpath(path).lstrip("/")
            found[entry.get("Id", "")] = Relationship(full_type, kind, target, is_external)
        return found

    def format_name(self) -> str:
        mains = (each.target for each in self.relationships("").values() if each.kind == "officeDocument")
        main_type = self.content_type(next(mains, ""))
        names = (name for name, words in _MAIN_TYPES.items() if any(word in main_type for word in words))
        return next(names, "") if main_type.endswith("+xml") else ""


def relationships_name(name: str) -> str:
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels")


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()
