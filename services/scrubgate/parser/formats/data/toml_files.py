"""TOML, edited in place: each value is read under its key, and written so that the file still parses."""

import json
import re
import tomllib
from collections.abc import Iterator

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.data.fields import ISO_DAY, NUMBER
from scrubgate.parser.formats.data.settings import Settings, under
from scrubgate.parser.walk import Planted, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_FIELD
from scrubgate.wire import FileFailure, Hint

_STRING = r'"""(?:[^"\\]++|\\.|"(?!"")|(?!))*+"{3,5}|'
_STRING += r"""\'\'\'(?:[^']++|'(?!\'\')|(?!))*+'{3,5}|"(?:[^"\\]++|\\.)*+"|'[^']*+\'"""
_BLANK = re.compile(r"(?:\s++|#[^\r\n]*+)*+")
_KEY = re.compile(rf"{_STRING}|[\w-]++", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|[\w.:+-]++(?: \d\d:[\w.:+-]++)?", re.DOTALL)
_BARE_KEY = re.compile(r"[\w-]++", re.ASCII)
_WORDS = ("inf", "nan")


def parses_as_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except ValueError:
        return False
    return True


def walk_toml(source: Source, visitor: Visitor) -> Iterator[bytes]:
    file = open_text(source)
    clean = "".join(_Toml(file.reader.read(), visitor).rewritten())
    if not parses_as_toml(clean):
        raise FileFailure(FAILURE_MALFORMED)
    return file.encode([clean])


class _Toml:
    """The text is known to parse."""

    def __init__(self, text: str, visitor: Visitor) -> None:
        self._text = text
        self._position = 0
        self._settings = Settings(visitor)

    def rewritten(self) -> Iterator[str]:
        table = Hint(ROLE_FIELD)
        yield self._blank()
        while self._next():
            if self._next() != "[":
                yield from self._pair(table)
                continue
            while self._next() == "[":
                yield self._mark()
            keys, table = self._keys(Hint(ROLE_FIELD))
            yield keys
            while self._next() == "]":
                yield self._mark()

    def _next(self) -> str:
        return self._text[self._position : self._position + 1]

    def _take(self, pattern: re.Pattern[str]) -> str:
        if (found := pattern.match(self._text, self._position)) is None:
            raise FileFailure(FAILURE_MALFORMED)
        self._position = found.end()
        return found[0]

    def _blank(self) -> str:
        blank = self._take(_BLANK)
        comments = blank.strip()
        return blank.replace(comments, self._settings.fields.comment(comments), 1) if comments else blank

    def _mark(self) -> str:
        self._position += 1
        return self._text[self._position - 1] + self._blank()

    def _keys(self, hint: Hint) -> tuple[str, Hint]:
        raw = self._take(_KEY)
        old = _string_value(raw) if raw[0] in "\"'" else raw
        if (new := self._settings.key(old)) != old:
            raw = new if _BARE_KEY.fullmatch(new) else _string(new, "")
        written, hint = raw + self._blank(), under(hint, old)
        if self._next() != ".":
            return written, hint
        written += self._mark()
        rest, hint = self._keys(hint)
        return written + rest, hint

    def _pair(self, table: Hint) -> Iterator[str]:
        keys, hint = self._keys(table)
        yield keys + self._mark()
        yield from self._value(hint)

    def _value(self, hint: Hint) -> Iterator[str]:
        closing = {"[": "]", "{": "}"}.get(self._next())
        if closing is None:
            yield self._scalar(self._take(_SCALAR), hint) + self._blank()
            return
        yield self._mark()
        while self._next() != closing:
            yield from self._value(hint) if closing == "]" else self._pair(hint)
            if self._next() == ",":
                yield self._mark()
        yield self._mark()

    def _scalar(self, raw: str, hint: Hint) -> str:
        if raw[0] in "\"'":
            old = _string_value(raw)
            new = self._settings.value(old, hint, is_typed=False)
            return raw if new == old else _string(new, raw)
        if raw in ("true", "false"):
            return raw if self._settings.fields.keeps_flag(raw == "true", hint) else '""'
        if raw.lstrip("+-") in _WORDS:
            return raw
        old = raw.replace("_", "")
        if NUMBER.fullmatch(old):
            new = self._settings.fields.numeral(old, hint)
        else:
            new = self._settings.value(old, hint, is_typed=bool(ISO_DAY.match(old)))
        return raw if new == old else new if parses_as_toml(f"key = {new}") else _string(new, "")


def _string_value(raw: str) -> str:
    return str(tomllib.loads(f"key = {raw}")["key"])


def _string(value: str, like: str) -> str:
    """In the quotes that it had, if they can hold it."""
    quote = like[:3] if like[:3] in ('"""', "'''") else like[:1]
    line_end = "\r\n" if "\r\n" in like else "\n"
    opening = quote + line_end * (len(quote) == 3 and like[3] in "\r\n")
    same = opening + value.replace("\n", line_end) + quote
    if quote and parses_as_toml(f"key = {same}") and _string_value(same) == value:
        return same
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def toml_canary(planted: Planted) -> bytes:
    escaped_ssn = "".join(f"\\u{ord(character):04x}" for character in planted.ssn)
    return (
        f"# Kept by {planted.email}\n"
        f'[[staff]]\nfull_name = "{planted.name}"\nids = [{{ ssn = "{escaped_ssn}" }}]\n'
        f"note = '''\nRing {planted.phone}\n'''\nbank.iban = '{planted.iban}'\n"
    ).encode()
