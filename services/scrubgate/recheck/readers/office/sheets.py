"""A sheet's rows, streamed, with each cell under its column's header."""

import re
from collections.abc import Sequence
from html import unescape
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scrubgate.recheck.readers.office.cells import FormulaReader, decoded, shown, take_string, without_time
from scrubgate.recheck.readers.office.markup import Markup
from scrubgate.recheck.readers.office.package import refuse
from scrubgate.recheck.readers.office.streams import PLAIN_TEXT
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.standins import has_stand_in
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_NUMBER
from scrubgate.wire import MAX_SEGMENT_CHARS, Hint, Segment

_SETTING = (
    r"(?:[0-9]{1,7}(?:\.[0-9]+)?|true|false|shared|array|[A-Z]{1,3}[0-9]{1,7}(?::[A-Z]{1,3}[0-9]{1,7})?)"
)
_LOOK = "(?:s|ht|hidden|customFormat|customHeight|outlineLevel|collapsed|thickTop|thickBot)"
_ROW = rf"""<row r="([0-9]{{1,7}})"(?: {_LOOK}="{_SETTING}"|(?!))*+>"""
_CELL = (
    r"""<c r="([A-Z]{1,3})[0-9]{1,7}"(?: s="([0-9]{1,5})")?(?: t="(s|str|inlineStr|b|e|d)")?(?: cm="1")?"""
    rf"""(?:/>|>(?:<f(?: (?:t|ref|si|a?ca)="{_SETTING}"|(?!))*+(?:/>|>({PLAIN_TEXT})</f>))?"""
    rf"""(?:(?:<v>|<is><t(?: xml:space="preserve")?>)({PLAIN_TEXT})(?:</v>|</t></is>))?</c>)"""
)
# Rows as the scrub writes them, with no room for anything but their values.
PLAIN_ROWS = re.compile(re.sub(r"\((?!\?)", "(?:", f"(?:{_ROW}(?:{_CELL}|(?!))*+</row>|(?!))++"))
_PLAIN_TOKEN = re.compile(f"{_ROW}|{_CELL}")
_CELLS_REMEMBERED = 1 << 15
_TITLE_ROWS = 20
_COLUMN_NAME = re.compile(r"(?!.*(?:@|\d{5}|\d[-/.:]\d))(?=.*[^\W\d]).{0,119}[^:]", re.DOTALL)
_SIDE_LABEL = re.compile(r"(?i).{1,39}:|.{0,32}\b(?:no|nr|number|id)\.?")
_ADDRESS = re.compile(r"([A-Z]{1,3})[0-9]{1,7}").fullmatch
_CELL_KEYS = frozenset(("r", "s", "t", "cm", "vm"))
_TYPES = frozenset((None, "n", "s", "str", "inlineStr", "b", "e", "d"))
_KEY = Hint(ROLE_KEY)

Cell = tuple[str, str, bool]  # Its column, its text, and whether it is a number.


class Context(NamedTuple):
    strings: Sequence[str]
    pictures: Sequence[str]  # By style.
    from_1904: bool
    formulas: FormulaReader
    unused_strings: set[int]


def _labels(left: str, text: str) -> bool:
    """Whether a cell is named by the one before it, as on a form."""
    return bool(_SIDE_LABEL.fullmatch(left)) and not text.endswith(":") and "." not in text[-3:]


class SheetReader:
    def __init__(self, context: Context, markup: Markup, title: str) -> None:
        self._context = context
        self._markup = markup
        self._title = title
        self._hints: dict[str, tuple[Hint, Hint]] = {}
        self._known: dict[tuple[str, ...], Cell] = {}
        self._header_width = 0
        self._filled_rows = 0
        self._last_row = -1

    def read_plain(self, block: str, first_record: int) -> list[Segment]:
        """Rows that PLAIN_ROWS matches."""
        found: list[Segment] = []
        rows: list[tuple[int, list[Cell]]] = []
        known = self._known
        if len(known) > _CELLS_REMEMBERED:
            known.clear()
        for token in _PLAIN_TOKEN.findall(block):
            if token[0]:
                rows.append((int(token[0]), []))
            elif cell := known.get(token) or self._plain_cell(token, found):
                rows[-1][1].append(cell)
        for record, (number, cells) in enumerate(rows, first_record):
            self._add_row(cells, number, record, found)
        return found

    def _plain_cell(self, token: tuple[str, ...], found: list[Segment]) -> Cell | None:
        _, column, style, kind, formula, stored = token
        if formula:
            found += self._context.formulas.read(unescape(formula))
        if "&" in stored:
            stored = unescape(stored)
        text, is_number = self._value(stored, kind or None, int(style or 0)) if stored else ("", False)
        return self._known.setdefault(token, (column, text, is_number)) if text else None

    def read(self, row: Element, record: int) -> list[Segment]:
        address = row.attrib.pop("r", "")
        number = int(address) if address.isdecimal() else self._last_row + 1
        found: list[Segment] = [] if address.isdecimal() else readings(address, _KEY)
        cells = [cell for element in row if (cell := self._cell(element, found))]
        if row.attrib or row.text:
            del row[:]
            found += self._markup.read(row)
        self._add_row(cells, number, record, found)
        return found

    def _add_row(self, cells: list[Cell], number: int, record: int, found: list[Segment]) -> None:
        if not cells:
            return
        if self._starts_a_table(cells, number):
            self._header_width = len(cells)
            self._hints = {column: self._under(text) for column, text, _ in cells}
            found += (each for _, text, _ in cells for each in readings(text, _KEY))
            return
        left = ""
        for column, text, is_number in cells:
            hints = self._hints.get(column) or self._hints.setdefault(column, self._under("", column))
            if (left[-1:] == ":" or (is_number and not hints[0].label)) and _labels(left, text):
                hints = self._under(left.removesuffix(":"))
            if text.isascii() and len(text) <= MAX_SEGMENT_CHARS:
                found.append(tuple.__new__(Segment, (text, hints[is_number], record)))
            else:
                found += readings(text, hints[is_number], record)
            left = text

    def _under(self, label: str, column: str = "") -> tuple[Hint, Hint]:
        path = f"{self._title}.{label or column}"
        return labelled(ROLE_FIELD, label, path), labelled(ROLE_NUMBER, label, path)

    def _starts_a_table(self, cells: list[Cell], number: int) -> bool:
        """A row of names: after a gap, or near the top and wider than the title above it."""
        follows_a_gap = number > self._last_row + 1
        if len(cells) > 1:
            self._last_row = number
        self._filled_rows += 1
        is_first = self._filled_rows == 1
        is_wider = self._filled_rows <= _TITLE_ROWS and len(cells) > 2 * self._header_width and len(cells) > 1
        if not (is_first or is_wider or (follows_a_gap and len(cells) > 1)):
            return False
        self._header_width = max(self._header_width, len(cells))
        return all(_COLUMN_NAME.fullmatch(text) and not has_stand_in(text) for _, text, _ in cells)

    def _cell(self, element: Element, found: list[Segment]) -> Cell | None:
        """Whatever else the element holds is added to `found`."""
        attributes, context = element.attrib, self._context
        kind, address = attributes.get("t"), _ADDRESS(attributes.get("r", "A1"))
        if not (
            address and kind in _TYPES and _CELL_KEYS.issuperset(attributes) and element.tag[-2:] == "}c"
        ):
            refuse()
        if not re.fullmatch("[0-9]{1,6}", attributes.get("vm", "0")):  # The number of a picture in the cell.
            refuse()
        style, stored = int(attributes.get("s", 0)), ""
        for child in element:
            if child.tag[-2:] == "}v" and not (stored or child.attrib or child.tail or len(child)):
                stored = child.text or ""
                continue
            if child.tag[-2:] == "}f":
                found += context.formulas.read(child.text or "")
                child.text = None
            elif child.tag[-3:] == "}is" and not stored:
                stored = take_string(child)
            found += self._markup.read(child)
        if element.text or element.tail:
            found += readings(f"{element.text or ''} {element.tail or ''}", _KEY)
        text, is_number = self._value(stored, kind, style) if stored else ("", False)
        return (address[1], text, is_number) if text else None

    def _value(self, stored: str, kind: str | None, style: int) -> tuple[str, bool]:
        context = self._context
        if kind == "s":
            context.unused_strings.discard(int(stored))
            return context.strings[int(stored)], False
        if kind is None or kind == "n":
            picture = context.pictures[style] if style < len(context.pictures) else ""
            return shown(stored, picture, from_1904=context.from_1904)
        if kind == "b" and stored in ("0", "1"):
            return "", False
        return (without_time(stored) if kind == "d" else decoded(stored).strip()), False
