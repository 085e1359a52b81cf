"""Pictures placed in cells. Excel keeps them as rich values, of which nothing else is kept."""

from lxml import etree

from scrubgate.parser.formats.office.elements import Element, named, parsed, value_of
from scrubgate.parser.formats.office.package import Handler, Part
from scrubgate.parser.formats.office.shared_parts import clean_markup
from scrubgate.parser.formats.office.workbook.strings import DECLARATION

_RICH_DATA = "http://schemas.microsoft.com/office/spreadsheetml/2017/richdata"
_PICTURE_KEY = "_rvRel:LocalImageIdentifier"
_PLACED_BY_HAND = 5
_COPIED = (
    'minSupportedVersion="120000" copy="1" pasteAll="1" pasteValues="1" merge="1" splitFirst="1"'
    ' rowColShift="1" clearFormats="1" clearComments="1" assign="1" coerce="1"'
)
# That a formula with `cm="1"` spills.
_SPILL = (
    '<futureMetadata name="XLDAPR" count="1"><bk><extLst><ext uri="{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}">'
    '<xda:dynamicArrayProperties fDynamic="1" fCollapsed="0"/></ext></extLst></bk></futureMetadata>'
)
_RICH_VALUE = (
    '<bk><extLst><ext uri="{3e2802c4-a4d2-4d8b-9148-e3be6c30e623}">'
    f'<xlrd:rvb xmlns:xlrd="{_RICH_DATA}" i="%d"/></ext></extLst></bk>'
)


class CellPictures:
    def __init__(self, workbook: Part) -> None:
        self._workbook = workbook
        values = self._stored_values()
        self.loses_values = None in values
        self._stored = self._by_cell_attribute(values)
        self._numbers: dict[str, int] = {}  # Of the pictures that cells show, by their relationships' ids.

    def attribute(self, stored: str) -> str:
        """The `vm` that a cell is written with, or nothing."""
        if not (identifier := self._stored.get(stored)):
            return ""
        return f' vm="{self._numbers.setdefault(identifier, len(self._numbers) + 1)}"'

    def handlers(self) -> dict[str, Handler]:
        """Once every cell has been read."""
        count = len(self._numbers)
        values = "".join(f'<rv s="0"><v>{index}</v><v>{_PLACED_BY_HAND}</v></rv>' for index in range(count))
        structure = f'<s t="_localImage"><k n="{_PICTURE_KEY}" t="i"/><k n="CalcOrigin" t="i"/></s>'
        handlers: dict[str, Handler] = {
            "richValueRel": self._relationships,
            "rdRichValue": lambda _: _part(f'<rvData xmlns="{_RICH_DATA}" count="{count}">{values}</rvData>'),
            "rdRichValueStructure": lambda _: _part(
                f'<rvStructures xmlns="{_RICH_DATA}" count="1">{structure}</rvStructures>'
            ),
            "rdRichValueTypes": clean_markup,
        }
        return handlers if count else {}

    def metadata(self, namespace: str) -> list[bytes]:
        """All that is kept of it: the spilling of formulas, and which rich value each picture is."""
        count = len(self._numbers)
        types = [f'<metadataType name="XLDAPR" {_COPIED} cellMeta="1"/>']
        future = values = ""
        if count:
            types.append(f'<metadataType name="XLRICHVALUE" {_COPIED}/>')
            blocks = "".join(_RICH_VALUE % index for index in range(count))
            future = f'<futureMetadata name="XLRICHVALUE" count="{count}">{blocks}</futureMetadata>'
            blocks = "".join(f'<bk><rc t="2" v="{index}"/></bk>' for index in range(count))
            values = f'<valueMetadata count="{count}">{blocks}</valueMetadata>'
        return _part(
            f'<metadata xmlns="{namespace}"'
            ' xmlns:xda="http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray">'
            f'<metadataTypes count="{len(types)}">{"".join(types)}</metadataTypes>{_SPILL}{future}'
            f'<cellMetadata count="1"><bk><rc t="1" v="0"/></bk></cellMetadata>{values}</metadata>'
        )

    def _relationships(self, part: Part) -> list[bytes]:
        root = part.xml()
        by_id = {value_of(each, "id"): each for each in named(root, "rel")}
        root[:] = [by_id[identifier] for identifier in self._numbers]
        return part.finished(root)

    def _root(self, kind: str) -> Element:
        stored = self._workbook.package.stored
        targets = (each.target for each in self._workbook.relationships.values() if each.kind == kind)
        name = next(filter(stored.has, targets), "")
        return parsed(stored.chunks(name)) if name else etree.Element("absent")

    def _stored_values(self) -> list[str | None]:
        """For each rich value, the id of its picture's relationship."""
        if not (values := named(self._root("rdRichValue"), "rv")):
            return []
        stored, found = self._workbook.package.stored, list[str | None]()
        listing = next(
            (e.target for e in self._workbook.relationships.values() if e.kind == "richValueRel"), ""
        )
        pictures = {
            identifier
            for identifier, each in (stored.relationships(listing) if listing else {}).items()
            if each.kind == "image" and not each.is_external and stored.has(each.target)
        }
        ids = {
            str(at): value_of(each, "id") for at, each in enumerate(named(self._root("richValueRel"), "rel"))
        }
        keys = {
            str(at): [key.get("n") for key in structure]
            for at, structure in enumerate(named(self._root("rdRichValueStructure"), "s"))
        }
        for value in values:
            fields = dict(zip(keys.get(value.get("s", ""), ()), named(value, "v"), strict=False))
            identifier = ids.get(fields[_PICTURE_KEY].text or "") if _PICTURE_KEY in fields else None
            found.append(identifier if identifier in pictures else None)
        return found

    def _by_cell_attribute(self, values: list[str | None]) -> dict[str, str | None]:
        """A cell names a block of metadata, which names a second block, which names a rich value."""
        if not any(values):
            return {}
        root = self._root("sheetMetadata")
        by_index = {str(index): value for index, value in enumerate(values)}
        blocks = root.findall("{*}futureMetadata[@name='XLRICHVALUE']/{*}bk")
        future = {
            str(at): by_index.get(value_of(each.find(".//{*}rvb"), "i")) for at, each in enumerate(blocks)
        }
        return {
            str(number): future.get(value_of(block.find("{*}rc"), "v"))
            for number, block in enumerate(root.findall("{*}valueMetadata/{*}bk"), 1)
        }


def _part(xml: str) -> list[bytes]:
    return [(DECLARATION + xml).encode()]
