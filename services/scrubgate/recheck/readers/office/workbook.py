"""The parts of a workbook, and the charts of any Office file."""

import re
from collections.abc import Iterator
from functools import cached_property
from html import unescape
from xml.etree.ElementTree import Element

from scrubgate.recheck.readers.office.cells import (
    FIELD,
    NUMBER,
    FormulaReader,
    decoded,
    picture_of,
    shown,
    take_string,
    without_time,
)
from scrubgate.recheck.readers.office.markup import PROSE, Markup
from scrubgate.recheck.readers.office.package import Package, local, refuse
from scrubgate.recheck.readers.office.parts import PartReader
from scrubgate.recheck.readers.office.sheets import PLAIN_ROWS, Context, SheetReader
from scrubgate.recheck.readers.office.streams import PLAIN_TEXT, Stream
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Segment

_TREES = {"officeDocument", "chartsheet", "styles", "table", "comments", "person", "vmlDrawing"}
_TREES |= {"pivotTable", "pivotCacheDefinition", "slicer"}
_PLAIN_STRING = re.compile(f'<si><t(?: xml:space="preserve")?>({PLAIN_TEXT})</t></si>')
_PLAIN_STRINGS = re.compile(f'(?:<si><t(?: xml:space="preserve")?>{PLAIN_TEXT}</t></si>|(?!))++')
_FORMULAS = re.compile(r"n?f|formula[12]?|definedName|\w+Formula|Fmla\w+")
_MARGINS = re.compile(r"(?:odd|even|first)(?:Head|Foot)er")
_LOOK_IN_A_MARGIN = re.compile(r'&&|&"([^"]*)"|&\d{1,3}|&K[\dA-Fa-f+-]{6}|&[BIUESXYOH]|(&.)')
_LITERALS = re.compile(r'(?:"[^"]*"|\\.| )+|\[\$[^\]-]+')
# Attributes that hold what somebody typed, however much it looks like a keyword or a number.
_TYPED = re.compile(
    r"(?:sheet|definedName|table|tableColumn|cacheField|dataField|pivotField|pivotTableDefinition|slicer|person"
    r"|protectedRange|worksheetSource)\.(?:name|displayName|sheet|comment|totalsRowLabel|\w+Caption|refreshedBy)"
    r"|(?:filter|customFilter|item)\.(?:val|n)|hyperlink\.display|rangePr\.\w+Date"
)


class WorkbookReaders:
    """One for each package: its sheets share their strings and styles."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._formulas = FormulaReader()
        self._left_of_strings: list[Segment] = []
        self._read_sheets: set[str] = set()
        self._records = 0

    def by_kind(self) -> dict[str, PartReader]:
        readers: dict[str, PartReader] = dict.fromkeys(("chart", "chartEx"), self._tree)
        if self._main.startswith("xl/"):
            readers |= dict.fromkeys(_TREES, self._tree)
            readers |= {"worksheet": self._sheet, "sharedStrings": self._unused_strings}
        return readers

    @cached_property
    def _main(self) -> str:
        links = self._package.links("").values()
        return next((link.target for link in links if link.kind == "officeDocument"), "")

    def _parts(self, kind: str) -> list[str]:
        return [link.target for link in self._package.links(self._main).values() if link.kind == kind]

    @cached_property
    def _titles(self) -> dict[str, str]:
        links = self._package.links(self._main)
        return {
            links[identifier].target: sheet.get("name", "")
            for sheet in self._package.tree(self._main).iterfind("{*}sheets/{*}sheet")
            for key, identifier in sheet.items()
            if key.endswith("}id") and identifier in links
        }

    @cached_property
    def _context(self) -> Context:
        strings, markup = [], Markup()
        for name in self._parts("sharedStrings"):
            stream = Stream(self._package, name, "si", _PLAIN_STRINGS)
            for item in stream:
                if isinstance(item, str):
                    texts = _PLAIN_STRING.findall(item)
                    strings += [decoded(unescape(text) if "&" in text else text).strip() for text in texts]
                else:
                    strings.append(take_string(item))
                    self._left_of_strings += markup.read(item)
            self._left_of_strings += markup.read(stream.rest())
        pictures: list[str] = []
        for styles in map(self._package.tree, self._parts("styles")):
            codes = {each.get("numFmtId"): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
            ids = (each.get("numFmtId", "0") for each in styles.iterfind("{*}cellXfs/*"))
            pictures = [picture_of(int(each), codes.get(each)) for each in ids]
        settings = self._package.tree(self._main).find("{*}workbookPr")
        from_1904 = settings is not None and settings.get("date1904") in ("1", "true")
        return Context(strings, pictures, from_1904, self._formulas, set(range(len(strings))))

    def _sheet(self, package: Package, markup: Markup, name: str) -> Iterator[Segment]:
        if name in self._read_sheets:
            return
        self._read_sheets.add(name)
        try:
            reader = SheetReader(self._context, markup, self._titles.get(name, ""))
            stream = Stream(package, name, "row", PLAIN_ROWS)
            for item in stream:
                if isinstance(item, str):
                    yield from reader.read_plain(item, self._records + 1)
                    self._records += item.count("</row>")
                else:
                    self._records += 1
                    yield from reader.read(item, self._records)
            yield from self._read_tree(stream.rest(), markup)
        except (ValueError, IndexError):
            refuse()

    def _unused_strings(self, package: Package, markup: Markup, name: str) -> Iterator[Segment]:
        for sheet in self._parts("worksheet"):
            yield from self._sheet(package, markup, sheet)
        yield from self._left_of_strings
        for index in sorted(self._context.unused_strings):
            yield from readings(self._context.strings[index], FIELD)

    def _tree(self, package: Package, markup: Markup, name: str) -> Iterator[Segment]:
        return self._read_tree(package.tree(name), markup)

    def _read_tree(self, root: Element, markup: Markup) -> Iterator[Segment]:
        """What is read here is taken out of the tree. The rest is read as markup."""
        from_1904 = any(each.get("val", "1") in ("1", "true") for each in root.iterfind("{*}date1904"))
        for element in root.iter():
            name = local(element.tag)
            yield from self._take_text(element, name)
            if name in ("numCache", "numLit", "lvl"):
                yield from _take_points(element, from_1904=from_1904 or self._context.from_1904)
            elif name == "cacheField":
                yield from _take_items(element)
            for key in [key for key in element.attrib if _TYPED.fullmatch(f"{name}.{key}")]:
                yield from readings(without_time(decoded(element.attrib.pop(key))), FIELD)
            if code := element.attrib.pop("formatCode", ""):
                yield from _format_text(code)
        yield from markup.read(root)

    def _take_text(self, element: Element, name: str) -> Iterator[Segment]:
        text = element.text or ""
        if name == "text" and len(element):
            yield from readings(take_string(element), PROSE)
            return
        if _FORMULAS.fullmatch(name):
            yield from self._formulas.read(text)
        elif _MARGINS.fullmatch(name):
            yield from (
                each for face, _ in _LOOK_IN_A_MARGIN.findall(text) for each in readings(face, NUMBER)
            )
            yield from readings(_LOOK_IN_A_MARGIN.sub(_margin_gap, decoded(text)), PROSE)
        elif name == "formatCode":
            yield from _format_text(text)
        elif name == "v":
            yield from readings(decoded(text).strip(), FIELD)
        else:
            return
        element.text = None


def _margin_gap(code: re.Match[str]) -> str:
    return "\n" if code[2] else "&" * (code[0] == "&&")


def _format_text(code: str) -> Iterator[Segment]:
    for literal in _LITERALS.findall(code):
        yield from readings(re.sub(r'[\\"]|\[\$', "", literal).strip(), PROSE)
    yield from readings(re.sub(r"[^A-Za-z@.]+", " ", _LITERALS.sub(" ", code)).strip(), NUMBER)


def _take_points(cache: Element, *, from_1904: bool) -> Iterator[Segment]:
    code = cache.get("formatCode") or cache.findtext("{*}formatCode")
    for point in cache.iterfind("{*}pt"):
        holder = next(iter(point), point)
        picture = picture_of(0, point.get("formatCode") or code)
        text, is_number = shown((holder.text or "").strip(), picture, from_1904=from_1904)
        holder.text = None
        yield from readings(text, NUMBER if is_number and text.lstrip("-")[:1].isdigit() else FIELD)


def _take_items(field: Element) -> Iterator[Segment]:
    name = field.get("name", "")
    for item in field.iterfind("{*}sharedItems/*"):
        text = decoded(item.attrib.pop("v", ""))
        if local(item.tag) == "n":
            yield from readings(shown(text, "", from_1904=False)[0], labelled(ROLE_NUMBER, name, name))
        else:
            yield from readings(without_time(text), labelled(ROLE_FIELD, name, name))
