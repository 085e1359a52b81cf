"""Dates that are kept as counts of days: in conditions, filters and charts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

from scrubgate.parser.formats.odf.places import ranges_in
from scrubgate.parser.formats.odf.tables import CELLS, rows_of
from scrubgate.parser.formats.odf.tree import Element, find_all, get, q
from scrubgate.parser.formats.odf.values import DATE_HINT, moved_date
from scrubgate.parser.walk import Visitor

_SERIAL = re.compile(r"(?<![\w.$])([1-7]\d{4})(\.\d+)?(?![\w.])")
_CONDITIONS = ("table:condition", "style:condition", "calcext:value")
_BASES = ("style:base-cell-address", "calcext:base-cell-address")
_BOUNDS = ("chart:minimum", "chart:maximum", "chart:origin")
_COMPARISON = re.compile(r"(?:cell-content[a-z-]*|(?:not-)?between|[-<>=!(),;.\d ])+")


class Serials:
    """What it hands over depends on the source alone, so it goes by which columns held dates."""

    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._columns: defaultdict[str | None, set[int]] = defaultdict(set)
        self._became: dict[str, str] = {}
        self._day_zero = date(1899, 12, 30)

    def note(self, sheet: str, column: int, old: str, new: str) -> None:
        self._columns[sheet].add(column)
        self._became.setdefault(old[:10], new[:10])

    def read_settings(self, root: Element) -> None:
        for setting in find_all(root, "table:null-date"):
            if get(setting, "table:date-value").startswith("1904"):
                self._day_zero = date(1904, 1, 1)

    def move_in(self, root: Element) -> None:
        for element, attribute in [*self._in_conditions(root), *self._in_charts(root)]:
            if old := get(element, attribute):
                element.set(q(attribute), new := _SERIAL.sub(self._moved, old))
                for paragraph in element.iterchildren(q("text:p")) if new != old else ():
                    paragraph.text = new

    def _moved(self, serial: re.Match[str]) -> str:
        old = (self._day_zero + timedelta(int(serial[1]))).isoformat()
        answer = self._visitor.text(old, DATE_HINT)
        try:
            new = date.fromisoformat(moved_date(self._became.get(old, answer)))
        except ValueError:
            return "0"
        time = "" if len(answer) == 4 else serial[2] or ""
        return f"{(new - self._day_zero).days}{time}"

    def _has_dates(self, addresses: str, offset: int = 0) -> bool:
        return any(each.area().left + offset in self._columns[each.sheet] for each in ranges_in(addresses))

    def _in_conditions(self, root: Element) -> Iterator[tuple[Element, str]]:
        for rule in find_all(root, "table:content-validation", "style:map", "calcext:condition"):
            is_on_dates = any(map(self._has_dates, map(partial(get, rule), _BASES)))
            for attribute in _CONDITIONS:
                condition = get(rule, attribute)
                if "content-is-date()" in condition or (is_on_dates and _COMPARISON.fullmatch(condition)):
                    yield rule, attribute
        for area in find_all(root, "table:database-range", "table:source-cell-range"):
            address = get(area, "table:target-range-address") or get(area, "table:cell-range-address")
            for test in find_all(area, "table:filter-condition"):
                field = get(test, "table:field-number")
                if field.isdecimal() and self._has_dates(address, int(field[:5])):
                    yield from ((each, "table:value") for each in test.iter())

    def _in_charts(self, root: Element) -> Iterator[tuple[Element, str]]:
        for chart in find_all(root, "chart:chart"):
            document = next(chart.iterancestors(q("office:document")), root)
            dated = set()  # Columns of the chart's own table.
            for axis in find_all(chart, "chart:axis"):
                if styles := self._date_styles(axis, document):
                    yield from ((each, bound) for style in styles for each in style for bound in _BOUNDS)
                    dated.update([0] * (get(axis, "chart:dimension") == "x"))
            for row in (row for table in find_all(chart, "table:table") for row in rows_of(table)):
                for column, cell in enumerate(row.iterchildren(*CELLS)):
                    source = cell.findtext(f"*/{q('svg:desc')}") or ""
                    if get(cell, "office:value") and self._has_dates(source):
                        dated.add(column)
                    if column in dated:
                        yield cell, "office:value"

    def _date_styles(self, axis: Element, document: Element) -> list[Element]:
        """The axis's style, if it shows dates."""
        name = get(axis, "chart:style-name")
        styles = [each for each in find_all(document, "style:style") if get(each, "style:name") == name]
        formats = {get(each, "style:name") for each in find_all(document, "number:date-style")}
        is_dated = (
            get(axis, "chartooo:axis-type") == "date"
            or any(get(style, "style:data-style-name") in formats for style in styles)
            or any(self._has_dates(get(each, "table:cell-range-address")) for each in axis)
        )
        return styles or [axis] if is_dated else []
