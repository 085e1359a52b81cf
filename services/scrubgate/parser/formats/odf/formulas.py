"""Formulas, conditions, range addresses and links: the places that refer to something by name."""

import re
from datetime import date
from urllib.parse import quote, unquote

from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.formats.odf.names import Names
from scrubgate.parser.formats.odf.tree import Element, find_all, get, q
from scrubgate.parser.formats.odf.values import DATE_HINT, is_number, moved_date
from scrubgate.parser.walk import Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PATH
from scrubgate.wire import Hint

_TOKEN = re.compile(
    r"""
      (?P<syntax>\A(?:of|oooc|ooow|msoxl):|[a-z]++(?:-[a-z]++|(?!))++(?=\()|\#[A-Z/0]{3,6}[!?]?)
    | "(?P<text>(?:[^"]|"")*+)"?
    | '(?P<quoted>(?:[^']|'')*+)'?(?P<file>\#)?
    | (?i:DATE)\(\s*(?P<year>[12]\d{3})\s*[;,]\s*(?P<month>\d\d?)\s*[;,]\s*(?P<day>\d\d?)\s*\)
    | (?P<sheet>\w++)(?=[.!]\$?(?:[A-Z]{1,3}\$?\d*+|\d++(?<=\D\d)(?=[:\]]))(?![\w(.]))
    | (?P<number>\d++(?:\.\d++)?(?:[Ee][-+]?\d++)?)(?!\w)
    | (?P<function>[\w.]++)(?=\()
    | (?<=[.$])(?:[A-Z]{1,3}\d*+)(?!\w) | [A-Z]{1,3}\d{1,7}(?!\w)
    | (?P<word>\w++)
    """,
    re.VERBOSE,
)
_PATTERN = re.compile(r"\.[*+]|\[.+\]|\\.|\w\|\w|^\^|\w\$$")
_SHORTEST_IDENTIFIER = 7
_SHORTEST_LABEL = 2
_OPERATORS = frozenset(
    [
        "true",
        "false",
        "and",
        "or",
        "not",
        "xor",
        "eq",
        "neq",
        "l",
        "g",
        "leq",
        "geq",
        "sum",
        "mean",
        "min",
        "max",
        "count",
        "product",
        "mul",
        "div",
        "pow",
        "round",
    ]
)
_WEB = re.compile(r"(?!file:)[a-z][a-z\d+.-]+:", re.IGNORECASE)
_EXTENSION = re.compile(r"(?:\.(?:[fo][a-z]{2,3}|docx?|xlsx?|pptx?|pdf|csv|txt|png|jpe?g|html?))?\Z")
_SCRIPTS = ("vnd.sun.star.script:", "macro:", "javascript:")
_PLACE = re.compile(r"(.*?)((?:\.\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?|\|[a-z]+)?)", re.DOTALL)


class References:
    def __init__(self, visitor: Visitor, names: Names) -> None:
        self._visitor = visitor
        self._names = names

    def formula(self, formula: str) -> str:
        return _TOKEN.sub(self._token, formula)

    def _token(self, token: re.Match[str]) -> str:
        match token.lastgroup:
            case "text":
                return _quoted(self._value(token["text"].replace('""', '"')), '"')
            case "file":
                return _quoted(self.link(token["quoted"].replace("''", "'")), "'") + "#"
            case "quoted":
                return _quoted(self._names.clean(token["quoted"].replace("''", "'")), "'")
            case "day":
                return self._date(token)
            case "sheet":
                return self._names.clean(token[0])
            case "word" if token[0].lower() not in _OPERATORS and len(token[0]) >= _SHORTEST_LABEL:
                return self._names.clean(token[0])
            case "function":
                return self._names.word(token[0])
            case "number" if token[0].isdecimal() and len(token[0]) >= _SHORTEST_IDENTIFIER:
                clean = self._value(token[0])
                return clean if is_number(clean) else _quoted(clean, '"')
        return token[0]

    def _value(self, text: str) -> str:
        return self._visitor.text(text, Hint(ROLE_FIELD))

    def _date(self, call: re.Match[str]) -> str:
        try:
            old = date(*map(int, call.group("year", "month", "day"))).isoformat()
        except ValueError:
            return call[0]
        if (new := moved_date(self._visitor.text(old, DATE_HINT))) == old:
            return call[0]
        separator = ";" if ";" in call[0] else ","
        return f"DATE({separator.join(str(int(part)) for part in new.split('-'))})" if new else "NA()"

    def link(self, address: str) -> str:
        if address.lower().startswith(_SCRIPTS):
            return ""
        if _WEB.match(address):
            return edited(address, edits_with_blobs(address, Hint(ROLE_FIELD, "href"), self._visitor))
        plain = unquote(address)
        path, mark, place = plain.partition("#")
        stem = _EXTENSION.sub("", path, count=1)
        clean = self._visitor.text(stem, Hint(ROLE_PATH)) + path[len(stem) :] + mark + self._place(place)
        if clean == plain:
            return address
        return quote(clean, safe="/:#|$") if path else clean

    def _place(self, place: str) -> str:
        """A bookmark, `Sheet.A1` or `Name|frame`."""
        name, suffix = found.groups() if (found := _PLACE.fullmatch(place)) else (place, "")
        if name.lstrip("$").startswith("'"):
            return self.formula(place)
        return self._names.clean(name.removeprefix("$")) + suffix


def search_literally(root: Element) -> None:
    """`[NAME_1]` would be a pattern to `SUMIF`. A workbook that uses no patterns has them turned off."""
    for book in find_all(root, "office:spreadsheet"):
        settings = book.find(q("table:calculation-settings"))
        if settings is not None and get(settings, "table:use-regular-expressions") == "false":
            continue
        formulas = (get(cell, "table:formula") for cell in book.iter(q("table:table-cell")))
        texts = {token["text"] for each in formulas if '"' in each for token in _TOKEN.finditer(each)}
        if not any(_PATTERN.search(text) for text in texts if text):
            if settings is None:
                book.insert(0, settings := book.makeelement(q("table:calculation-settings")))
            settings.set(q("table:use-regular-expressions"), "false")


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark
