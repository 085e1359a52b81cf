"""Copies of a cell's value that have no header of their own: in formulas, results, filters and charts."""

import re
from typing import NamedTuple

from scrubgate.parser.formats.odf.flow import PARAGRAPHS, flow_of
from scrubgate.parser.formats.odf.places import ranges_in, read_formula
from scrubgate.parser.formats.odf.tables import value_of
from scrubgate.parser.formats.odf.tree import Element, find_all, get, name_of, q, remove, unset
from scrubgate.parser.formats.odf.values import TYPES, as_text
from scrubgate.parser.formats.office.workbook.formulas import Formula, may_be_an_id
from scrubgate.parser.formats.office.workbook.places import Area, Marks
from scrubgate.parser.formats.office.workbook.results import is_a_piece, is_a_total
from scrubgate.parser.formats.office.workbook.values import DATE, NUMBER, TEXT, Value, number_value

_STAND_IN = re.compile(r"\[[A-Z_]+_[0-9a-f]+\]|\d+XX")
_CONSTANT = re.compile(r"""'(?:[^']|'')*+'|\[[^\]]*+\]|"(?P<text>(?:[^"]|"")*+)"|(?P<number>[\w.]++)""")
_SHORTEST_NUMBER = 5
_MAX_CHAIN_OF_RESULTS = 16
_FORMULA, _DATE = q("table:formula"), q("office:date-value")
_CONDITIONS = {
    "table:content-validation": "table:condition",
    "style:map": "style:condition",
    "calcext:condition": "calcext:value",
    "table:named-expression": "table:expression",
}


class Place(NamedTuple):
    sheet: str
    column: int
    row: int


class _Copy(NamedTuple):
    cell: Element
    place: Place
    old: str


class Echoes:
    """The job spreads a value only where it is unmistakable, which `Will` and `482133` are not."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._dates: dict[str, str] = {}
        self._changed = Marks()
        self._copies: list[_Copy] = []
        self._pivots: list[tuple[str | None, Area, bool]] = []

    def note(self, old: str, new: str) -> None:
        if _STAND_IN.fullmatch(new) and (len(old) >= _SHORTEST_NUMBER or not old.isdecimal()):
            self._stand_ins.setdefault(old, new)

    def find_pivots(self, root: Element) -> None:
        """Their addresses are not yet cleaned, so `pivots_on` goes by the source's names."""
        for pivot in find_all(root, "table:data-pilot-table"):
            groups = find_all(pivot, "table:data-pilot-groups")
            is_by_date = any(get(each, "table:grouped-by") for each in groups)
            shown = ranges_in(get(pivot, "table:target-range-address"))
            self._pivots += [(each.sheet, each.area(), is_by_date) for each in shown]

    def pivots_on(self, source_name: str) -> list[tuple[Area, bool]]:
        """Each with whether it groups dates."""
        return [(area, is_by_date) for sheet, area, is_by_date in self._pivots if sheet == source_name]

    def note_cell(self, cell: Element, place: Place, old: str, new: str, *, is_in_pivot: bool) -> None:
        if old != new:
            self._changed.rows_by_column(place.sheet)[place.column].add(place.row)
        if is_in_pivot or cell.get(_FORMULA):
            self._copies.append(_Copy(cell, place, old))
        elif old != new and cell.get(_DATE):
            self._dates.setdefault(old, new)

    def replace_in(self, root: Element) -> None:
        copies, self._copies = self._copies, []
        if not self._stand_ins and not self._changed.meets(None, Area()):
            return
        self._leave_out([each for each in copies if not self._follows(each.cell, each.old)])
        for chart in find_all(root, "office:chart"):
            for cell in find_all(chart, "table:table-cell"):
                self._follows(cell, value_of(cell))
        for name, attribute in {"table:table-cell": "table:formula", **_CONDITIONS}.items():
            for element in root.iter(q(name)):
                if source := get(element, attribute):
                    element.set(q(attribute), _CONSTANT.sub(self._constant, source))
        for condition in find_all(root, "table:filter-condition", "table:filter-set-item"):
            if stand_in := self._stand_ins.get(get(condition, "table:value")):
                condition.set(q("table:value"), stand_in)
                condition.attrib.pop(q("table:data-type"), None)

    def _constant(self, token: re.Match[str]) -> str:
        number = token["number"] or ""
        old = number if may_be_an_id(number) else (token["text"] or "").replace('""', '"')
        return f'"{self._stand_ins[old]}"' if old in self._stand_ins else token[0]

    def _follows(self, cell: Element, old: str) -> bool:
        """Whether it is a copy of a changed cell, and has now become what that cell did."""
        if old in self._dates and cell.get(_DATE):
            cell.set(_DATE, self._dates[old])
            flow_of(cell).replace(self._dates[old][:10])
        elif old in self._stand_ins:
            unset(cell, "office:string-value", "office:date-value")
            flow_of(cell).replace(as_text(cell, self._stand_ins[old]))
        else:
            return False
        return True

    def _leave_out(self, copies: list[_Copy]) -> None:
        """Drops the results that give away part of a changed cell. Opening the file works them out."""
        left_out, waiting = Marks(), []
        for cell, place, _ in copies:
            result = _result_of(cell)
            if (
                (source := cell.get(_FORMULA))
                and result.kind != DATE
                and not _STAND_IN.fullmatch(result.text)
            ):
                formula = Formula(None, *read_formula(source, place.sheet))
                if not is_a_total(formula.functions, result):
                    waiting.append((cell, place, formula, is_a_piece(formula.functions, result)))
        for _ in range(_MAX_CHAIN_OF_RESULTS):
            kept = []
            for each in waiting:
                cell, place, formula, is_cut = each
                if formula.reads(left_out) or (is_cut and formula.reads(self._changed)):
                    empty(cell)
                    left_out.rows_by_column(place.sheet)[place.column].add(place.row)
                else:
                    kept.append(each)
            if len(kept) == len(waiting):
                return
            waiting = kept


def _result_of(cell: Element) -> Value:
    if cell.get(_DATE):
        return Value(DATE)
    number = number_value(get(cell, "office:value"))
    return number if number.kind == NUMBER else Value(TEXT, value_of(cell))


def empty(cell: Element) -> None:
    """Its formula, looks and comment stay."""
    unset(cell, *TYPES, "office:value", "office:string-value", "office:date-value", "office:currency")
    unset(cell, "office:boolean-value")
    for paragraph in [child for child in cell if name_of(child) in PARAGRAPHS]:
        remove(paragraph)
