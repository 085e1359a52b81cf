"""The words, literals and comments of SQL."""

import re
from collections.abc import Iterator

from scrubgate.recheck.readers.data.values import Values
from scrubgate.recheck.readers.plain import readings
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD
from scrubgate.wire import Hint, Segment

_STANDARD_STRING, _BACKSLASH_STRING = r"'(?:[^']|'')*+'?", r"'(?:[^'\\]|\\.?|'')*+'?"
_ESCAPE = re.compile(r"(?s)\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "Z": "\x1a", "b": "\b"}
_DOLLARS = re.compile(r"\$[A-Za-z_]*\$")
_PG_DUMP_LABELS = re.compile(r"\b(?:Name|Type|Schema|Owner): ")


class Syntax:
    def __init__(self, *, is_mysql: bool) -> None:
        self._is_mysql = is_mysql
        if is_mysql:
            string = rf'[Nn]?{_BACKSLASH_STRING}|"(?:[^"\\]|\\.?|"")*+"?'
        else:
            string = (
                rf"[Ee]{_BACKSLASH_STRING}|[Nn]?{_STANDARD_STRING}|(?P<tag>\$[A-Za-z_]*\$).*?(?:(?P=tag)|\Z)"
            )
        hash_comment = r"|\#[^\r\n]*+" if is_mysql else ""
        self.token = re.compile(
            rf"""\s*+(?:
                (?P<comment>(?:--|\\)[^\r\n]*+|/\*(?!M?!).*?(?:\*/|\Z){hash_comment})
              | (?P<hex>[Xx]'(?:[0-9a-fA-F]{{2}})*+'|0x(?:[0-9a-fA-F]{{2}})++\b) | (?P<string>{string})
              | (?P<name>"(?:[^"]|"")*+"?|`[^`]*+`?|(?<![\w\]])\[[^\]\r\n']{{1,128}}\])
              | (?P<word>[\w.+-]{{1,64}}+@\w[\w.-]*+|[-+]?\w(?:\w|-(?=\w)|\.(?=\d)|(?!))*+)
              | (?P<mark>.) | \Z
            )""",
            re.VERBOSE | re.DOTALL,
        )

    def string(self, literal: str) -> str:
        if dollars := _DOLLARS.match(literal):
            return literal[dollars.end() :].removesuffix(dollars[0])
        start = literal[0].isalpha()
        quote = literal[start]
        body = literal[start + 1 :].removesuffix(quote)
        if self._is_mysql or literal[0] in "Ee":
            return quote.join(map(unescaped, re.split(rf"(?<!\\){quote}{quote}", body)))
        return body.replace("''", "'")

    def read(self, token: re.Match[str], hint: Hint, values: Values) -> Iterator[Segment]:
        kind = token.lastgroup or "mark"
        if kind == "string":
            yield from values.read(bytea_or_text(self.string(token[kind])), hint)
        elif kind == "hex":
            yield from values.read(bytes.fromhex(token[kind][2:].rstrip("'")), hint)
        elif kind == "word" and re.fullmatch(r"-?[\d.]+", token[kind]) and token[kind].count(".") < 2:
            yield from values.number(token[kind], hint)
        elif kind != "mark" and token[kind] != "NULL":
            yield from readings(_PG_DUMP_LABELS.sub("", token[kind]), Hint(ROLE_CODE), values.record)

    def statement(self, text: str, values: Values) -> Iterator[Segment]:
        for token in self.token.finditer(text):
            yield from self.read(token, Hint(ROLE_FIELD), values)


def unescaped(text: str) -> str:
    def one(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) == 1:
            return _CONTROLS.get(code, code)
        return chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))

    return _ESCAPE.sub(one, text)


def bytea_or_text(text: str) -> str | bytes:
    return bytes.fromhex(text[2:]) if re.fullmatch(r"\\x(?:[0-9a-fA-F]{2})*+", text) else text
