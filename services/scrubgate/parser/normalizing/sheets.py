"""The sheets of a workbook, a row at a time. A formula gives its last result."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from itertools import groupby, repeat
from typing import IO, Any

from lxml import etree

from scrubgate.parser.formats.office.workbook.number_formats import Shows, number_format
from scrubgate.parser.normalizing.grids import sheet_rows
from scrubgate.parser.normalizing.values import Number, Rows, Value, value_of
from scrubgate.parser.walk import Source

_TABLE, _OFFICE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")
_SPACING = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_PADDED = re.compile(r"0\d+")


def workbook_rows(source: Source) -> Rows:
    import openpyxl

    for sheet in openpyxl.load_workbook(source.file, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # Some programs declare too small a range.
        yield from sheet_rows(sheet.title, (list(map(_workbook_value, row)) for row in sheet.rows))


def _workbook_value(cell: Any) -> Value:
    value = cell.value
    if value is None or value == "":
        return None
    if isinstance(value, datetime) and value.time() == datetime.min.time():
        return value.isoformat() if "h" in cell.number_format.lower() else value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value_of(value)
    # 501 under the format `00000` is a ZIP code, and no number.
    if (
        isinstance(value, int)
        and value >= 0
        and (shown := _format(cell.number_format)).shows is Shows.IDENTIFIER
    ):
        return str(shown.masked(str(value)))
    return Number(value)


@cache
def _format(code: str) -> Any:
    return number_format(0, code)


def opendocument_rows(source: Source) -> Rows:
    with zipfile.ZipFile(source.file) as package, package.open("content.xml") as content:
        for name, rows in groupby(_named_rows(content), lambda each: each[0]):
            yield from sheet_rows(name, (row for _, row in rows))


def _named_rows(content: IO[bytes]) -> Iterator[tuple[str, list[Value]]]:
    for _, element in etree.iterparse(content, tag=f"{_TABLE}table-row", resolve_entities=False):
        name = next(element.iterancestors(f"{_TABLE}table")).get(f"{_TABLE}name", "")
        row: list[Value] = []
        gap = 0  # A row ends with empty cells up to the sheet's edge.
        for cell in element.iterchildren(*_CELLS):
            times = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            if (value := _opendocument_value(cell)) is None:
                gap += times
            else:
                row += [*repeat(None, gap), *repeat(value, times)]
                gap = 0
        for _ in range(int(element.get(f"{_TABLE}number-rows-repeated", 1)) if row else 1):
            yield name, row.copy()
        element.clear()
        while (parent := element.getparent()) is not None and element.getprevious() is not None:
            del parent[0]


def _opendocument_value(cell: Any) -> Value:
    shown = "\n".join(map(_text_of, cell.iterchildren(f"{_TEXT}p")))
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "percentage" | "currency" if not _PADDED.fullmatch(shown):
            return Number(number) if (number := cell.get(f"{_OFFICE}value")) else shown or None
        case "date":
            return str(cell.get(f"{_OFFICE}date-value", shown))
        case "boolean":
            return bool(cell.get(f"{_OFFICE}boolean-value") == "true")
    return shown or None


def _text_of(element: Any) -> str:
    own = _SPACING.get(element.tag, "") * int(element.get(f"{_TEXT}c", 1)) + (element.text or "")
    return own + "".join(_text_of(child) + (child.tail or "") for child in element)
