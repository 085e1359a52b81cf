"""A SQL dump that still loads: keys agree, stand-ins fit their columns, and constraints hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from scrubgate.parser.encoding import TextFile, open_text, open_utf8_with_bytes
from scrubgate.parser.formats.data.fields import Fields
from scrubgate.parser.formats.data.sql.catalog import Catalog
from scrubgate.parser.formats.data.sql.code import Code
from scrubgate.parser.formats.data.sql.rows import Piece, Rooms, RowReader, Target, spelled
from scrubgate.parser.formats.data.sql.tables import (
    Table,
    column_places,
    name_at,
    names_in,
    patched,
    table_of,
)
from scrubgate.parser.formats.data.sql.tokens import Dialect, Lexer, Token, joined
from scrubgate.parser.formats.data.sql.widening import Room, family_of
from scrubgate.parser.formats.data.staging import staged
from scrubgate.parser.naming import claimed_format, extension_of
from scrubgate.parser.walk import Planted, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, ROLE_CODE
from scrubgate.wire import CHUNK_BYTES, FileFailure, Hint

_HEAD_CHARS = 1 << 16
_MAX_STATEMENT_TOKENS = 1 << 20
_BANNER = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:(?:/\*M?!.*\s*+|--\s*+)?"
    rb"-- (?:PostgreSQL database|MySQL|MariaDB|phpMyAdmin SQL) (?:cluster )?[Dd]ump"
    rb"|PRAGMA foreign_keys=OFF;\s++BEGIN TRANSACTION;)"
)
_RAW_UTF8 = re.compile(rb"(?m)^/\*![0-9]{5} SET NAMES utf8")
_HAS_ROWS = re.compile(
    r"(?im)(?:^|[;\r])[ \t]*+(?:(?:INSERT|REPLACE)(?: [A-Z]{2,8}){0,2} INTO\s"
    r"|INSERT \[|COPY .{1,8192} FROM stdin)"
)
_SIGNS = {
    Dialect.SQLITE: re.compile(r"\A\s*+(?:PRAGMA|BEGIN TRANSACTION;)|\bAUTOINCREMENT\b|sqlite_sequence"),
    Dialect.POSTGRES: re.compile(
        r"(?m)^-- PostgreSQL|pg_catalog\.|FROM stdin;|(?i:\b(?:big)?serial\b|\bjsonb\b)"
    ),
    Dialect.MYSQL: re.compile(
        r"(?m)^-- (?:MySQL|MariaDB|phpMyAdmin)|(?i:(?:INTO|TABLE|EXISTS) `|\bENGINE ?=)"
    ),
}
# Any other statement is read as running text.
_OF_A_DUMP = {
    *("CREATE", "ALTER", "DROP", "INSERT", "REPLACE", "COPY", "LOCK", "UNLOCK", "COMMENT", "GRANT", "REVOKE"),
    *("SET", "SELECT", "USE", "DELETE", "UPDATE", "ANALYZE", "PRAGMA", "BEGIN", "COMMIT"),
}
_NEW_STATEMENT = ("INSERT", "GO")


class _Row(NamedTuple):
    target: int
    pieces: list[Piece]


class _Declaration(NamedTuple):
    table: Table
    tokens: list[Token]


_Item = str | _Row | _Declaration


def is_dump(source: Source, head: bytes) -> bool:
    if extension_of(source) != "sql":
        return not claimed_format(source) and bool(_BANNER.match(head))
    if _BANNER.match(head):
        return True
    try:
        reader = open_text(source).reader
        return any(map(_HAS_ROWS.search, iter(lambda: reader.read(CHUNK_BYTES) + reader.readline(8192), "")))
    except (FileFailure, UnicodeError):
        return False


def walk_dump(source: Source, visitor: Visitor) -> Iterator[bytes]:
    text = _opened(source)
    head = text.reader.read(_HEAD_CHARS)
    dialect = next((dialect for dialect, signs in _SIGNS.items() if signs.search(head)), Dialect.OTHER)
    text.reader.seek(0)
    return text.encode(_Dump(text.reader, dialect, visitor).rewritten())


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
        self._rooms: Rooms = defaultdict(Room)
        self._targets: list[Target] = []
        self._target_numbers: dict[tuple[str, ...], int] = {}

    def rewritten(self) -> Iterator[str]:
        with staged(self._cleaned()) as items:
            for join in set(self._catalog.joins.values()):
                join.settle()
            with staged(map(self._settled, items)) as settled:
                for item in settled:
                    yield item if isinstance(item, str) else patched(item.tokens, self._patches(item))

    def _cleaned(self) -> Iterator[_Item]:
        while tokens := self._statement():
            words = [token.word for token in tokens]
            if words[0] in ("INSERT", "REPLACE") and words[-1] in ("VALUES", "VALUE"):
                yield from self._insert(tokens)
            elif words[0] == "COPY" and words[-3:] == ["FROM", "STDIN", ";"]:
                yield from self._copy(tokens)
            elif table := table_of(tokens):
                yield _Declaration(table, self._code.cleaned(tokens, column_places(table)))
            elif words[0] in _OF_A_DUMP or words[0].startswith("/*"):
                yield joined(self._code.cleaned(tokens))
            else:
                text = joined([tokens[0]._replace(gap=""), *tokens[1:]])
                yield self._code.gap(tokens[0].gap) + self._fields.with_files.text(text, Hint(ROLE_CODE))

    def _statement(self) -> list[Token]:
        """As far as its end, or its rows. SQL Server's scripts, and psql's commands, end with their line."""
        tokens: list[Token] = []
        while (token := self._lexer.token()).kind:
            is_on_a_new_line = tokens and token.gap.rstrip(" \t").endswith(("\n", "\r"))
            if is_on_a_new_line and (
                token.word in _NEW_STATEMENT or tokens[0].word in ("\\", "GO", "DELIMITER")
            ):
                self._lexer.step_back()
                return tokens
            tokens.append(token)
            if len(tokens) > _MAX_STATEMENT_TOKENS:
                raise FileFailure(FAILURE_LIMIT_SIZE)
            if token.text == ";" or _opens_rows(tokens):
                return tokens
        return [*tokens, token] if token.gap else tokens

    def _target(self, tokens: list[Token]) -> int:
        words = [token.word for token in tokens]
        name, after = name_at(tokens, words.index("INTO") if "INTO" in words else 1)
        key = (name, *names_in(tokens, after))
        if key not in self._target_numbers:
            self._target_numbers[key] = len(self._targets)
            self._targets.append(Target(name, key[1:], self._catalog, self._rooms))
        return self._target_numbers[key]

    def _insert(self, head: list[Token]) -> Iterator[_Item]:
        number = self._target(head)
        # The statement is written with its first row that is kept, and not at all without one.
        opening, comma, has_rows = joined(self._code.cleaned(head)), "", False
        while (token := self._lexer.token()).text == "(":
            gap, tokens, has_rows = self._code.gap(token.gap), self._bracket(token), True
            if row := self._row(number, self._reader.inserted(tokens, self._targets[number])):
                yield _Row(number, [(opening or comma) + gap, *row])
                opening = ""
            if (token := self._lexer.token()).text != ",":
                break
            comma = self._code.gap(token.gap) + ","
        self._lexer.step_back()
        has_an_ending = token.word in (";", "ON", "AS", "RETURNING")
        ending = joined(self._code.cleaned(self._statement())) if has_an_ending else ""
        if not (opening and has_rows):
            yield opening + ending

    def _copy(self, head: list[Token]) -> Iterator[_Item]:
        number = self._target(head)
        yield joined(self._code.cleaned(head)) + self._visitor.text(self._lexer.line(), Hint(ROLE_CODE))
        while (line := self._lexer.line()) and line.rstrip("\r\n") != "\\.":
            if row := self._row(number, self._reader.copied(line, self._targets[number])):
                yield _Row(number, row)
        yield line

    def _bracket(self, opening: Token) -> list[Token]:
        tokens, depth = [opening], 1
        while depth and tokens[-1].kind:
            tokens.append(token := self._lexer.token())
            depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
            if len(tokens) > _MAX_STATEMENT_TOKENS:
                raise FileFailure(FAILURE_LIMIT_SIZE)
        return tokens

    def _row(self, number: int, pieces: Iterable[Piece]) -> list[Piece]:
        """Without a row that others refer to the dump would not load, so that one is held with the file."""
        if self._targets[number].is_referred_to:
            return list(filter(None, pieces))
        with self._visitor.record() as kept:
            row = list(filter(None, pieces))
        return row if kept else []

    def _settled(self, item: _Item) -> str | _Declaration:
        if not isinstance(item, _Row):
            return item
        return "".join(
            spelled(piece, self._dialect) for piece in self._targets[item.target].settled(item.pieces)
        )

    def _patches(self, declaration: _Declaration) -> Iterator[tuple[range, str]]:
        table, tokens = declaration
        for name, declared, place in table.columns:
            if wider := self._room(table, name).widened(declared, self._dialect):
                yield place, wider.upper() if tokens[place.start].text.isupper() else wider
        # A dump cannot be asked whether a CHECK still holds. Dates move alike, so theirs do.
        columns = self._catalog.tables.get(table.name.lower(), table).columns
        changed = {
            self._code.known_name(name).lower()
            for name, declared, _ in columns
            if self._room(table, name).is_changed and family_of(declared) != "date"
        }
        for place in table.checks:
            if any(tokens[index].name.lower() in changed for index in place):
                yield place, "1 = 1"

    def _room(self, table: Table, name: str) -> Room:
        column = (table.name.lower(), name.lower())
        return self._rooms[self._catalog.joins.get(column, column)]


def _opens_rows(tokens: list[Token]) -> bool:
    """A column may be called `value`."""
    if tokens[-1].word not in ("VALUES", "VALUE") or tokens[0].word not in ("INSERT", "REPLACE"):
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
