"""A sheet's rows, one at a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from scrubgate.parser.formats.office.elements import Element
from scrubgate.parser.formats.office.workbook.number_formats import NumberFormat
from scrubgate.parser.formats.office.workbook.places import LAST_COLUMN, LAST_ROW, column_number
from scrubgate.parser.formats.office.workbook.strings import read_string
from scrubgate.parser.formats.office.workbook.values import (
    BOOLEAN,
    ERROR,
    NOTHING,
    Value,
    Values,
    iso_value,
    number_value,
    text_value,
    unescaped,
)

_ROW_LOOKS = {
    "s",
    "customFormat",
    "ht",
    "hidden",
    "customHeight",
    "outlineLevel",
    "collapsed",
    "thickTop",
    "thickBot",
}
_FORMULA_SETTINGS = {"t", "ref", "si", "aca", "ca", "dt2D", "dtr", "del1", "del2", "r1", "r2"}
_SETTING = re.compile(
    r"\d{1,7}(?:\.\d+)?|true|false|normal|shared|array|dataTable|\$?[A-Z]{1,3}\$?\d{1,7}(?::\$?[A-Z]{1,3}\$?\d{1,7})?"
)
_ERRORS = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!"}


class Calculation(NamedTuple):
    source: str  # Empty in a cell that shares another's.
    settings: dict[str, str]
    spills: bool

    def __repr__(self) -> str:
        return "Calculation()"


class Cell(NamedTuple):
    column: int
    style: str  # As an attribute, or empty.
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
    ) -> None:
        self._values = values
        self._strings = strings
        self._formats = formats
        self._typeface = typeface
        self._styles: dict[str | None, tuple[str, NumberFormat | None]] = {}

    def rows(self, elements: Iterable[Element]) -> Iterator[Row]:
        number = 0
        for element in elements:
            number = int(element.attrib.pop("r", 0)) or number + 1
            if not 0 < number <= LAST_ROW:
                raise ValueError
            yield Row(number, _looks(tuple(element.items())), self._cells(element))

    def _cells(self, row: Element) -> list[Cell]:
        namespace = str(row.tag)[:-3]
        cell_tag, value_tag = namespace + "c", namespace + "v"
        cells, column, styles = [], 0, self._styles
        for element in row.iterchildren(cell_tag):
            get = element.get
            address, style_id, kind = get("r"), get("s"), get("t")
            column = column_number(address.rstrip("0123456789")) if address else column + 1
            style, number_format = styles.get(style_id) or self._style(style_id)
            value, calculation = NOTHING, None
            for child in element:
                if child.tag != value_tag:
                    if child.tag == namespace + "f":
                        calculation = _calculation(child, spills=get("cm") is not None)
                    elif child.tag == namespace + "is":
                        value = read_string(child, self._typeface)
                elif (stored := child.text) is not None:
                    value = (
                        self._strings[int(stored)]
                        if kind == "s"
                        else self._value(stored, kind, number_format)
                    )
            cells.append(Cell(column, style, value, calculation))
        if column > LAST_COLUMN:
            raise ValueError
        return cells

    def _style(self, style_id: str | None) -> tuple[str, NumberFormat | None]:
        number = int(style_id or 0)
        self._styles[style_id] = (f' s="{number}"' if number else "", self._formats.get(number))
        return self._styles[style_id]

    def _value(self, stored: str, kind: str | None, number_format: NumberFormat | None) -> Value:
        if kind is None or kind == "n":
            return self._values.formatted(stored, number_format) if number_format else number_value(stored)
        if kind == "b":
            return Value(BOOLEAN, "", "1" if stored.strip().lower() in ("1", "true") else "0")
        if kind == "e":
            return Value(ERROR, "", stored if stored in _ERRORS else "#VALUE!")
        return iso_value(stored) if kind == "d" else text_value(unescaped(stored))


@lru_cache(1024)
def _looks(attributes: tuple[tuple[str, str], ...]) -> str:
    return "".join(
        f' {name}="{value}"' for name, value in attributes if name in _ROW_LOOKS and _SETTING.fullmatch(value)
    )


def _calculation(element: Element, *, spills: bool) -> Calculation | None:
    settings = {
        name: value
        for name, value in element.items()
        if name in _FORMULA_SETTINGS and _SETTING.fullmatch(value)
    }
    source = unescaped(element.text or "")
    return (
        Calculation(source, settings, spills)
        if source or settings.get("t") in ("shared", "dataTable")
        else None
    )
