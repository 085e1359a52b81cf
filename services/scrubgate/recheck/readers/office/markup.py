"""Any XML part: paragraphs joined across their runs, other text, and attributes."""

import re
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from scrubgate.recheck.readers.office.package import OFFICE_ADDRESS, local, refuse
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.standins import has_stand_in
from scrubgate.typefaces import STANDARD_TYPEFACE
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER, ROLE_PROSE
from scrubgate.wire import Hint, Segment

PROSE = Hint(ROLE_PROSE)
LINK = Hint(ROLE_FIELD, "link")

# Numbers, outlines, colours, ids, keywords, languages, cell ranges and styles of shapes.
_SYNTAX = re.compile(
    r"#?[\dA-Fa-f]{1,32}|\{?[\dA-Fa-f]{8}(?:-[\dA-Fa-f]{4}){3}-[\dA-Fa-f]{12}\}?|[a-z][A-Za-z\d]*|[A-Z]"
    r"|[a-z]{2,3}(?:-[A-Za-z]{2,4})+|(?:\$?[A-Z]{1,3}\$?\d+[: ]?)+|#?_x0000_\w+|_(?:Toc|Ref|Hl[kt])\d+"
    r"|(?:[-+]?\d*+\.?\d*+(?:[eE][-+]?\d+)?[a-z%]{0,2}(?:, ?|\Z)|(?!))++|1970-01-01T00:00:00Z"
    rf"|{OFFICE_ADDRESS.pattern}|(?:DefaultPlaceholder_-?|\w+Water[Mm]ark(?:Object)?|_)\d+"
    r"|ppaction://[a-z?=&\d]+|application/[\w.+-]+|(?:image|audio|video)/[\w+-]+"
)
_FIGURES = re.compile(r"(?:[-+*/?:;,.#%\s\d]|@\d|[a-z][A-Za-z]*+)*+")
_HOLDS_FIGURES = re.compile(
    r"adj|connect\w+|coord\w+|eqn|fmla|formulas|from|inset|limo|matrix|path|points|position|style|textboxrect"
    r"|to|wrapcoords|Ignorable|Requires|posOffset|align|pct\w+|attrName|(?:col|row)(?:Off)?|[xy]|Anchor"
)
_TYPED = re.compile(
    r"alt\w*|author|caption|descr\w*|displayText|error(?:Title)?|initials|label|prompt\w*|string|text|title|tooltip"
    r"|userId|(?:alias|tag|default|listEntry|statusText|helpText|docVar|tblCaption|tblDescription)\.val"
    r"|listItem\.value|(?:cmAuthor|author)\.name"
)
_GIVEN = re.compile(r"name\.val|(?:theme|\w+Scheme|font)\.name|\w+\.(?:typeface|ascii)")
_ERASED = frozenset({"delText", "delInstrText", "binData", "fldData"})
_ENCODED = re.compile(r"[A-Za-z\d+/]{60,}\s*[A-Za-z\d+/]{60}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T.{5,24})?")
_FIELD_SYNTAX = re.compile(r'\A\s*[A-Z]{2,20}\b|(?<!\S)\\[a-z*@#!](?!\S)|_(?:Toc|Ref|Hl[kt])\d+|"')
_READS_AS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_COLUMN_NAME = re.compile(r"[^\W\d_][^\W\d]*(?:[ -][^\W\d]+){0,3}")


class Markup:
    def __init__(self) -> None:
        self._seen: set[tuple[str, str, str]] = set()

    def read(self, root: Element) -> Iterator[Segment]:
        """A tree, or any subtree of a part that is streamed."""
        joined: set[Element] = set()
        hints: dict[Element, Hint] = {}
        for element in root.iter():
            name = local(element.tag)
            if name in _ERASED or _is_cropped(element, name):
                refuse()
            if name == "tbl":
                hints |= _cell_hints(element)
            if element not in joined and any(local(child.tag) == "p" for child in element):
                yield from _paragraphs(element, hints.get(element, PROSE), joined)
            if element.text and element not in joined:
                yield from self._text(element, name, element.text.strip())
            yield from readings(element.tail or "", PROSE)
            for key, value in element.items():
                if (name, key, value) not in self._seen:
                    self._seen.add((name, key, value))
                    yield from _attribute(name, local(key), value)

    def _text(self, element: Element, name: str, text: str) -> list[Segment]:
        if _HOLDS_FIGURES.fullmatch(name) and _FIGURES.fullmatch(text):
            return []
        is_of_a_note = element.tag.startswith("{urn:schemas-microsoft-com:office:excel}")
        if (is_of_a_note or name in ("tableStyleId", "sqref") or _ISO_DATE.match(text)) and _SYNTAX.fullmatch(
            text
        ):
            return []
        return readings(
            text, Hint(ROLE_NUMBER) if name in ("Application", "AppVersion", "revision") else PROSE
        )


def _is_cropped(element: Element, name: str) -> bool:
    """A picture that the package holds, of which only a part is shown."""
    if name == "imagedata":
        is_held_here = any(value and local(key) in ("id", "relid", "pict") for key, value in element.items())
        return is_held_here and any(key.startswith("crop") for key in element.attrib)
    if name != "blipFill" or not any("embed" in map(local, each.attrib) for each in element.iter()):
        return False
    cut = [side for box in element.findall("{*}srcRect") for side in box.attrib.values()]
    # A picture that is larger than the shape which it fills is cropped too.
    overhang = [side for box in element.findall("{*}stretch/{*}fillRect") for side in box.attrib.values()]
    return any(re.match(r"[\d.]*[1-9]", side) for side in cut) or any(
        re.match(r"-[\d.]*[1-9]", side) for side in overhang
    )


def _attribute(element: str, name: str, value: str) -> list[Segment]:
    if _TYPED.fullmatch(name) or _TYPED.fullmatch(f"{element}.{name}"):
        return readings(value, PROSE)
    if _HOLDS_FIGURES.fullmatch(name):
        words = (
            each for each in value.split(";") if not (_FIGURES.fullmatch(each) or _SYNTAX.fullmatch(each))
        )
        return [reading for each in words for reading in readings(each, Hint(ROLE_NUMBER))]
    if STANDARD_TYPEFACE.fullmatch(value) or (
        _SYNTAX.fullmatch(value) and not _GIVEN.fullmatch(f"{element}.{name}")
    ):
        return []
    if name == "instr":
        return _instruction(value)
    if name in ("href", "src"):
        return readings(unquote(value), LINK)
    if _ENCODED.match(value):
        refuse()
    return readings(value, Hint(ROLE_FIELD, "date") if _ISO_DATE.fullmatch(value) else Hint(ROLE_NUMBER))


def _instruction(text: str) -> list[Segment]:
    return [each for words in _FIELD_SYNTAX.split(text) for each in readings(words.strip(), PROSE)]


def _inside(element: Element) -> Iterator[Element]:
    """What belongs to a paragraph: a text box in it has paragraphs of its own."""
    for child in element:
        if local(child.tag) not in ("p", "pPr"):
            yield child
            yield from _inside(child)


def _paragraphs(parent: Element, hint: Hint, joined: set[Element]) -> Iterator[Segment]:
    shown: list[str] = []
    instructions = [""]
    for paragraph in (child for child in parent if local(child.tag) == "p"):
        for each in _inside(paragraph):
            name = local(each.tag)
            shown.append(each.text or "" if name == "t" else _READS_AS.get(name, ""))
            if name == "instrText":
                instructions[-1] += each.text or ""
            elif name == "fldChar":
                instructions.append("")
            if name in ("t", "instrText"):
                joined.add(each)
        shown.append("\n")
    yield from readings("".join(shown).strip(), hint)
    for instruction in instructions:
        yield from _instruction(instruction)


def _cell_hints(table: Element) -> dict[Element, Hint]:
    """Only under a row that is marked as the header and plainly holds names of columns."""
    rows = table.findall("{*}tr")
    properties = table.find("{*}tblPr")
    is_marked = table.find("{*}tr/{*}trPr/{*}tblHeader") is not None or (
        properties is not None and properties.get("firstRow") == "1"
    )
    names = ["".join(cell.itertext()).strip() for cell in rows[0].findall("{*}tc")] if rows else []
    if (
        not is_marked
        or len(names) < 3
        or any(has_stand_in(name) or not _COLUMN_NAME.fullmatch(name) for name in names)
    ):
        return {}
    hints: dict[Element, Hint] = {}
    for cells in (row.findall("{*}tc") for row in rows[1:]):
        for name, cell in zip(names, cells if len(cells) == len(names) else (), strict=False):
            text = "".join(cell.itertext())
            if len(text) <= 80 and ":" not in text:
                hints |= dict.fromkeys([cell, *cell.findall("{*}txBody")], labelled(ROLE_FIELD, name, name))
    return hints
