"""The names of sheets, ranges, tables and columns. Each is cleaned once, and every reference follows it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from scrubgate.parser.formats.office.workbook.places import Area
from scrubgate.parser.formats.office.workbook.values import shortened
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_KEY, ROLE_PATH, ROLE_PROSE
from scrubgate.wire import Hint

_MAX_SHEET_CHARS = 31
_MAX_NAME_CHARS = 255
_MAX_HEADER_CHARS = 255
_DEFAULT = re.compile(
    r"(?i)(?:sheet|tabelle|feuil|hoja|foglio|blad|planilha|plan|ark|arkusz|list|chart|table|tableau|tabla"
    r"|pivottable|datapilot|range|column|__anonymous_sheet_db__) ?[\d_]{1,5}|_xl\w+\.[\w.]+"
    r"|(?:table|pivot|slicer|timeslicer)style(?:light|medium|dark|other)\d+"
)
_STAND_IN_DIGITS = re.compile(r"(?<=_[0-9a-f]{6})(?:[0-9a-f]{10}|[0-9a-f]{4})(?![0-9a-f])")
_BRACKETED = re.compile(r"\[([A-Z_]+_[0-9a-f]+)\]")


class NamedTable(NamedTuple):
    sheet: str
    area: Area
    columns: dict[str, int]


class Renaming:
    """Names of one kind, which must stay distinct whatever their case."""

    def __init__(self, clean: Callable[[str], str], most_chars: int, suffix: str = " ({})") -> None:
        self._clean = clean
        self._most_chars = most_chars
        self._suffix = suffix
        self._new: dict[str, str | None] = {}
        self._taken: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._new

    @property
    def has_changes(self) -> bool:
        return any(self._new.values())

    def __call__(self, name: str) -> str:
        key = name.lower()
        if key not in self._new:
            wanted = new = self._clean(name)
            number = 1
            while new.lower() in self._taken:
                number += 1
                suffix = self._suffix.format(number)
                new = wanted[: self._most_chars - len(suffix)] + suffix
            self._taken.add(new.lower())
            self._new[key] = None if new == name else new
        return self._new[key] or name


class Names:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self.sheet = Renaming(self._sheet, _MAX_SHEET_CHARS)
        # Defined names and tables share one space.
        self.range = Renaming(self._range, _MAX_NAME_CHARS, "_{}")
        # A table's column, or a pivot table's field.
        self.column = Renaming(self._column, _MAX_HEADER_CHARS)
        # Of styles and pivot tables.
        self.caption = Renaming(self._caption, _MAX_NAME_CHARS)
        self.tables: dict[str, NamedTable] = {}
        # In lower case: defined names that led out of the workbook, and sheets that are left out.
        self.severed: set[str] = set()
        self.lost_sheets: set[str] = set()

    def _text(self, name: str, hint: Hint) -> str:
        return self._visitor.text(name, VOCABULARY if _DEFAULT.fullmatch(name) else hint)

    def _sheet(self, name: str) -> str:
        new = self._text(name, Hint(ROLE_PATH if "_" in name else ROLE_PROSE))
        if new == name:
            return name
        new = re.sub(r"[\x00-\x1f\[\]:*?/\\]", "_", _BRACKETED.sub(r"\1", new))
        if len(new) > _MAX_SHEET_CHARS:
            new = _STAND_IN_DIGITS.sub("", new)
        return new[:_MAX_SHEET_CHARS].strip("' ") or "Sheet"

    def _range(self, name: str) -> str:
        new = self._text(name, Hint(ROLE_PATH))
        if new == name:
            return name
        new = re.sub(r"[^\w.]", "_", _BRACKETED.sub(r"\1", new))
        # It must not start with a digit or read as a cell.
        is_legal = re.match(r"[^\W\d]", new) and not re.fullmatch(r"(?i)[a-z]{1,3}\d+|r\d*c?\d*|c\d*", new)
        return (new if is_legal else f"_{new}")[:_MAX_NAME_CHARS]

    def _column(self, name: str) -> str:
        return (
            shortened(self._text(name, Hint(ROLE_KEY)), _MAX_HEADER_CHARS)
            or name[:1].isspace() * " "
            or "Column"
        )

    def _caption(self, name: str) -> str:
        return shortened(self._text(name, Hint(ROLE_PROSE)), _MAX_NAME_CHARS) or "Name"
