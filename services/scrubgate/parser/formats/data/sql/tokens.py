"""SQL as tokens that add up to the text, and the spelling of strings in each dialect."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import CHUNK_BYTES, FileFailure

LITERALS = ("string", "number", "blob")
_MAX_TOKEN_CHARS = 64 << 20
_LOOK_AHEAD_CHARS = 128
_PLAIN, _ESCAPED = r"'(?:[^']++|'')*+'?", r"'(?:[^'\\]++|''|\\.?)*+'?"
_QUOTED_NAME = r'"(?:[^"]++|"")*+"?|`(?:[^`]++|``)*+`?'
_BACKSLASHED = re.compile(r"(?s)\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[0-3][0-7]{2}|.)")
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v"}
_IN_MYSQL = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "0": "\0", "Z": "\x1a", "%": "\\%", "_": "\\_"}
_TO_BACKSLASHED = str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


class Dialect(Enum):
    SQLITE = "sqlite"
    MYSQL = "mysql"
    POSTGRES = "postgres"
    OTHER = "other"


class Token(NamedTuple):
    gap: str  # The blanks and comments before it.
    kind: str  # blob, string, name, number, word or mark. Empty at the end of the text.
    text: str

    def __repr__(self) -> str:
        return f"Token({self.kind})"

    @property
    def word(self) -> str:
        """A bare word in capitals, or a mark."""
        return self.text.upper() if self.kind in ("word", "mark") else ""

    @property
    def name(self) -> str:
        if self.kind not in ("name", "string"):
            return self.text
        closing = "]" if self.text[0] == "[" else self.text[0]
        return self.text[1:].removesuffix(closing).replace(closing * 2, closing)


def _pattern(dialect: Dialect) -> re.Pattern[str]:
    is_mysql = dialect is Dialect.MYSQL
    comment = r"--[^\r\n]*+|/\*(?!M?!)(?:[^*]++|\*(?!/)|(?!))*+(?:\*/)?" + r"|\#[^\r\n]*+" * is_mysql
    if is_mysql:
        string = rf'[Nn]?{_ESCAPED}|"(?:[^"\\]++|""|\\.?)*+"?'
    else:
        string = rf"[Ee]{_ESCAPED}|[Nn]?{_PLAIN}|\$(?P<tag>[A-Za-z_]{{0,40}})\$.*?(?:\$(?P=tag)\$|\Z)"
    brackets = r"|\[[^\]\r\n]{1,128}\]" * (dialect in (Dialect.SQLITE, Dialect.OTHER))
    return re.compile(
        rf"""((?:\s++|{comment}|(?!))*+)(?:
            (?P<blob>[Xx]'(?:[0-9A-Fa-f]{{2}})*+'|0x(?:[0-9A-Fa-f]{{2}})++\b)
          | (?P<string>{string}) | (?P<name>{_QUOTED_NAME}{brackets})
          | (?P<number>-?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?(?!\w))
          | (?P<word>\w[\w$]*+) | (?P<mark>/\*M?![0-9]{{0,6}}|.) | \Z
        )""",
        re.VERBOSE | re.DOTALL,
    )


_PATTERNS = {dialect: _pattern(dialect) for dialect in Dialect}
_RUNS_INTO_A_WORD = re.compile(r"(?!(?:AS|AND|OR|NOT|FROM|WHERE|THEN|ELSE|END|COLLATE) )\w", re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|\Z)")


class Lexer:
    def __init__(self, read: Callable[[int], str], dialect: Dialect) -> None:
        self._read = read
        self._pattern = _PATTERNS[dialect]
        self._text = ""
        self._position = self._last_position = 0
        self._is_all_read = False

    def token(self) -> Token:
        found = self._take(self._pattern)
        kind = found.lastgroup or ""
        return Token(found[1], kind, found[kind] if kind else "")

    def checked_token(self) -> Token:
        """After a quote that was misread, values would be taken for words and never be seen whole."""
        token = self.token()
        if token.kind == "string" and _RUNS_INTO_A_WORD.match(self._text, self._position):
            raise FileFailure(FAILURE_MALFORMED)
        return token

    def line(self) -> str:
        return self._take(_LINE)[0]

    def step_back(self) -> None:
        self._position = self._last_position

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        while True:
            found = pattern.match(self._text, self._position)
            if found and (self._is_all_read or found.end() + _LOOK_AHEAD_CHARS < len(self._text)):
                self._last_position, self._position = found.span()
                return found
            rest = self._text[self._position :]
            if len(rest) > _MAX_TOKEN_CHARS:
                raise FileFailure(FAILURE_LIMIT_SIZE)
            # Reading as much again as is left over keeps a long token linear.
            more = self._read(max(CHUNK_BYTES, len(rest)))
            self._text, self._position, self._is_all_read = rest + more, 0, not more


def tokens_of(text: str, dialect: Dialect) -> list[Token]:
    """The last is empty, and carries what follows the others."""
    lexer = Lexer(io.StringIO(text, newline="").read, dialect)
    tokens = [lexer.token()]
    while tokens[-1].kind:
        tokens.append(lexer.token())
    return tokens


def joined(tokens: Sequence[Token]) -> str:
    return "".join(token.gap + token.text for token in tokens)


def items_in(tokens: Sequence[Token], opening: int) -> Iterator[range]:
    """What stands between the commas of the bracket that opens here."""
    depth, start = 0, opening + 1
    for index in range(opening, len(tokens)):
        mark = tokens[index].text
        depth += (mark in ("(", "[")) - (mark in (")", "]"))
        if depth == 0 or (depth == 1 and mark == ","):
            yield range(start, index)
            start = index + 1
        if depth == 0:
            return
    yield range(start, len(tokens))


def _parts(literal: str) -> tuple[str, str, str]:
    start = literal.index("$", 1) + 1 if literal[0] == "$" else 1 + literal[0].isalpha()
    opening, rest = literal[:start], literal[start:]
    body = rest.removesuffix(opening if opening[0] == "$" else opening[-1])
    return opening, body, rest[len(body) :]


def string_value(literal: str, dialect: Dialect) -> str:
    opening, body, _ = _parts(literal)
    if opening[0] == "$":
        return body
    quote = opening[-1]
    if dialect is Dialect.MYSQL:
        return re.sub(rf"(?s)\\(.)|{quote}({quote})", lambda m: m[2] or _IN_MYSQL.get(m[1], m[1]), body)
    body = body.replace("''", "'")
    return unescaped(body) if opening[0] in "Ee" else body


def respelled(literal: str, value: str, dialect: Dialect) -> str:
    """`value` as a string of the same sort as `literal`."""
    opening, _, closing = _parts(literal)
    if opening[0] == "$":
        return opening + value + closing
    if dialect is Dialect.MYSQL:
        value = escaped(value).replace("\0", r"\0").replace("\x1a", r"\Z")
    elif opening[0] in "Ee":
        value = escaped(value)
    return opening + value.replace(opening[-1], opening[-1] * 2) + closing


def unescaped(text: str) -> str:
    """As PostgreSQL reads backslashes."""

    def character(found: re.Match[str]) -> str:
        code = found[0][1:]
        if len(code) == 1:
            return _LETTERS.get(code, code)
        return chr(int(code, 8) if code[0].isdigit() else int(code[1:], 16))

    return _BACKSLASHED.sub(character, text) if "\\" in text else text


def escaped(text: str) -> str:
    return text.translate(_TO_BACKSLASHED)
