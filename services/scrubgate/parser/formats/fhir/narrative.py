"""The text that FHIR's XHTML and CDA's narrative blocks display."""

import re
from functools import partial
from typing import NamedTuple

from scrubgate.parser.formats.fhir.values import CONCEPT, Values
from scrubgate.parser.formats.health import RTF, without_rtf
from scrubgate.parser.formats.markup.html_tables import Cell, Table
from scrubgate.parser.formats.markup.html_vocabulary import INLINE_TAGS
from scrubgate.parser.formats.markup.runs import Run, Syntax
from scrubgate.parser.formats.markup.trees import Element, local_name
from scrubgate.parser.formats.positional import is_like_an_id
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint

_INLINE = INLINE_TAGS | {"content", "linkhtml", "footnoteref", "reference"}
_READ_ALONE = frozenset({"table", "td", "th", "caption", "item", "li"})
_FLOWING = Syntax(re.compile(r"[ \t\r\n]{2,}|[\t\r\n]"), lambda _: " ", str)
_PREFORMATTED = Syntax(re.compile(r"[ \t]{2,}"), lambda _: " ", str)
_OF_CONCEPTS = re.compile(
    r"(?i)(?:substance|allerg(?:en|y)|medication|drug|vaccine|immunization|problem|condition|diagnosis"
    rf"|procedure|reaction|(?:lab )?test|analyte|{CONCEPT})s?(?: name)?"
)
# Beside these, `Name` heads a column of drugs or tests.
_BESIDE_CONCEPTS = re.compile(
    r"(?i)dos(?:e|age)|directions|sig|route|strength|frequency|ndc|rxnorm|loinc|result|value|units?|reaction"
    r"|(?:reference )?range|severity"
)
_OF_IDS = re.compile(r"(?i)(?!.*\b(?:lot|code|concept|ndc|loinc|snomed|rx\w+|copy)\b).*(?:\bid|number|#)")
_END_OF_A_NODE = "\0"  # XML cannot hold one.


class _Block(NamedTuple):
    run: Run
    nodes: list[tuple[Element, str]]
    cell: Cell | None


def clean_narrative(root: Element, values: Values, path: str, label: str = "") -> None:
    """Cleans the text under `root`, and leaves its attributes to the caller."""
    for element in root.iter():
        if element.text and RTF in element.text:
            element.text = without_rtf(element.text, values.visitor)
    page = _Page(root)
    for cells in page.cells.values():
        _relabel(cells, values)
    for run, nodes, cell in page.blocks:
        hint = Hint(ROLE_FIELD if label else ROLE_PROSE, label, path)
        if cell and cell.hint.role != ROLE_PROSE:
            hint = cell.hint._replace(path=f"{path}.{cell.hint.label}".rstrip("."))
        edits_of = partial(values.edits, hint=hint, is_a_concept=bool(_OF_CONCEPTS.fullmatch(hint.label)))
        texts = run.rewritten(edits_of).split(_END_OF_A_NODE)
        for (element, side), text in zip(nodes, texts, strict=False):
            setattr(element, side, text)


def _relabel(cells: list[Cell], values: Values) -> None:
    """Of one table."""
    named = [cell for cell in cells if cell.hint.label.lower() == "name"]
    is_clinical = any(map(_BESIDE_CONCEPTS.fullmatch, {cell.hint.label for cell in cells}))
    if is_clinical or any(values.is_a_term(cell.text) for cell in named):
        for cell in named:
            cell.hint = cell.hint._replace(label=CONCEPT)
    for cell in cells:
        if cell.hint.role == ROLE_KEY and any(map(str.isdecimal, cell.text)):
            cell.hint = Hint(ROLE_PROSE)  # Results are headed by their dates, which need not stay distinct.
        elif _OF_IDS.fullmatch(cell.hint.label) and is_like_an_id(cell.text):
            cell.hint = cell.hint._replace(kind="id")


class _Page:
    def __init__(self, root: Element) -> None:
        self.blocks = [_Block(Run(), [], None)]
        self.cells: dict[Table, list[Cell]] = {(outside := Table()): []}
        # Without markup, its lines are how it is laid out.
        self._add(root, outside, None, _FLOWING if len(root) else _PREFORMATTED)
        for run, _, cell in self.blocks:
            if cell:
                cell.texts.append(run.text)
        for table in self.cells:
            table.label_cells()

    def _add(self, element: Element, table: Table, outer: Cell | None, syntax: Syntax) -> None:
        name, cell = local_name(element.tag).lower(), outer
        if name == "table":
            self.cells[table := Table()] = []
        elif name in ("thead", "tbody"):
            table.in_head = name == "thead"
        elif name == "tr":
            table.start_row()
        elif name in ("td", "th"):
            table.start_cell(
                is_header=name == "th", columns=_span(element, "col"), rows=_span(element, "row")
            )
            cell = table.cell
            self.cells[table] += filter(None, [cell])
        syntax = _PREFORMATTED if name == "pre" else syntax
        self._edge(name, cell)
        self._text(element, "text", syntax)
        for child in element:
            self._add(child, table, cell, syntax)
            self._text(child, "tail", syntax)
        self._edge(name, outer)

    def _edge(self, name: str, cell: Cell | None) -> None:
        if name in _READ_ALONE:
            self.blocks.append(_Block(Run(), [], cell))
        elif name not in _INLINE and (run := self.blocks[-1].run).last_character != "\n":
            run.add_markup("", "\n")

    def _text(self, element: Element, side: str, syntax: Syntax) -> None:
        run, nodes, _ = self.blocks[-1]
        text = getattr(element, side)
        if not text or (text.isspace() and run.last_character in ("", "\n")):
            return
        # Two elements side by side are two values, unless they spell one word.
        before = element.getprevious() if side == "text" else None
        seam = run.last_character + text[0]
        if before is not None and not before.tail and seam.isalnum() and not seam.isalpha():
            run.add_markup("", " ")
        run.add_text(text, syntax)
        run.add_markup(_END_OF_A_NODE)
        nodes.append((element, side))


def _span(cell: Element, way: str) -> int:
    written = cell.get(f"{way}span", "")
    return int(written) if re.fullmatch(r"[1-9][0-9]{0,2}", written) else 1
