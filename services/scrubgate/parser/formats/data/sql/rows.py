"""The rows of INSERT and COPY, each value under its column's name."""

import re
from collections.abc import Iterator

from scrubgate.parser.formats.data.fields import NUMBER, Fields
from scrubgate.parser.formats.data.keys import Value
from scrubgate.parser.formats.data.sql.code import Code, blob_literal, blob_value, bytea_or_text
from scrubgate.parser.formats.data.sql.target import Cell, Piece, Target
from scrubgate.parser.formats.data.sql.tokens import (
    LITERALS,
    Dialect,
    Token,
    escaped,
    items_in,
    joined,
    respelled,
    string_value,
    unescaped,
)
from scrubgate.wire import Hint

_UNDECODED = re.compile("[\0\udc80-\udcff]")
_WHOLE_NUMBER = re.compile(r"-?[1-9][0-9]{0,17}")
_ELEMENT = re.compile(r'(?s)"((?:[^"\\]++|\\.)*+)"|[^{},"]++')
_LINE_BREAK = re.compile(r"\\(?:[nr]|u000[ad])")
_SPATIAL = re.compile(r"(?:\w++\.)?(?:geometry|geography|point)\b")
_NUMERIC = ("integer", "decimal", "float")
# Their other arguments are formats, not values.
_CONVERSIONS = {"REPLACE", "TO_DATE", "TO_TIMESTAMP", "STR_TO_DATE", "CONVERT", "DECODE"}
_IN_COPY = ""


class RowReader:
    def __init__(self, fields: Fields, code: Code, dialect: Dialect) -> None:
        self._fields = fields
        self._code = code
        self._dialect = dialect

    def inserted(self, tokens: list[Token], target: Target) -> Iterator[Piece]:
        """`tokens` are a row with its brackets."""
        yield "("
        left = ""
        for index, item in enumerate(items_in(tokens, 0)):
            hint, left = target.hints.of(index, left), ""
            if len(item) == 1 and (only := tokens[item.start]).kind in LITERALS:
                yield self._code.gap(only.gap)
                yield (cell := self._cell(index, only, self._value(only, ""), hint, target))
                left = cell.old if isinstance(cell.old, str) else ""
            elif len(item) == 1 and only.word in ("TRUE", "FALSE"):
                yield self._code.gap(only.gap)
                nothing = "FALSE" if target.nothing(index) else "NULL"
                yield only.text if self._fields.keeps_flag(only.word == "TRUE", hint) else nothing
            else:
                yield from self._item(tokens[item.start : item.stop], index, hint, target)
            if item.stop < len(tokens):
                yield self._code.gap(tokens[item.stop].gap) + tokens[item.stop].text

    def _item(self, tokens: list[Token], index: int, hint: Hint, target: Target) -> Iterator[Piece]:
        places = [at for at, token in enumerate(tokens) if token.kind in ("string", "blob")]
        if tokens and tokens[0].word in _CONVERSIONS:
            del places[1:]
        elif not places and tokens:
            is_cast = tokens[0].word == "CAST" or "::" in "".join(each.text for each in tokens[1:3])
            places = [at for at, token in enumerate(tokens) if token.kind == "number"][
                : 1 if is_cast else None
            ]
        start = 0
        for at in places:
            if start < at:
                yield joined(self._code.cleaned(tokens[start:at]))
            yield self._code.gap(tokens[at].gap)
            old = self._value(tokens[at], tokens[0].word)
            yield self._cell(index, tokens[at], old, hint, target)
            start = at + 1
        if start < len(tokens):
            yield joined(self._code.cleaned(tokens[start:]))

    def _value(self, token: Token, first_word: str) -> str | bytes:
        if token.kind != "string":
            return blob_value(token.text) if token.kind == "blob" else token.text
        value = string_value(token.text, self._dialect)
        if first_word == "_BINARY" or _UNDECODED.search(value):
            return value.encode(errors="surrogateescape")
        if first_word in ("REPLACE", "UNISTR") and self._dialect is Dialect.SQLITE:
            # The two ways in which `.dump` spells a line break.
            return _LINE_BREAK.sub(lambda found: unescaped(found[0]), value)
        return bytea_or_text(value)

    def copied(self, line: str, target: Target) -> Iterator[Piece]:
        body = line.rstrip("\r\n")
        left = ""
        for index, raw in enumerate(body.split("\t")):
            yield "\t" * bool(index)
            value = unescaped(raw)
            old = bytea_or_text(value)
            hint, left = target.hints.of(index, left), value
            if raw == r"\N":
                yield raw
            elif raw in ("t", "f") and target.types[index] in ("", "boolean"):
                nothing = "f" if target.nothing(index) else r"\N"
                yield raw if self._fields.keeps_flag(raw == "t", hint) else nothing
            else:
                yield self._cell(index, Token("", _IN_COPY, raw), old, hint, target)
        yield line[len(body) :]

    def _cell(self, column: int, token: Token, old: str | bytes, hint: Hint, target: Target) -> Cell:
        declared = target.types[column]
        new: Value
        if not isinstance(old, str):
            new = self._fields.blob(old, hint)
        elif token.kind == "number" or _is_a_number(token, old, declared, target.families[column]):
            new = self._fields.numeral(old, hint)
            new = target.nothing(column) if new == "null" else new
        elif declared == "tsvector":  # The stems of another column's words.
            new = ""
        elif _SPATIAL.match(declared):
            new = self._fields.text(old, hint._replace(kind="geo"))
        elif declared.endswith("]") and old.startswith("{"):
            new = _ELEMENT.sub(lambda found: self._element(found, hint), old)
        else:
            new = self._fields.text_or_date(old, hint)
        cell = Cell(column, token.text, token.kind, old, new)
        target.note(cell)
        return cell

    def _element(self, found: re.Match[str], hint: Hint) -> str:
        """Of a PostgreSQL array."""
        old = found[0] if found[1] is None else re.sub(r"(?s)\\(.)", r"\1", found[1])
        new = old if found[0] == "NULL" else self._fields.text_or_date(old, hint)
        return found[0] if new == old else '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", new))


def _is_a_number(token: Token, value: str, declared: str, family: str) -> bool:
    if not declared:  # A number's stand-in fits a column of any type.
        return token.kind == _IN_COPY and bool(_WHOLE_NUMBER.fullmatch(value))
    return family in _NUMERIC and bool(NUMBER.fullmatch(value))


def spelled(piece: Piece, dialect: Dialect) -> str:
    if isinstance(piece, str):
        return piece
    _, raw, kind, old, new = piece
    if new == old and not _UNDECODED.search(raw):
        return raw
    if new is None:
        return r"\N" if kind == _IN_COPY else "NULL"
    if isinstance(new, bytes):
        if kind == "blob" or dialect is Dialect.MYSQL:
            return blob_literal(raw, new)
        new = f"\\x{new.hex()}"
    if kind == _IN_COPY:
        return escaped(str(new))
    if kind == "number" and NUMBER.fullmatch(str(new)):
        return str(new)
    return respelled(raw if kind == "string" else "''", str(new), dialect)
