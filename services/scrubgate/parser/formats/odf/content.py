"""The walk over one XML tree: every text and every attribute, each with its hint."""

import re

from lxml import etree

from scrubgate.parser.edits import shifted
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.formats.odf.attributes import Attributes, field_hint
from scrubgate.parser.formats.odf.echoes import Echoes, Place, empty
from scrubgate.parser.formats.odf.flow import PARAGRAPHS, Flow, flow_of
from scrubgate.parser.formats.odf.serials import Serials
from scrubgate.parser.formats.odf.tables import Row, labelled_rows, value_of
from scrubgate.parser.formats.odf.tree import Element, get, name_of, q, unset
from scrubgate.parser.formats.odf.values import clean_date, clean_typed, is_typed
from scrubgate.parser.formats.office.workbook.places import Area
from scrubgate.parser.walk import Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint

_PARAGRAPH = q("text:p")
_DATE_VALUE = q("office:date-value")
_PROSE = Hint(ROLE_PROSE)
_AUTHOR = Hint(ROLE_FIELD, "author", "author", "name")
_AUTHORS = (
    "dc:creator",
    "meta:initial-creator",
    "meta:printed-by",
    "text:author-name",
    "text:author-initials",
)
_AUTHOR_FIELDS = ("text:creator", "text:initial-creator", "text:printed-by")
_NOBODY = re.compile(
    r"(?i)(?:unknown )?author|unknown|anonymous|\(anonymous\)|\(no author\)|user|admin(?:istrator)?"
)
_SENDER = {
    "firstname": "first name",
    "lastname": "last name",
    "phone-private": "phone",
    "phone-work": "phone",
    "postal-code": "postal code",
    **{name: name for name in ("email", "fax", "company", "street", "city")},
}
_HINTS = {
    **dict.fromkeys((*_AUTHORS, *_AUTHOR_FIELDS), _AUTHOR),
    **{f"text:sender-{name}": Hint(ROLE_FIELD, label, label) for name, label in _SENDER.items()},
}
_NAMED_FIELDS = re.compile(
    r"(?:meta|text):user-defined|text:(?:user-field-\w+|variable-\w+|database-display|text-input|drop-down)"
)
_DATES = ("dc:date", "meta:creation-date", "meta:print-date")
# Pruning, or the pass over pictures, has settled what these hold.
_SETTLED = ("meta:generator", "config:config-item", "office:binary-data")
# A sentence, or an address, runs on through these.
_TRANSPARENT = (
    "text:list",
    "text:section",
    "text:soft-page-break",
    "text:change",
    "math:mrow",
    "math:mstyle",
)


class Cleaner:
    """One for a file and the objects in it, which refer to each other's sheets by name."""

    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._attributes = Attributes(visitor)
        self._held_rows: list[Element] = []
        self._echoes = Echoes()
        self._serials = Serials(visitor)

    def clean_trees(self, roots: list[Element]) -> None:
        for root in roots:
            self._echoes.find_pivots(root)
            self._serials.read_settings(root)
            self._clean(root)
            self._serials.move_in(root)
            self._echoes.replace_in(root)
        self._empty_held_rows()

    def _clean(self, element: Element, hint: Hint = _PROSE) -> None:
        """Attributes come first: a typed value that is replaced changes which of them there are."""
        name = name_of(element)
        source_name = get(element, "table:name") if name == "table:table" else ""
        if name == "config:config-item-map-entry" and (sheet := get(element, "config:name")):
            element.attrib.clear()
            element.set(q("config:name"), self._attributes.names.clean(sheet))
        else:
            self._attributes.clean(element)
        if name == "table:table":
            self._table(element, source_name)
        elif name in ("table:table-cell", "table:covered-table-cell"):
            self._cell(element, hint)
        elif len(element):
            self._children(element, hint)
            if is_typed(element):
                clean_typed(element, "", field_hint(element), self._visitor)
        elif name not in _SETTLED:
            self._leaf(element, name)

    def _children(self, parent: Element, hint: Hint) -> None:
        self._flow(self._gather(parent, Flow(), hint), hint)

    def _gather(self, parent: Element, flow: Flow, hint: Hint) -> Flow:
        """Gives the flow that is still open. Text between blocks is never shown, and goes."""
        parent.text = None
        for child in parent:
            child.tail = None
            name = name_of(child)
            if name in PARAGRAPHS:
                flow.add(child)
            elif name.startswith(_TRANSPARENT):
                self._attributes.clean(child)
                flow = self._gather(child, flow, hint)
            else:
                if flow.paragraphs:
                    self._flow(flow, hint)
                    flow = Flow()
                self._clean(child)
        return flow

    def _flow(self, flow: Flow, hint: Hint, *, is_read: bool = False) -> None:
        for element in (*flow.paragraphs, *flow.inline):
            self._attributes.clean(element)
        fields = [
            (each, self._field(each, "".join(each.itertext()))) for each in flow.inline if _is_field(each)
        ]
        text = "" if is_read else flow.text
        if (value := text.strip()) and (edits := edits_with_blobs(value, hint, self._visitor)):
            flow.apply(shifted(edits, len(text) - len(text.lstrip())))
            if hint.label:
                self._echoes.note(value, edited(value, edits))
        for field, answer in fields:
            if answer is not None:
                field[:], field.text = [], answer
        for aside in flow.asides:
            self._clean(aside)

    def _field(self, field: Element, shown: str) -> str | None:
        """What its own label makes of a field's text. None leaves it to the sentence around it."""
        hint = _HINTS.get(name_of(field)) or field_hint(field)
        if is_typed(field):
            return clean_typed(field, shown, hint, self._visitor)
        if hint is _AUTHOR and _NOBODY.fullmatch(shown):
            return None
        clean = self._visitor.text(shown, hint)
        return None if clean == shown else clean

    def _leaf(self, element: Element, name: str) -> None:
        text = element.text or ""
        if text and (name in _DATES or get(element, "meta:value-type") == "date"):
            moved, shown = clean_date(text.strip(), field_hint(element), self._visitor)
            element.text = moved or shown
        elif _is_field(element):
            if (answer := self._field(element, text)) is not None and text:
                element.text = answer
                if get(element, "meta:value-type") == "float":
                    unset(element, "meta:value-type")
        elif name == "svg:desc" and _is_a_source_range(element):
            element.text = self._attributes.references.formula(text)
        elif name == "math:annotation" or any(map(str.isalnum, text)):
            element.text = edited(text, edits_with_blobs(text, _PROSE, self._visitor))

    def _table(self, table: Element, source_name: str) -> None:
        rows, sheet, pivots = set(), get(table, "table:name"), self._echoes.pivots_on(source_name)
        for row in labelled_rows(table):
            rows.add(row.element)
            if row.is_header or not row.hints:
                self._row(row, sheet, pivots)
                continue
            with self._visitor.record() as is_kept:
                self._row(row, sheet, pivots)
            if not is_kept:
                self._held_rows.append(row.element)
        self._around_rows(table, rows)

    def _around_rows(self, parent: Element, rows: set[Element]) -> None:
        parent.text = None
        for child in parent:
            child.tail = None
            if child in rows:
                continue
            if name_of(child).endswith(("-rows", "-row-group")):
                self._attributes.clean(child)
                self._around_rows(child, rows)
            else:
                self._clean(child)

    def _row(self, row: Row, sheet: str, pivots: list[tuple[Area, bool]]) -> None:
        stored = [value_of(each.element) for each in row.cells]
        dated = [_DATE_VALUE in each.element.attrib for each in row.cells]
        self._attributes.clean(row.element)
        row.element.text = None
        for cell in row.element:
            cell.tail = None
            self._clean(cell, row.hints.get(cell, _PROSE))
        for (index, cell, _), old, is_a_date in zip(row.cells, stored, dated, strict=True):
            by_date = [is_by_date for area, is_by_date in pivots if area.has(index + 1, row.number)]
            if any(by_date):  # Its old totals by month would tell how far dates moved.
                empty(cell)
            new, place = value_of(cell), Place(sheet, index + 1, row.number)
            if is_a_date:
                self._serials.note(sheet, place.column, old, new)
            if not any(by_date):
                self._echoes.note_cell(cell, place, old, new, is_in_pivot=bool(by_date))

    def _cell(self, cell: Element, hint: Hint) -> None:
        if flag := get(cell, "office:boolean-value"):
            self._children(cell, Hint(ROLE_FIELD))
            if not self._visitor.keeps_flag(flag == "true", hint):
                empty(cell)
        elif len(cell) == 1 and _is_plain(paragraph := cell[0]):
            cell.text = paragraph.tail = None
            self._plain_cell(cell, paragraph, hint)
        elif is_typed(cell):
            self._typed_cell(cell, hint)
        elif len(cell) or cell.text:
            self._children(cell, hint)

    def _plain_cell(self, cell: Element, paragraph: Element, hint: Hint) -> None:
        """Nearly every cell of a large sheet is one, and needs no flow."""
        old = text = paragraph.text or ""
        if is_typed(cell):
            old = get(cell, "office:value") or get(cell, "office:date-value")
            if (answer := clean_typed(cell, text, hint, self._visitor)) is None:
                return
            unset(cell, "office:string-value")
        elif edits := edits_with_blobs(text, hint, self._visitor):
            answer = edited(text, edits)
        else:
            return
        paragraph.text = answer
        if hint.label:
            self._echoes.note(old, answer)

    def _typed_cell(self, cell: Element, hint: Hint) -> None:
        flow = flow_of(cell)
        shown, value = flow.text, get(cell, "office:value") or get(cell, "office:date-value")
        self._flow(flow, hint, is_read=True)
        if (answer := clean_typed(cell, shown.strip(), hint, self._visitor)) is not None:
            flow.replace(answer)
            self._echoes.note(value, answer)
            unset(cell, "office:string-value")
        cell.text = None
        for child in cell:
            child.tail = None
            if name_of(child) not in PARAGRAPHS:
                self._clean(child)
        if answer is not None and not shown.strip():
            (flow.paragraphs or [etree.SubElement(cell, q("text:p"))])[0].text = answer

    def _empty_held_rows(self) -> None:
        """A held row keeps its place, so that the addresses in formulas still hold."""
        for row in self._held_rows:
            for cell in row:
                layout = {
                    key: value for key, value in cell.items() if "}number-" in key or "style-name" in key
                }
                cell.clear()
                cell.attrib.update(layout)
        self._held_rows.clear()


def _is_plain(paragraph: Element) -> bool:
    text = paragraph.text
    is_bare = paragraph.tag == _PARAGRAPH and not len(paragraph) and not paragraph.keys()
    return is_bare and text is not None and text.isprintable() and text == text.strip()


def _is_field(element: Element) -> bool:
    name = name_of(element)
    return name in _HINTS or _NAMED_FIELDS.fullmatch(name) is not None or is_typed(element)


def _is_a_source_range(description: Element) -> bool:
    """A chart notes in its own table where each series came from."""
    tables = description.iterancestors(q("table:table"))
    return any(get(table, "table:name") == "local-table" for table in tables)
