"""Copies of a cell's value that have no header of their own: in formulas, results, filters and charts."""

import re

from scrubgate.parser.formats.odf.flow import flow_of
from scrubgate.parser.formats.odf.tree import Element, find_all, get, q
from scrubgate.parser.formats.odf.values import as_text

_STAND_IN = re.compile(r"\[[A-Z_]+_[0-9a-f]+\]|\d+XX")
_LITERAL = re.compile(r'''('(?:[^']|'')*+')|"((?:[^"]|"")*+)"''')
_SHORTEST_NUMBER = 5


class Echoes:
    """The job spreads a value only where it is unmistakable, which `Will` and `482133` are not."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}

    def note(self, old: str, new: str) -> None:
        if _STAND_IN.fullmatch(new) and (len(old) >= _SHORTEST_NUMBER or not old.isdecimal()):
            self._stand_ins.setdefault(old, new)

    def replace_in(self, root: Element) -> None:
        if not self._stand_ins:
            return
        is_a_chart = root.find(f"*/{q('office:chart')}") is not None
        for cell in root.iter(q("table:table-cell")):
            if formula := get(cell, "table:formula"):
                cell.set(q("table:formula"), _LITERAL.sub(self._literal, formula))
            if formula or is_a_chart:
                self._result(cell)
        for condition in find_all(root, "table:filter-condition", "table:filter-set-item"):
            if stand_in := self._stand_ins.get(get(condition, "table:value")):
                condition.set(q("table:value"), stand_in)
                condition.attrib.pop(q("table:data-type"), None)

    def _literal(self, literal: re.Match[str]) -> str:
        stand_in = None if literal[1] else self._stand_ins.get(literal[2].replace('""', '"'))
        return f'"{stand_in}"' if stand_in else literal[0]

    def _result(self, cell: Element) -> None:
        flow = flow_of(cell)
        if stand_in := self._stand_ins.get(get(cell, "office:value") or flow.text):
            cell.attrib.pop(q("office:string-value"), None)
            flow.replace(as_text(cell, stand_in))
