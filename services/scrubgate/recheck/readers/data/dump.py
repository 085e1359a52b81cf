"""A SQL dump: every statement, and the values of INSERT and COPY under their columns' names."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import IO

from scrubgate.recheck.readers.data.statements import Syntax, bytea_or_text, unescaped
from scrubgate.recheck.readers.data.values import Values, under
from scrubgate.recheck.readers.plain import read_plain
from scrubgate.recheck.readers.source import OtherFormatError, Source, bounded
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, ROLE_FIELD
from scrubgate.wire import CHUNK_BYTES, FileFailure, Hint, Segment

_BANNER = re.compile(
    r"(?im)^-- (?:PostgreSQL database|MySQL|MariaDB|phpMyAdmin SQL) (?:cluster )?dump"
    r"|\APRAGMA foreign_keys=OFF;"
)
_ROWS = re.compile(
    r"(?im)(?:^|[;\r])[ \t]*(?:(?:INSERT|REPLACE)(?: \w+){0,2} INTO\s|INSERT \[|COPY .{1,8192} FROM stdin)"
)
_MYSQL = re.compile(r"(?m)^-- (?:MySQL|MariaDB|phpMyAdmin)|(?i:(?:INTO|TABLE|EXISTS) `|\bENGINE ?=)|\w\\'\w")
_NOT_MYSQL = re.compile(
    r"(?m)\A\s*(?:PRAGMA|BEGIN TRANSACTION;)|\bAUTOINCREMENT\b|^-- PostgreSQL|FROM stdin;"
)
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|\Z)")
_WORD_BUT_NO_KEYWORD = re.compile(r"(?i)(?!(?:as|and|or|not|from|where|then|else|end|collate) )\w")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_NOT_A_COLUMN = {"CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "FULLTEXT"}
_MAX_HEAD_WORDS = 1 << 16


def resembles(source: Source, head: bytes) -> bool:
    if source.extension != "sql":
        return head.lstrip().startswith((b"--", b"/*", b"PRAGMA")) and bool(_BANNER.search(source.head[:512]))
    with source.text() as text:
        return any(map(_ROWS.search, iter(partial(text.read, CHUNK_BYTES), "")))


def read(source: Source, values: Values) -> Iterator[Segment]:
    syntax = Syntax(is_mysql=bool(_MYSQL.search(source.head)) and not _NOT_MYSQL.search(source.head))
    try:
        with source.text() as text:
            yield from _Dump(text, syntax, values).read()
    except OtherFormatError:
        yield from read_plain(source)


class _Dump:
    def __init__(self, file: IO[str], syntax: Syntax, values: Values) -> None:
        self._file = file
        self._syntax = syntax
        self._values = values
        self._text, self._position, self._has_ended = "", 0, False
        self._tables: dict[str, list[str]] = {}
        self._words_read: set[str] = set()

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        while True:
            found = pattern.match(self._text, self._position)
            if found and (self._has_ended or found.end() + 256 < len(self._text)):
                self._position = found.end()
                return found
            rest = bounded(self._text[self._position :])
            more = self._file.read(max(CHUNK_BYTES, len(rest)))
            if "\0" in more:
                raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
            self._text, self._position, self._has_ended = rest + more, 0, not more

    def read(self) -> Iterator[Segment]:
        head: list[str] = []
        while (token := self._take(self._syntax.token)).lastgroup:
            yield from self._token(token, Hint(ROLE_FIELD))
            word = token[token.lastgroup]
            if word.upper() in ("INSERT", "CREATE", "GO") or word == ";":
                yield from self._finish(head)
                head = [] if word in (";", "GO") else [word]
            elif word.upper() == "VALUES" and head and head[0].upper() in ("INSERT", "REPLACE"):
                yield from self._inserted(self._columns(head))
                head = []
            elif token.lastgroup != "comment" and len(head) < _MAX_HEAD_WORDS:
                head.append(word)

    def _token(self, token: re.Match[str], hint: Hint) -> Iterator[Segment]:
        # A string that runs into a word shows that some quote was misread.
        if token.lastgroup == "string" and _WORD_BUT_NO_KEYWORD.match(token.string, token.end()):
            raise OtherFormatError
        if token.lastgroup in ("word", "name") and not hint.path:
            if token[token.lastgroup] in self._words_read:
                return
            if len(self._words_read) < _MAX_HEAD_WORDS:
                self._words_read.add(token[token.lastgroup])
        yield from self._syntax.read(token, hint, self._values)

    def _finish(self, head: list[str]) -> Iterator[Segment]:
        words = [word.upper() for word in head]
        if words[:1] == ["CREATE"] and "TABLE" in words[:4] and "(" in words:
            self._tables[_bare(head[head.index("(") - 1]).lower()] = _listed(head)
        elif "COPY" in words and words[-2:] == ["FROM", "STDIN"]:
            yield from self._copied(self._columns(head[:-2]))

    def _columns(self, head: list[str]) -> list[Hint]:
        name = _bare(head[head.index("(") - 1] if "(" in head else head[-1])
        columns = _listed(head) if "(" in head else self._tables.get(name.lower(), [])
        return [under(Hint(ROLE_FIELD, path=name), column) for column in columns]

    def _inserted(self, hints: list[Hint]) -> Iterator[Segment]:
        depth = column = 0
        while (token := self._take(self._syntax.token)).lastgroup:
            mark = token["mark"]
            if not depth and mark not in ("(", ",") and token.lastgroup != "comment":
                self._position = token.start()
                return
            depth += (mark == "(") - (mark == ")")
            if mark == ",":
                column = column + (depth == 1) if depth else 0
            elif mark == "(" and depth == 1:
                self._values.record += 1
            elif not mark:
                # In a call, such as `to_date(…, 'YYYY')`, not every literal is the column's value.
                hint = hints[column] if column < len(hints) and depth == 1 else Hint(ROLE_FIELD)
                yield from self._token(token, hint)

    def _copied(self, hints: list[Hint]) -> Iterator[Segment]:
        while (line := self._take(_LINE)[0]) and line.strip() != "\\.":
            self._values.record += 1
            for column, raw in enumerate(line.rstrip("\r\n").split("\t")):
                hint = hints[column] if column < len(hints) else Hint(ROLE_FIELD)
                if _NUMBER.fullmatch(raw):
                    yield from self._values.number(raw, hint)
                elif raw != "\\N":
                    yield from self._values.read(bytea_or_text(unescaped(raw)), hint)


def _bare(name: str) -> str:
    return name.strip("`\"[]'")


def _listed(head: list[str]) -> list[str]:
    """The first word of each item in the first bracket."""
    names, depth = [], 0
    for previous, word in pairwise(head):
        depth += (previous == "(") - (previous == ")")
        if depth == 1 and previous in ("(", ",") and word.upper() not in _NOT_A_COLUMN:
            names.append(_bare(word))
        if depth == 0 and names:
            break
    return names
