"""A SQL dump that still loads: keys agree, stand-ins fit their columns, and constraints hold."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from scrubgate.parser.encoding import open_text, open_utf8_with_bytes
from scrubgate.parser.formats.data.fields import Fields
from scrubgate.parser.formats.data.sql.catalog import Catalog
from scrubgate.parser.formats.data.sql.code import Code
from scrubgate.parser.formats.data.sql.counters import sets_a_counter
from scrubgate.parser.formats.data.sql.queries import literal_hints
from scrubgate.parser.formats.data.sql.rows import RowReader
from scrubgate.parser.formats.data.sql.tables import (
    Table,
    column_places,
    name_at,
    names_in,
    table_of,
)
from scrubgate.parser.formats.data.sql.target import Piece, Target
from scrubgate.parser.formats.data.sql.tokens import Dialect, Lexer, Token, joined
from scrubgate.parser.formats.data.sql.writing import Declaration, Ending, Item, Opening, Row, written
from scrubgate.parser.naming import claimed_format, extension_of
from scrubgate.parser.visitors import Rehearsal
from scrubgate.parser.walk import VOCABULARY, Planted, Source, Visitor
from scrubgate.text_files import TextFile
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_UNSUPPORTED_FORMAT, ROLE_CODE
from scrubgate.wire import CHUNK_BYTES, FileFailure, Hint

_HEAD_CHARS = 1 << 16
_MAX_STATEMENT_TOKENS = 1 << 20
_LARGEST_TYPED_SCRIPT = 1 << 20
_BANNER = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:(?:/\*M?!.*\s*+|--\s*+)?"
    rb"-- (?:PostgreSQL database|MySQL|MariaDB|phpMyAdmin SQL) (?:cluster )?[Dd]ump"
    rb"|PRAGMA foreign_keys=OFF;\s++BEGIN TRANSACTION;)"
)
_RAW_UTF8 = re.compile(rb"(?m)^/\*![0-9]{5} SET NAMES utf8")
_HAS_ROWS = re.compile(
    r"(?im)(?:^|[;\r)])[ \t]*+(?:(?:INSERT|REPLACE|MERGE)(?: [A-Z]{2,8}){0,2}\s++INTO\s"
    r"|INSERT \[|COPY .{1,8192} FROM stdin)"
)
_SIGNS = {
    Dialect.SQLITE: re.compile(r"\A\s*+(?:PRAGMA|BEGIN TRANSACTION;)|\bAUTOINCREMENT\b|sqlite_sequence"),
    Dialect.POSTGRES: re.compile(
        r"(?m)^-- PostgreSQL|pg_catalog\.|FROM stdin;|(?i:\b(?:big)?serial\b|\bjsonb\b)"
    ),
    Dialect.MYSQL: re.compile(
        r"(?m)^-- (?:MySQL|MariaDB|phpMyAdmin)|(?i:(?:INTO|TABLE|EXISTS) `|\bENGINE ?=)|\w\\'\w"
    ),
}
# Any other statement is read as running text.
_OF_A_DUMP = {
    *("CREATE", "ALTER", "DROP", "INSERT", "REPLACE", "COPY", "LOCK", "UNLOCK", "COMMENT", "GRANT", "REVOKE"),
    *("SET", "SELECT", "USE", "DELETE", "UPDATE", "ANALYZE", "PRAGMA", "BEGIN", "COMMIT"),
}
# INTO starts the later rows of Oracle's INSERT ALL.
_QUERIES = ("MERGE", "WITH", "SELECT", "UPDATE", "INTO")
_BEFORE_AN_INSERT = ("IF", "ELSE", "BEGIN", "WITH")
# pg_dump's random key, which models take for a secret.
_RESTRICTION = re.compile(r"\\(?:un)?restrict [A-Za-z0-9]++\s*+")
_NEW_STATEMENT = ("INSERT", "GO")


def is_dump(source: Source, head: bytes) -> bool:
    if extension_of(source) != "sql":
        return not claimed_format(source) and bool(_BANNER.match(head))
    if _BANNER.match(head):
        return True
    try:
        reader = open_text(source).reader
        if not any(map(_HAS_ROWS.search, iter(lambda: reader.read(CHUNK_BYTES) + reader.readline(8192), ""))):
            return False
        # A script that was typed may be a template, or in a dialect of its own. It is then read as code.
        if source.file.seek(0, os.SEEK_END) <= _LARGEST_TYPED_SCRIPT:
            deque(walk_dump(source, Rehearsal()), maxlen=0)
    except (FileFailure, UnicodeError):
        return False
    return True


def walk_dump(source: Source, visitor: Visitor) -> Iterator[bytes]:
    text = _opened(source)
    return text.encode(_Dump(text.reader, _dialect_of(text.reader), visitor).rewritten())


def rows_in(source: Source) -> Iterator[tuple[Target, Dialect, list[Piece]]]:
    reader = _opened(source).reader
    return _Dump(reader, _dialect_of(reader), Rehearsal()).rows()


def _dialect_of(reader: IO[str]) -> Dialect:
    head = reader.read(_HEAD_CHARS)
    reader.seek(0)
    return next((dialect for dialect, signs in _SIGNS.items() if signs.search(head)), Dialect.OTHER)


def _opened(source: Source) -> TextFile:
    """mysqldump writes a blob's bytes as they are, in the middle of UTF-8."""
    source.file.seek(0)
    if not _RAW_UTF8.search(source.file.read(_HEAD_CHARS)):
        return open_text(source)
    return open_utf8_with_bytes(source)


class _Dump:
    def __init__(self, reader: IO[str], dialect: Dialect, visitor: Visitor) -> None:
        self._catalog = Catalog(reader, dialect)
        reader.seek(0)
        self._lexer = Lexer(reader.read, dialect)
        self._dialect = dialect
        self._visitor = visitor
        self._fields = Fields(visitor)
        self._code = Code(visitor, self._fields, dialect, self._catalog.names)
        self._reader = RowReader(self._fields, self._code, dialect)
        self._targets: list[Target] = []
        self._target_numbers: dict[tuple[str, ...], int] = {}

    def rewritten(self) -> Iterator[str]:
        return written(self._cleaned(), self._targets, self._catalog, self._dialect)

    def rows(self) -> Iterator[tuple[Target, Dialect, list[Piece]]]:
        for item in self._cleaned():
            if isinstance(item, Row):
                yield self._targets[item.target], self._dialect, item.pieces

    def _cleaned(self) -> Iterator[Item]:
        while tokens := self._statement():
            words = [token.word for token in tokens]
            table = table_of(tokens)
            self._catalog.counters.note(tokens, table)
            is_an_insert = words[0] in ("INSERT", "REPLACE")
            if is_an_insert and words[-1] == "VALUES" and name_at(tokens, 1)[0].lower() == "sqlite_sequence":
                tokens += self._statement()
                yield Declaration(Table(""), tokens, self._code.cleaned(tokens))
            elif is_an_insert and words[-1] in ("VALUES", "VALUE"):
                yield from self._insert(tokens)
            elif is_an_insert and "SELECT" in words:
                hints = self._targets[self._target(tokens)].hints
                yield joined(self._code.cleaned(tokens, known=literal_hints(tokens, hints)))
            elif words[0] in _QUERIES and "VALUES" in words:
                yield joined(self._code.cleaned(tokens, known=literal_hints(tokens, None)))
            elif words[0] == "COPY" and words[-3:] == ["FROM", "STDIN", ";"]:
                yield from self._copy(tokens)
            elif table:
                self._catalog.redeclare(table)
                yield Declaration(table, tokens, self._code.cleaned(tokens, column_places(table)))
            elif words[0] in _OF_A_DUMP and sets_a_counter(tokens):
                yield Declaration(Table(""), tokens, self._code.cleaned(tokens))
            elif words[0] in _OF_A_DUMP or words[0].startswith("/*"):
                yield joined(self._code.cleaned(tokens))
            else:
                text = joined([tokens[0]._replace(gap=""), *tokens[1:]])
                hint = VOCABULARY if _RESTRICTION.fullmatch(text) else Hint(ROLE_CODE)
                yield self._code.gap(tokens[0].gap) + self._fields.with_files.text(text, hint)

    def _statement(self) -> list[Token]:
        """As far as its end, or its rows. SQL Server's scripts, and psql's commands, end with their line."""
        tokens: list[Token] = []
        while (token := self._lexer.checked_token()).kind:
            is_on_a_new_line = tokens and token.gap.rstrip(" \t").endswith(("\n", "\r"))
            if (tokens and token.word == "INSERT" and tokens[0].word in _BEFORE_AN_INSERT) or (
                is_on_a_new_line and (token.word in _NEW_STATEMENT or tokens[0].word in ("GO", "DELIMITER"))
            ):
                self._lexer.step_back()
                return tokens
            if token.text == "\\" and not tokens:
                return [token, Token("", "mark", self._lexer.line())]
            tokens.append(token)
            if len(tokens) > _MAX_STATEMENT_TOKENS:
                raise FileFailure(FAILURE_LIMIT_SIZE)
            if token.text == ";" or _opens_rows(tokens):
                return tokens
        return [*tokens, token] if token.gap else tokens

    def _target(self, tokens: list[Token]) -> int:
        words = [token.word for token in tokens]
        name, after = name_at(tokens, words.index("INTO") if "INTO" in words else 1)
        after += 2 * (words[after : after + 1] == ["AS"])
        declared = self._catalog.table(name).columns
        # SQLite's `.dump` gives no value for a generated column.
        stored = (
            each.name for each in declared if not (each.is_generated and self._dialect is Dialect.SQLITE)
        )
        key = (name, *(names_in(tokens, after) or stored))
        if key not in self._target_numbers:
            self._target_numbers[key] = len(self._targets)
            self._targets.append(Target(name, key[1:], self._catalog))
            if self._targets[-1].is_an_index:
                self._visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
        return self._target_numbers[key]

    def _insert(self, head: list[Token]) -> Iterator[Item]:
        number, opening, comma = self._target(head), joined(self._code.cleaned(head)), ""
        token = self._lexer.checked_token()
        yield Opening(opening) if token.text == "(" else opening
        while token.text == "(":
            pieces = self._reader.inserted(self._bracket(token), self._targets[number])
            yield from self._row(number, comma, chain([self._code.gap(token.gap)], pieces))
            if (token := self._lexer.checked_token()).text != ",":
                break
            comma, token = self._code.gap(token.gap) + ",", self._lexer.checked_token()
            if token.text != "(":
                yield comma
        self._lexer.step_back()
        has_an_ending = token.word in (";", "ON", "AS", "RETURNING")
        yield Ending(joined(self._code.cleaned(self._statement())) if has_an_ending else "")

    def _copy(self, head: list[Token]) -> Iterator[Item]:
        number = self._target(head)
        yield joined(self._code.cleaned(head)) + self._visitor.text(self._lexer.line(), Hint(ROLE_CODE))
        while (line := self._lexer.line()) and line.rstrip() != "\\.":
            yield from self._row(number, "", self._reader.copied(line, self._targets[number]))
        yield line

    def _bracket(self, opening: Token) -> list[Token]:
        tokens, depth = [opening], 1
        while depth and tokens[-1].kind:
            tokens.append(token := self._lexer.checked_token())
            depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
            if len(tokens) > _MAX_STATEMENT_TOKENS:
                raise FileFailure(FAILURE_LIMIT_SIZE)
        return tokens

    def _row(self, number: int, comma: str, pieces: Iterable[Piece]) -> Iterator[Row]:
        target = self._targets[number]
        if target.is_an_index:
            return
        with self._visitor.record() as kept:
            row = list(filter(None, pieces))
        if kept:
            yield Row(number, comma, row)
        else:
            target.lose(row)


def _opens_rows(tokens: list[Token]) -> bool:
    """A column may be called `value`."""
    if tokens[-1].word not in ("VALUES", "VALUE") or tokens[0].word not in ("INSERT", "REPLACE"):
        return False
    if [token.word for token in tokens[-3:-2]] == ["OVERRIDING"]:  # pg_dump's OVERRIDING SYSTEM VALUE.
        return False
    marks = [token.text for token in tokens]
    return len(tokens) > 2 and marks.count("(") == marks.count(")") <= 1


def dump_canary(planted: Planted) -> bytes:
    name = planted.name.replace("'", "''")
    return (
        f"-- Exported by {planted.email}\n"
        "CREATE TABLE staff (full_name varchar(12), details json, scan bytea);\n"
        f"INSERT INTO staff VALUES ('{name}', '{{\"ssn\": \"{planted.ssn}\"}}', "
        f"X'{f'IBAN {planted.iban}'.encode().hex()}');\n"
        f"COPY staff (details) FROM stdin;\nRing\\n{planted.phone}\n\\.\n"
    ).encode()
