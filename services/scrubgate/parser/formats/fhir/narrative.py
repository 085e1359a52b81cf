"""The text that FHIR's XHTML and CDA's narrative blocks display."""

import re
from functools import partial
from typing import NamedTuple

from scrubgate.parser.formats.fhir.values import Values
from scrubgate.parser.formats.markup.html_tables import Cell, Table
from scrubgate.parser.formats.markup.html_vocabulary import INLINE_TAGS
from scrubgate.parser.formats.markup.runs import Run, Syntax
from scrubgate.parser.formats.markup.trees import Element, local_name
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint

_INLINE = INLINE_TAGS | {"content", "linkhtml", "footnoteref", "reference"}
_READ_ALONE = frozenset({"table", "td", "th", "caption", "item", "li"})
_FLOWING = Syntax(re.compile(r"[ \t\r\n]{2,}|[\t\r\n]"), lambda _: " ", str)
_PREFORMATTED = Syntax(re.compile(r"[ \t]{2,}"), lambda _: " ", str)
_END_OF_A_NODE = "\0"  # XML cannot hold one.


class _Block(NamedTuple):
    run: Run
    nodes: list[tuple[Element, str]]
    cell: Cell | None


def clean_narrative(root: Element, values: Values, path: str, label: str = "") -> None:
    """Cleans the text under `root`, and leaves its attributes to the caller."""
    page = _Page(root)
    # `Name` also heads columns of drugs and tests.
    named = [cell for _, _, cell in page.blocks if cell and cell.hint.label.lower() == "name"]
    if any(values.is_a_term(cell.text) for cell in named):
        for each in named:
            each.hint = each.hint._replace(label="test or drug")
    for run, nodes, cell in page.blocks:
        hint = Hint(ROLE_FIELD if label else ROLE_PROSE, label, path)
        if cell and cell.hint.role != ROLE_PROSE:
            hint = cell.hint._replace(path=f"{path}.{cell.hint.label}".rstrip("."))
        texts = run.rewritten(partial(values.edits, hint=hint)).split(_END_OF_A_NODE)
        for (element, side), text in zip(nodes, texts, strict=False):
            setattr(element, side, text)


class _Page:
    def __init__(self, root: Element) -> None:
        self.blocks = [_Block(Run(), [], None)]
        self._tables = [Table()]
        # Without markup, its lines are how it is laid out.
        self._add(root, self._tables[0], None, _FLOWING if len(root) else _PREFORMATTED)
        for run, _, cell in self.blocks:
            if cell:
                cell.texts.append(run.text)
        for table in self._tables:
            table.label_cells()

    def _add(self, element: Element, table: Table, outer: Cell | None, syntax: Syntax) -> None:
        name, cell = local_name(element.tag).lower(), outer
        if name == "table":
            self._tables.append(table := Table())
        elif name in ("thead", "tbody"):
            table.in_head = name == "thead"
        elif name == "tr":
            table.start_row()
        elif name in ("td", "th"):
            table.start_cell(
                is_header=name == "th", columns=_span(element, "col"), rows=_span(element, "row")
            )
            cell = table.cell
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
