"""Filters, validations and conditional formats, which must go on matching the cells."""

import re
from functools import partial

from scrubgate.parser.formats.office.elements import Element, children, local, named
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.workbook.cells import Book, SheetCells
from scrubgate.parser.formats.office.workbook.formulas import Formulas, quoted
from scrubgate.parser.formats.office.workbook.places import Area, area_of
from scrubgate.parser.formats.office.workbook.trees import clean_all, drop, prose
from scrubgate.parser.formats.office.workbook.values import DATE, NUMBER, Hints, number_value, text_value

_MAX_LIST_CHARS = 257  # With its quotes.
_LIST = re.compile(r'"(?:[^"]|"")*+"')
_SERIAL = re.compile(r"[2-7]\d{4}(?:\.\d+)?")


class Criteria:
    """What is spoiled must be removed after the sweep, whose work may not depend on an answer."""

    def __init__(self, book: Book, formulas: Formulas, sheet: SheetCells, part: Part) -> None:
        self._book = book
        self._formulas = formulas
        self._sheet = sheet
        self._part = part
        self.spoiled_filters: list[Element] = []
        self.spoiled_validations: list[Element] = []

    def clean(self, root: Element) -> None:
        drop(root, "sortCondition", "customList")
        for auto_filter in named(root, "autoFilter"):
            for column in children(auto_filter, "filterColumn"):
                self._filter(column, area_of(auto_filter.get("ref", "A1")).left + int(column.get("colId", 0)))
        for group in named(root, "conditionalFormatting"):
            self._conditional_format(group)
        for validation in named(root, "dataValidation"):
            self._validation(validation)

    def _filter(self, element: Element, column: int) -> None:
        """A bound means nothing among stand-ins. The rows that it hid stay hidden."""
        is_changed = self._book.changed.meets(self._sheet.key, Area(left=column, right=column))
        hints = self._sheet.labels.of_column(column)
        clean_all(self._part, element, "filter customFilter", "val", partial(self._shown, hints, is_changed))
        if named(element, "dateGroupItem", "extLst") or (
            is_changed and named(element, "customFilter", "top10")
        ):
            self.spoiled_filters.append(element)
        if column in self._sheet.date_columns:
            drop(element, "dynamicFilter", "val maxVal valIso maxValIso")

    def _shown(self, hints: Hints, is_changed: bool, text: str) -> str:
        value = number_value(text)
        return (self._book.values.copy if is_changed else self._book.values.cleaned)(value, hints).stored

    def _conditional_format(self, group: Element) -> None:
        areas = _areas(group)
        has_dates = any(column in area.columns for area in areas for column in self._sheet.date_columns)
        clean = partial(self._bound, areas, has_dates)
        clean_all(self._part, group, "formula f", "", clean)
        clean_all(self._part, group, "cfvo", "val", clean)
        follows = self._is_changed(areas)
        clean_all(self._part, group, "cfRule", "text", lambda text: self._item(text, follows))

    def _validation(self, element: Element) -> None:
        areas, part = _areas(element), self._part
        clean_all(part, element, "dataValidation", "promptTitle errorTitle", prose(part.visitor, 32))
        clean_all(part, element, "dataValidation", "prompt error", prose(part.visitor))
        is_a_list = element.get("type") == "list"
        clean = (
            partial(self._list, areas)
            if is_a_list
            else partial(self._bound, areas, element.get("type") == "date")
        )
        for formula in named(element, "formula1", "formula2", "f", "list"):
            if not len(formula):
                clean_all(part, formula, local(formula), "", clean)
                if (formula.text or "").startswith('"') and len(formula.text or "") > _MAX_LIST_CHARS:
                    self.spoiled_validations.append(element)

    def _list(self, areas: list[Area], source: str) -> str:
        if not _LIST.fullmatch(source):
            return self._bound(areas, False, source)
        follows = self._is_changed(areas)
        return quoted(
            ",".join(self._item(each, follows) for each in source[1:-1].replace('""', '"').split(","))
        )

    def _item(self, text: str, follows: bool) -> str:
        return self._formulas.constant(text_value(text), follows).stored

    def _bound(self, areas: list[Area], has_dates: bool, source: str) -> str:
        if not _SERIAL.fullmatch(source):
            return self._formulas.rewritten(source, self._sheet.key, is_criterion=self._is_changed(areas))
        number = number_value(source)
        value = self._book.values.as_date(number) if has_dates else number
        new = self._formulas.constant(value, follows=not has_dates and self._is_changed(areas))
        return new.stored if new.kind in (NUMBER, DATE) else quoted(new.stored)

    def _is_changed(self, areas: list[Area]) -> bool:
        return any(self._book.changed.meets(self._sheet.key, area) for area in areas)


def _areas(element: Element) -> list[Area]:
    return list(map(area_of, (element.get("sqref") or element.findtext("{*}sqref") or "").split()))
