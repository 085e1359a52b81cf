"""The values of SQL `INSERT` statements, under their columns' names."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.formats.text.cells import Cell, EditsOf, Part, label_of
from scrubgate.parser.walk import edited
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Hint

_MAX_TOKEN_CHARS = 4 << 20
_MAX_HEAD_CHARS = 1 << 16
_MAX_TABLES = 4096
_NAME = r"[\w.`\"\[\]$]++"
_START = re.compile(r"[ \t]*+(?:(?:INSERT|REPLACE)(?: [A-Z]{2,8}){0,2} INTO|INSERT \[|CREATE TABLE)", re.I)
_INSERT = re.compile(
    rf"\s*+(?:INSERT|REPLACE)(?:(?: [A-Z]{{2,8}}){{0,2}} INTO)?\s*+({_NAME})"
    r"\s*+(?:\(([^()']*+)\)\s*+)?VALUES?",
    re.I,
)
_CREATE = re.compile(rf"\s*+CREATE TABLE (?:IF NOT EXISTS )?({_NAME})\s*+\(", re.I)
_DEFINITION = re.compile(
    rf"(?:^|,)\s*+(?!(?:PRIMARY|UNIQUE|KEY|INDEX|CONSTRAINT|FOREIGN|CHECK)\b)({_NAME})", re.I
)
_NUMBER = re.compile(r"-?\d++(?:\.\d++)?")
# The gates take these for a place, whatever their columns are called.
_COORDINATES = re.compile(r"-?(\d\d?)\.\d{4,8}, ?-?(\d{1,3})\.\d{4,8}(?!\d)")
_ESCAPES = {"\\n": "\n", "\\r": "\r", "\\t": "\t"}


def _tokens(string_body: str) -> re.Pattern[str]:
    return re.compile(rf"(?P<string>[NnEe]?'{string_body}(?:'|\\?\Z))|--[^\r\n]*+|[\w.-]++|\s++|.", re.DOTALL)


# Only MySQL, known by its backticks, escapes a quote with a backslash.
_MYSQL = (_tokens(r"(?:[^'\\]++|''|\\.)*+"), re.compile(r"''|\\[nrt\\'\"]"))
_STANDARD = (_tokens(r"(?:[^']++|'')*+"), re.compile("''"))


class _Lines:
    """Lines, to which what was read too early can be handed back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._returned: list[str] = []

    def take(self) -> str:
        return self._returned.pop() if self._returned else next(self._lines, "")

    def give_back(self, text: str) -> None:
        self._returned += reversed(text.splitlines(keepends=True))

    def at_least(self, length: int) -> str:
        more: list[str] = []
        while length >= 0 and (line := self.take()):
            more.append(line)
            length -= len(line)
        return "".join(more)


def with_inserts(pieces: Iterable[str]) -> Iterator[Part]:
    """The same lines, with each inserted string and number as a cell. A long line may come in pieces."""
    lines = _Lines(pieces)
    tables: dict[str, list[str]] = {}
    while line := lines.take():
        if not _START.match(line):
            yield line
            continue
        head = _head(line, lines)
        text = "".join(head)
        if (insert := _INSERT.match(text)) and (insert[2] or _bare(insert[1]) in tables):
            table = _bare(insert[1])
            columns = [_bare(name) for name in insert[2].split(",")] if insert[2] else tables[table]
            yield insert[0]
            lines.give_back(text[insert.end() :])
            yield from _Rows(table, columns, is_mysql="`" in insert[0]).parts(lines)
            continue
        if (create := _CREATE.match(text)) and len(tables) < _MAX_TABLES:
            body = re.sub(r"'[^']*+'|\([^()]*+\)", "", text[create.end() : _MAX_HEAD_CHARS])
            tables[_bare(create[1])] = [_bare(name) for name in _DEFINITION.findall(body)]
        yield from head


def _head(first: str, lines: _Lines) -> list[str]:
    """The lines of a statement, as far as its values."""
    head, length = [first], len(first)
    ends = r";\s*+\Z|\A\s*+\Z" if _CREATE.match(first) else r"(?i);|\bVALUES\b|\A\s*+\Z"
    while length < _MAX_HEAD_CHARS and not re.search(ends, head[-1]) and (line := lines.take()):
        head.append(line)
        length += len(line)
    return head


def _bare(name: str) -> str:
    return name.rpartition(".")[2].strip(' \t\r\n`"[]')


class _Rows:
    def __init__(self, table: str, columns: list[str], *, is_mysql: bool) -> None:
        self._table = table
        self._columns = columns
        self._token, self._escapes = _MYSQL if is_mysql else _STANDARD
        self._depth = self._index = 0
        self._left = ""
        self._pair_end = -1

    def parts(self, lines: _Lines) -> Iterator[Part]:
        unfinished = ""
        # Reading as much again as is left over keeps a string of many lines linear.
        while text := unfinished + (more := lines.at_least(len(unfinished))):
            unfinished = ""
            for token in self._token.finditer(text):
                is_between_rows = token[0] in "(," or token[0].isspace() or token[0].startswith("--")
                if token[0] == ";" or not (self._depth or is_between_rows):
                    lines.give_back(text[token.start() :])
                    return
                if more and token.end() == len(text) and len(token[0]) < _MAX_TOKEN_CHARS:
                    unfinished = token[0]
                else:
                    yield self._part(token)

    def _part(self, found: re.Match[str]) -> Part:
        token, is_string = found[0], bool(found["string"])
        if token in ("(", ")"):
            self._depth += 1 if token == "(" else -1
        elif token == "," and self._depth <= 1:
            self._index, self._left = (self._index + 1, self._left) if self._depth else (0, "")
        if token in "()," or token.isspace() or token.upper() == "NULL":
            return Cell(token)
        if not is_string and not _NUMBER.fullmatch(token):
            return Cell(token, Hint(ROLE_CODE))
        label = label_of(self._columns, self._index, self._left)
        path = f"{self._table}.{label or f'#{self._index + 1}'}"
        if found.end() == self._pair_end:
            label = "longitude"
        elif (pair := _COORDINATES.match(found.string, found.start())) and _may_be_a_place(pair):
            label, self._pair_end = "latitude", pair.end()
        else:
            self._pair_end = -1
        self._left = token.partition("'")[2][:-1]
        if is_string:
            return Cell(token, Hint(ROLE_FIELD, label, path), partial(_string, escapes=self._escapes))
        return Cell(token, Hint(ROLE_NUMBER, label, path), _number)


def _may_be_a_place(pair: re.Match[str]) -> bool:
    latitude, longitude = map(int, pair.groups())
    return latitude <= 80 and longitude <= 180 and max(latitude, longitude) >= 10


def _string(raw: str, edits_of: EditsOf, escapes: re.Pattern[str]) -> str:
    prefix, quote, rest = raw.partition("'")
    body = rest.removesuffix("'")
    clean = rewrite_escaped(body, escapes, lambda each: _ESCAPES.get(each, each[1]), _escape, edits_of)
    return prefix + quote + clean + rest[len(body) :]


def _number(raw: str, edits_of: EditsOf) -> str:
    clean = edited(raw, edits_of(raw))
    return clean if clean == "null" or _NUMBER.fullmatch(clean) else f"'{_escape(clean)}'"


def _escape(text: str) -> str:
    return text.replace("'", "''")
