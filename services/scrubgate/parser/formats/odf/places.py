"""The cells that a formula or a range address names."""

import re

from scrubgate.parser.formats.office.workbook.formulas import Reference
from scrubgate.parser.formats.office.workbook.places import area_of

_SHEET = r"\$?(?:'(?:[^']|'')*+'|[^\s.:'\[\]\";()]*+)"
_CORNER = r"\$?[A-Z]{0,3}\$?\d{0,7}"
_RANGE = re.compile(rf"({_SHEET})\.({_CORNER})(?::({_SHEET})\.({_CORNER}))?")
_TOKEN = re.compile(
    r"""\A\w+:|"(?:[^"]|"")*+"|\[(?P<range>(?:'[^']*+'|[^\]']|(?!))*+)\]|\d[\w.]*+"""
    r"|(?P<function>[\w.-]++(?=\()|&)|(?P<name>\w++)"
)


def ranges_in(addresses: str, own_sheet: str | None = None) -> list[Reference]:
    """For `Staff.A1:Staff.B9 Pay.C1`. A range over several sheets stands for any."""
    found = []
    for sheet, start, last_sheet, end in _RANGE.findall(addresses):
        name = sheet.removeprefix("$")
        name = name[1:-1].replace("''", "'") if name.startswith("'") else name
        is_one_sheet = last_sheet.lstrip("$") in ("", sheet.lstrip("$"))
        if start:
            found.append(Reference(name or own_sheet if is_one_sheet else None, area_of(f"{start}:{end}")))
    return found


def read_formula(source: str, own_sheet: str | None) -> tuple[list[Reference], set[str]]:
    """What it reads, and its functions as a workbook would name them."""
    references, functions = [], set()
    for token in _TOKEN.finditer(source):
        if token["range"]:
            references += ranges_in(token["range"], own_sheet)
        elif token["function"]:
            functions.add(token[0].upper().rpartition(".")[2].lstrip("-"))
        elif token["name"] and token[0].upper() not in ("TRUE", "FALSE"):
            references.append(Reference(None))
    return references + [Reference(None)] * ("INDIRECT" in functions), functions
