"""The second stage over a sheet: formulas, and the results that are stored with them."""

import re
from collections.abc import Iterator
from html import escape

from scrubgate.parser.formats.office.workbook.cells import Book, SheetCells, Waiting, type_of
from scrubgate.parser.formats.office.workbook.formulas import CUTTING, JOINING, FilledDown, Formula, Formulas
from scrubgate.parser.formats.office.workbook.places import Area, Marks, area_of, column_letters
from scrubgate.parser.formats.office.workbook.rows import Calculation
from scrubgate.parser.formats.office.workbook.strings import text_xml
from scrubgate.parser.formats.office.workbook.values import DATE, EMPTY, NOTHING, NUMBER, TEXT, Value, escaped

_TOTAL = re.compile(r"SUM\w*|COUNT\w*|AVERAGE\w*|SUBTOTAL|AGGREGATE|ROUND\w*")
_ONE_STAND_IN = re.compile(r"\[[A-Z_]+_[0-9a-f]+\]|\S+\.invalid")
_IDENTIFIER_DIGITS = 7
_SERIALS = (10_000, 80_000)


class Results:
    """A stored result that would give away a changed cell is left out. Opening the file recalculates it."""

    def __init__(self, book: Book, formulas: Formulas) -> None:
        self._book = book
        self._formulas = formulas
        self.left_out = Marks()
        self._shared: dict[str, tuple[Formula, int, int]] = {}
        self._above: dict[int, FilledDown | None] = {}
        self._spills: list[tuple[Formula, Area]] = []

    def sheet_data(self, sheet: SheetCells) -> Iterator[bytes]:
        self._shared, self._spills, self._above = {}, [], {}
        for block in sheet.blocks():
            yield "".join(
                [each if isinstance(each, str) else self._xml(each, sheet) for each in block]
            ).encode()

    def _xml(self, waiting: Waiting, sheet: SheetCells) -> str:
        row, (column, style, old, calculation), value, is_held = waiting
        formula, right, down = self._formula(calculation, sheet.key, column, row)
        if old.text and not is_held:
            is_stale = sheet.pivots_by_date and any(area.has(column, row) for area in sheet.pivots_by_date)
            value = NOTHING if is_stale else self._result(old, value, formula, right, down)
            if value.kind == EMPTY:
                self.left_out.rows_by_column(sheet.key)[column].add(row)
            if value != old:
                self._book.changed.rows_by_column(sheet.key)[column].add(row)
        # In a held row, only a formula that other rows depend on stays.
        if not (calculation and formula and formula.text is not None) or (
            is_held and "ref" not in calculation.settings
        ):
            return self._book.cell_xml(column, row, style, value)
        start = f'<c r="{column_letters(column)}{row}"{style}'
        settings = "".join([f' {name}="{setting}"' for name, setting in calculation.settings.items()])
        text = (
            f"<f{settings}>{escape(escaped(formula.text), quote=False)}</f>"
            if calculation.source
            else f"<f{settings}/>"
        )
        spills = ' cm="1"' * calculation.spills
        if value.kind == EMPTY:
            return f"{start}{spills}>{text}</c>"
        if value.kind == TEXT:
            return f'{start} t="str"{spills}>{text}<v>{text_xml(value.stored)}</v></c>'
        return f"{start}{type_of(value)}{spills}>{text}<v>{value.stored}</v></c>"

    def _formula(
        self, calculation: Calculation | None, sheet: str, column: int, row: int
    ) -> tuple[Formula | None, int, int]:
        """With how far this cell is from the one that spells it out."""
        if calculation is None:
            self._spills = [each for each in self._spills if each[1].bottom >= row]
            return next((formula for formula, area in self._spills if column in area.columns), None), 0, 0
        source, settings, _ = calculation
        if settings.get("t") == "shared" and not source:
            if master := self._shared.get(settings.get("si", "")):
                return master[0], column - master[1], row - master[2]
            return None, 0, 0
        is_plain = settings.get("t", "normal") == "normal"
        if is_plain and (above := self._above.get(column)) and (formula := above.at(source, row)):
            return formula, 0, row - above.row
        formula = self._formulas.read(source, sheet)
        self._above[column] = FilledDown.of(formula, source, row) if is_plain else None
        if settings.get("t") == "shared":
            self._shared[settings.get("si", "")] = (formula, column, row)
        elif settings.get("t") == "array" and ":" in settings.get("ref", ""):
            self._spills.append((formula, area_of(settings["ref"])))
        return formula, 0, 0

    def _result(self, old: Value, clean: Value, formula: Formula | None, right: int, down: int) -> Value:
        copied = self._book.values.like_its_cell(old)
        if formula is None:
            return copied or clean
        is_whole = clean != old and (old.kind != TEXT or _ONE_STAND_IN.fullmatch(clean.text) is not None)
        if is_whole:
            return clean
        if self._copies_a_piece(old, formula, right, down):
            return NOTHING
        if not formula.reads(self._book.changed, right, down):
            return clean
        if copied and (old.kind != NUMBER or len(old.text) >= _IDENTIFIER_DIGITS):
            return copied if copied.text != clean.text or not _cuts(formula.functions, old) else NOTHING
        if is_a_total(formula.functions, old):
            return clean
        # A short number may equal a changed cell by chance, or be a date without a date's format.
        is_suspect = copied is not None or is_a_piece(formula.functions, old)
        return NOTHING if is_suspect or formula.reads(self.left_out, right, down) else clean

    def _copies_a_piece(self, old: Value, formula: Formula, right: int, down: int) -> bool:
        """The cell that it copies may come later, and its own result is not yet judged."""
        book = self._book
        is_alike = old.text in book.cut.results and not is_a_total(formula.functions, old)
        is_alike = is_alike and not formula.functions & (CUTTING | JOINING)
        return is_alike and formula.reads(book.cut.cells, right, down) and book.changed.meets(None, Area())


def is_a_total(functions: set[str], result: Value) -> bool:
    return result.kind == NUMBER and any(map(_TOTAL.fullmatch, functions))


def is_a_piece(functions: set[str], result: Value) -> bool:
    """Whether the result gives away part of a changed cell that its formula reads."""
    return _cuts(functions, result) or (result.kind == NUMBER and _may_be_a_serial(result, functions))


def _cuts(functions: set[str], result: Value) -> bool:
    is_joined = result.kind == TEXT and not JOINING.isdisjoint(functions)
    return is_joined or (result.kind != DATE and not CUTTING.isdisjoint(functions))


def _may_be_a_serial(result: Value, functions: set[str]) -> bool:
    is_arithmetic = functions <= {"MIN", "MAX", "INT", "EDATE", "EOMONTH", "WORKDAY"}
    return is_arithmetic and _SERIALS[0] < float(result.stored) < _SERIALS[1]
