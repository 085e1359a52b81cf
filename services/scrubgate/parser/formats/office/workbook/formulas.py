"""Formulas: references follow the renamed sheets and tables, and constants follow the cells."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from scrubgate.parser.formats.office.workbook.names import Names
from scrubgate.parser.formats.office.workbook.places import Area, Marks, area_of
from scrubgate.parser.formats.office.workbook.trees import words
from scrubgate.parser.formats.office.workbook.values import (
    ISO_DATE,
    NUMBER,
    UNLABELLED,
    Value,
    Values,
    number_value,
    text_value,
)

BROKEN = "#REF!"
# What these make of a changed cell is a piece of it, or tells how far dates were moved.
CUTTING = words(
    "LEFT RIGHT MID LEFTB RIGHTB MIDB MOD VALUE NUMBERVALUE TEXT TEXTBEFORE TEXTAFTER TEXTSPLIT REGEXEXTRACT "
    "SUBSTITUTE REPLACE YEAR MONTH DAY WEEKNUM ISOWEEKNUM DATEDIF YEARFRAC TODAY NOW DATEVALUE"
)
JOINING = words("& CONCAT CONCATENATE TEXTJOIN PHONETIC ARRAYTOTEXT")

_WORD = r"(?:[^\W\d]|[\\\x80-\U0010ffff])[\w.\\?\x80-\U0010ffff]*+"
_CELL = r"\$?[A-Za-z]{1,3}\$?[0-9]{1,7}"
_SHEET = r"[\w.\x80-\U0010ffff]++"
_IN_BRACKETS = r"(?:'.|[^\[\]'])"
_TOKEN = re.compile(
    rf"""(?P<operator>[-+*/^&=<>%,;:(){{}}@ \t\r\n]+
        |\#(?:REF!|N/A|DIV/0!|NAME\?|VALUE!|NUM!|NULL!|SPILL!|CALC!)?)
    |(?P<area>(?:{_CELL}(?::{_CELL})?|\$?[A-Za-z]{{1,3}}:\$?[A-Za-z]{{1,3}}|\$?[0-9]{{1,7}}:\$?[0-9]{{1,7}})(?![\w.(\[!]))
    |(?P<text>"(?:[^"]|"")*+")
    |(?P<sheet>(?:'(?:[^']|'')++'|(?:\[[0-9]+\])?{_SHEET}(?::{_SHEET})?|\[[0-9]+\])!)
    |(?P<date>(?i:DATE)\(\ *[0-9]{{4}}\ *,\ *[0-9][0-9]?\ *,\ *[0-9][0-9]?\ *\))
    |(?P<table>(?:{_WORD})?\[(?:{_IN_BRACKETS}|\[{_IN_BRACKETS}*+\]|(?!))*+\])
    |(?P<function>{_WORD}(?=\())
    |(?P<name>{_WORD})
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][-+]?[0-9]+)?)
    |(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_COLUMN = re.compile(rf"\[({_IN_BRACKETS}*+)\]")
_SPECIAL_ROWS = re.compile(r"(?i)#(?:all|data|headers|totals|this row)|@?")
_SHEET_IN_TEXT = re.compile(r"(#?)('(?:[^']|'')++'|[^!'#]++)!(\$?[A-Z]{0,3}[$\d:A-Z]{0,20})")
_CRITERION = re.compile(r"[<>=]{0,2}\*?")
_OUTSIDE = re.compile(r"(?i)_xll\..*|_xludf\..*|(?:_xlfn\.)?CUBE[A-Z]+|RTD")
_PARAMETER = re.compile(r"(_xlpm\.|_xlop\.)?(.+)")
_MAX_TEXT_CHARS = 255
_MAX_FORMULA_CHARS = 8192
_IDENTIFIER_DIGITS = 7
_SHORT_ID_DIGITS = 5


class Reference(NamedTuple):
    sheet: str | None  # None where it cannot be told, as for a defined name.
    text: str | Area = Area()

    def area(self, right: int = 0, down: int = 0) -> Area:
        """As a shared formula sees it from that far away."""
        if isinstance(self.text, Area):
            return self.text
        area = area_of(self.text)
        right, down = right * (self.text[0] != "$"), down * ("$" not in self.text[1:])
        return Area(area.left + right, area.top + down, area.right + right, area.bottom + down)


class Formula(NamedTuple):
    text: str | None  # None if it cannot work in the clean workbook.
    references: list[Reference]
    functions: set[str]  # In capitals, with `&` among them.

    def __repr__(self) -> str:
        return "Formula()"

    def reads(self, marks: Marks, right: int = 0, down: int = 0) -> bool:
        return any(marks.meets(each.sheet, each.area(right, down)) for each in self.references)

    def reads_a_column_of(self, marks: Marks) -> bool:
        return any(marks.meets(each.sheet, each.area()._replace(top=0)) for each in self.references)


class FilledDown(NamedTuple):
    """A formula cut at its own row's number. Most of a long column is the one above, a row further on."""

    formula: Formula
    row: int
    source: list[str]
    text: list[str]

    @classmethod
    def of(cls, formula: Formula, source: str, row: int) -> "FilledDown | None":
        cells = [each.text for each in formula.references if isinstance(each.text, str)]
        moving = [cell for cell in cells if ":" not in cell and "$" not in cell[1:]]
        pieces, text = source.split(str(row)), (formula.text or "").split(str(row))
        is_own_row = all(area_of(cell).top == row for cell in moving)
        return (
            cls(formula, row, pieces, text)
            if is_own_row and len(pieces) == len(text) == len(moving) + 1 and formula.text
            else None
        )

    def at(self, source: str, row: int) -> Formula | None:
        number = str(row)
        return (
            self.formula._replace(text=number.join(self.text)) if number.join(self.source) == source else None
        )


class Formulas:
    """Use it once every cell has been cleaned."""

    def __init__(self, names: Names, values: Values, changed: Marks, *, has_macros: bool) -> None:
        self._names = names
        self._values = values
        self._changed = changed
        self._has_macros = has_macros
        self._constants: dict[Value, Value] = {}
        self.lost_functions: set[str] = set()

    def read(self, source: str, sheet: str | None, *, is_criterion: bool = False) -> Formula:
        """A criterion is compared with cells that it does not name, as in a conditional format."""
        tokens = [(found.lastgroup or "", found[0]) for found in _TOKEN.finditer(source)]
        # `Joe1` reads as a cell, but lies past the last column.
        tokens = [
            ("name" if each[0] == "area" and each[1] in self._names.range else each[0], each[1])
            for each in tokens
        ]
        formula = Formula(None, list(self._references(tokens, sheet)), _functions(tokens))
        has_constants = any(kind in ("text", "number") for kind, _ in tokens)
        follows = has_constants and (is_criterion or formula.reads_a_column_of(self._changed))
        pieces = [
            token if kind in ("operator", "area") else self._token(kind, token, follows)
            for kind, token in tokens
        ]
        if None in pieces or self._has_lost_its_way(formula, source):
            return formula
        text = "".join(filter(None, pieces))
        return formula._replace(text=text) if len(text) <= max(_MAX_FORMULA_CHARS, len(source)) else formula

    def rewritten(self, source: str, sheet: str | None = None, *, is_criterion: bool = False) -> str:
        text = self.read(source, sheet, is_criterion=is_criterion).text
        return BROKEN if text is None else text

    def leads_outside(self, source: str) -> bool:
        return any(
            (found.lastgroup == "sheet" and self._is_gone(found[0]))
            or (found.lastgroup == "name" and found[0].lower() in self._names.severed)
            for found in _TOKEN.finditer(source)
        )

    def place(self, text: str) -> str | None:
        """For a link to a place such as `'Pay slips'!A1`, which need not be spelled as well as a formula."""
        found = _SHEET_IN_TEXT.fullmatch(text)
        if found and _unquoted(found[2]) in self._names.sheet:
            return f"{found[1]}{self._sheet(found[2] + '!') or BROKEN}{found[3]}"
        return None

    def constant(self, value: Value, follows: bool = True) -> Value:
        if value not in self._constants:
            self._constants[value] = self._values.cleaned(value, UNLABELLED)
        return (follows and self._values.like_its_cell(value)) or self._constants[value]

    def _is_gone(self, sheet: str) -> bool:
        name = _unquoted(sheet[:-1]).removeprefix("[0]")
        return "[" in name or name.lower() in self._names.lost_sheets

    def _has_lost_its_way(self, formula: Formula, source: str) -> bool:
        # A sheet's name that is put together from cells no longer matches the sheet.
        if "INDIRECT" in formula.functions and "&" in formula.functions and re.search(r'&\s*"\'?!', source):
            return self._names.sheet.has_changes
        return not self.lost_functions.isdisjoint(formula.functions)

    def _references(self, tokens: list[tuple[str, str]], own_sheet: str | None) -> Iterator[Reference]:
        sheet = own_sheet
        for kind, token in tokens:
            if kind == "area":
                yield Reference(sheet, token)
            elif kind == "table":
                yield from self._table_references(token)
            elif (kind == "name" and token.upper() not in ("TRUE", "FALSE")) or token == "INDIRECT":
                yield Reference(None)
            sheet = own_sheet
            if kind == "sheet":
                sheet = None if ":" in token else _unquoted(token[:-1]).lower()

    def _table_references(self, token: str) -> Iterator[Reference]:
        table = self._names.tables.get(token.partition("[")[0].lower())
        if table is None:
            yield Reference(None)
            return
        named = (table.columns.get(_column_name(each).lower()) for each in _COLUMN.findall(token))
        columns = [column for column in named if column] or table.area.columns
        yield Reference(table.sheet, Area(left=min(columns), right=max(columns)))

    def _token(self, kind: str, token: str, follows: bool) -> str | None:
        match kind:
            case "text":
                return self._text(token[1:-1].replace('""', '"'), follows)
            case "number":
                return self._number(token, follows)
            case "date":
                return self._date(token)
            case "sheet":
                return self._sheet(token)
            case "table":
                return self._table(token)
            case "function" | "name":
                return self._word(token, is_called=kind == "function")
        return None

    def _text(self, text: str, follows: bool) -> str:
        if place := self.place(text):
            return quoted(place)
        value = text.removesuffix("*")
        start = found.end() if (found := _CRITERION.match(value)) else 0
        new = text[:start] + self.constant(text_value(value[start:]), follows).stored + text[len(value) :]
        if len(new) <= _MAX_TEXT_CHARS or new == text:
            return quoted(new)
        # Between words, so that no stand-in is cut.
        pieces = re.findall(r"(?s).{1,254}(?:[ ,]|\Z)|.{1,255}", new)
        return f"({'&'.join(map(quoted, pieces))})"

    def _number(self, token: str, follows: bool) -> str:
        value = number_value(token)
        if len(token) >= _IDENTIFIER_DIGITS and value.kind == NUMBER:
            new = self.constant(value, follows)
        else:
            new = (follows and may_be_an_id(token) and self._values.like_its_cell(value)) or value
        return new.stored if new.kind == NUMBER else quoted(new.stored)

    def _date(self, token: str) -> str:
        try:
            day = date(*map(int, re.findall("[0-9]+", token))).isoformat()
        except ValueError:
            return token
        new = self.constant(Value(ISO_DATE, day, day), follows=False)
        if new.kind != ISO_DATE:
            return quoted(new.stored)
        return token if new.stored == day else "DATE({},{},{})".format(*map(int, new.stored.split("-")))

    def _sheet(self, token: str) -> str | None:
        if self._is_gone(token):
            return None
        old = _unquoted(token[:-1]).removeprefix("[0]")
        new = ":".join(map(self._names.sheet, old.split(":"))) if old else old
        return token if new == old else "'{}'!".format(new.replace("'", "''"))

    def _table(self, token: str) -> str | None:
        def column(found: re.Match[str]) -> str:
            at = "@" * found[1].startswith("@")
            old = _column_name(found[1])
            if _SPECIAL_ROWS.fullmatch(found[1]) or (new := self._names.column(old)) == old:
                return found[0]
            written = re.sub(r"[\[\]#'@]", r"'\g<0>", new)
            return f"[@[{written}]]" if at else f"[{written}]"

        name, _, rest = token.partition("[")
        if _COLUMN.sub("", f"[{rest}").strip("[],:@ "):
            return None
        return (name and self._names.range(name)) + _COLUMN.sub(column, f"[{rest}")

    def _word(self, word: str, *, is_called: bool) -> str | None:
        prefix, name = found.groups("") if (found := _PARAMETER.fullmatch(word)) else ("", word)
        is_built_in = not prefix and name not in self._names.range
        if is_built_in and (is_called or name.upper() in ("TRUE", "FALSE") or name.startswith("_xl")):
            # Only a macro's name has small letters.
            is_a_macro = self._has_macros and is_called and not (name.isupper() or name.startswith("_xl"))
            spelled = self.constant(Value(NUMBER, name, name), follows=False).stored
            return None if is_a_macro or spelled != name or _OUTSIDE.fullmatch(name) else name
        new = self._names.range(name)
        return None if name.lower() in self._names.severed else prefix + new


def may_be_an_id(number: str) -> bool:
    """A short or round constant is more likely a year, a position or a factor, whatever cell it equals."""
    return len(number) >= _SHORT_ID_DIGITS and number.isdecimal() and not number.endswith("00")


def _functions(tokens: list[tuple[str, str]]) -> set[str]:
    return {
        token.upper().rpartition("_XLFN.")[2] if kind == "function" else "&"
        for kind, token in tokens
        if kind == "function" or (kind == "operator" and "&" in token)
    }


def _unquoted(sheet: str) -> str:
    return sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _column_name(written: str) -> str:
    return re.sub("'(.)", r"\1", written.removeprefix("@"))
