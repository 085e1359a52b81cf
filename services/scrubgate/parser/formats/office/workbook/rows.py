"""A sheet's rows, one at a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from scrubgate.parser.formats.office.elements import Element, local
from scrubgate.parser.formats.office.workbook.number_formats import NumberFormat
from scrubgate.parser.formats.office.workbook.places import LAST_COLUMN, LAST_ROW, column_number
from scrubgate.parser.formats.office.workbook.streams import Stream, Tokens, token_text
from scrubgate.parser.formats.office.workbook.strings import PLAIN_TEXT, read_string
from scrubgate.parser.formats.office.workbook.values import (
    ERROR,
    FALSE,
    NOTHING,
    TRUE,
    Value,
    Values,
    iso_value,
    new_tuple,
    number_value,
    text_value,
    unescaped,
)

_ATTRIBUTES = r"""(?: [\w:]++="[^"<&]*+"|(?!))*+"""
_ATTRIBUTE = re.compile(r'''([\w:]+)="([^"]*)"''')
_PLAIN_ROWS = (
    rf'<c r="([A-Z]++)[0-9]++"({_ATTRIBUTES})(?: ?/>|>(?:(<f{_ATTRIBUTES})(?: ?/>|>([^<]*+)</f>))?'
    rf'(?:<v>([^<]*+)</v>|<v ?/>|<is>{PLAIN_TEXT}</is>)?</c>)|<row r="([0-9]++)"({_ATTRIBUTES}) ?/?>|</row>'
)
_CELLS_REMEMBERED = 1 << 15
_ROW_LOOKS = {"s", "customFormat", "ht", "customHeight", "thickTop", "thickBot"}
_ROW_LOOKS |= {"hidden", "outlineLevel", "collapsed"}
_FORMULA_SETTINGS = {"t", "ref", "si", "aca", "ca", "dt2D", "dtr", "del1", "del2", "r1", "r2"}
_SETTING = re.compile(
    r"\d{1,7}(?:\.\d+)?|true|false|normal|shared|array|dataTable"
    r"|\$?[A-Z]{1,3}\$?\d{1,7}(?::\$?[A-Z]{1,3}\$?\d{1,7})?"
)
_ERRORS = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!"}


# A cell's column, style, type and number format, and whether its formula spills.
_Meaning = tuple[int, str, str | None, NumberFormat | None, bool]


class Calculation(NamedTuple):
    source: str  # Empty in a cell that shares another's.
    settings: dict[str, str]
    spills: bool

    def __repr__(self) -> str:
        return "Calculation()"


class Cell(NamedTuple):
    column: int
    style: str  # As attributes, with that of a picture in the cell.
    value: Value
    calculation: Calculation | None


class Row(NamedTuple):
    number: int
    looks: str  # As attributes.
    cells: list[Cell]


class RowReader:
    """Raises ValueError or IndexError for a sheet that is damaged."""

    def __init__(
        self,
        values: Values,
        strings: Sequence[Value],
        formats: Mapping[int, NumberFormat],
        typeface: Callable[[str], str],
        picture: Callable[[str], str],
    ) -> None:
        self._values = values
        self._strings = strings
        self._formats = formats
        self._typeface = typeface
        self._picture = picture
        self._meanings: dict[tuple[str, str], _Meaning] = {}
        self._cells: dict[tuple[str, ...], Cell] = {}

    def rows(self, stream: Stream) -> Iterator[Row]:
        last = 0
        for item in stream:
            for row in self._plain_rows(item) if isinstance(item, list) else [self._row(item, last)]:
                if not 0 < (last := row.number) <= LAST_ROW:
                    raise ValueError
                yield row

    def _plain_rows(self, tokens: Tokens) -> list[Row]:
        rows, known = [], self._cells
        cells: list[Cell] = []
        if len(known) > _CELLS_REMEMBERED:
            known.clear()
        for token in tokens:
            if token[0]:
                cells.append(known.get(token) or self._plain_cell(token))
            elif token[6]:
                cells = []
                rows.append(Row(int(token[6]), _plain_looks(token[7]), cells))
        return rows

    def _plain_cell(self, token: tuple[str, ...]) -> Cell:
        letters, attributes, formula_start, formula, stored, inline, _, _, _ = token
        if (meaning := self._meanings.get((letters, attributes))) is None:
            meaning = self._meaning(column_number(letters), dict(_ATTRIBUTE.findall(attributes)))
            self._meanings[letters, attributes] = meaning
        column, style, kind, number_format, spills = meaning
        if inline:
            value = text_value(unescaped(token_text(inline)))
        elif not stored:
            value = NOTHING
        else:
            value = (
                self._strings[int(stored)]
                if kind == "s"
                else self._value(token_text(stored), kind, number_format)
            )
        calculation = None
        if formula_start:
            calculation = _calculation(token_text(formula), _ATTRIBUTE.findall(formula_start), spills)
        cell = self._cells[token] = new_tuple(Cell, (column, style, value, calculation))
        return cell

    def _row(self, element: Element, last: int) -> Row:
        cells: list[Cell] = []
        for each in element.iterchildren("{*}c"):
            letters = each.get("r", "").rstrip("0123456789")
            column = column_number(letters) if letters else cells[-1].column + 1 if cells else 1
            cells.append(self._cell(each, self._meaning(column, dict(each.items()))))
        return Row(int(element.get("r", 0)) or last + 1, _looks(element.items()), cells)

    def _cell(self, element: Element, meaning: _Meaning) -> Cell:
        column, style, kind, number_format, spills = meaning
        value, calculation = NOTHING, None
        for child in element:
            if (name := local(child)) == "f":
                calculation = _calculation(child.text or "", child.items(), spills)
            elif name == "is":
                value = read_string(child, self._typeface)
            elif name == "v" and (stored := child.text):
                value = (
                    self._strings[int(stored)] if kind == "s" else self._value(stored, kind, number_format)
                )
        return Cell(column, style, value, calculation)

    def _meaning(self, column: int, attributes: dict[str, str]) -> _Meaning:
        if column > LAST_COLUMN:
            raise ValueError
        style = int(attributes.get("s") or 0)
        picture = self._picture(attributes.get("vm", "")) if attributes.get("t") == "e" else ""
        return (
            column,
            (f' s="{style}"' if style else "") + picture,
            attributes.get("t"),
            self._formats.get(style),
            "cm" in attributes,
        )

    def _value(self, stored: str, kind: str | None, number_format: NumberFormat | None) -> Value:
        if kind is None or kind == "n":
            return self._values.formatted(stored, number_format) if number_format else number_value(stored)
        if kind == "b":
            return TRUE if stored.strip().lower() in ("1", "true") else FALSE
        if kind == "e":
            return Value(ERROR, "", stored if stored in _ERRORS else "#VALUE!")
        return iso_value(stored) if kind == "d" else text_value(unescaped(stored))


def sheet_stream(chunks: Iterable[bytes]) -> Stream:
    return Stream(chunks, "sheetData", "row", _PLAIN_ROWS)


@lru_cache(1024)
def _plain_looks(attributes: str) -> str:
    return _looks(_ATTRIBUTE.findall(attributes))


def _looks(attributes: Iterable[tuple[str, str]]) -> str:
    return "".join(
        f' {name}="{value}"' for name, value in attributes if name in _ROW_LOOKS and _SETTING.fullmatch(value)
    )


def _calculation(source: str, attributes: Iterable[tuple[str, str]], spills: bool) -> Calculation | None:
    settings = {
        name: value for name, value in attributes if name in _FORMULA_SETTINGS and _SETTING.fullmatch(value)
    }
    is_real = source or settings.get("t") in ("shared", "dataTable")
    return Calculation(unescaped(source), settings, spills) if is_real else None
