"""Dates in a URL or an escaped string: read without the escapes, and written back with the same ones."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator

_PERCENT = "%(?:25){0,2}"
_ESCAPE = (
    rf"{_PERCENT}(?:[2-7][0-9a-f]|[cd][0-9a-f]{_PERCENT}[89ab][0-9a-f]|e[0-9a-f](?:{_PERCENT}[89ab][0-9a-f]){{2}})"
    r"|&(?:#\d{2,5}|#x[0-9a-f]{2,4}|nbsp|sol|[a-z](?:uml|acute|circ));|\\{1,4}/|\\u00[2-9a-f][0-9a-f]"
)
_ESCAPES = re.compile(_ESCAPE, re.IGNORECASE)
_ESCAPES_AND_PLUS = re.compile(rf"{_ESCAPE}|\+", re.IGNORECASE)
_PLUS_IN_A_QUERY = re.compile(r"=[^\s+=]*+\+")
_QUERY = re.compile(r"[?&;][\w.%\[\]-]{1,64}+=\S*+|(?<!\S)[\w.-]{1,64}+=\S*+")
_OFFSET = re.compile(r"\+(?:0\d|1[0-4])(?::|%3a)?[034][05](?![\d:]|%3a)", re.IGNORECASE)
_BEFORE_OFFSET = re.compile(r"(?:(?::|%3a|t\d{4})\d\d(?:\.\d+)?|gmt|utc|\+|%20)$", re.IGNORECASE)
_LONGEST_CLOCK = 20
_ENTITIES = {"nbsp": "\xa0", "sol": "/"}
_ACCENTS = {"uml": "\u0308", "acute": "\u0301", "circ": "\u0302"}


def may_be_escaped(text: str) -> bool:
    return "%" in text or "&" in text or "\\" in text or ("+" in text and bool(_PLUS_IN_A_QUERY.search(text)))


class Unescaped:
    """A plus is a space within a query, or everywhere if `is_query` says the text was cut from one."""

    def __init__(self, source: str, *, is_query: bool = False) -> None:
        self._places: list[int] = []  # Of each unescaped character.
        self._lost = [0]  # How many characters the escapes before each place have lost.
        self._spellings: dict[str, str] = {}
        self.text, self._literals = source, [source]
        if may_be_escaped(source) or (is_query and "+" in source):
            self._unescape(source, is_query)

    def _unescape(self, source: str, is_query: bool) -> None:
        literals, pieces, position = [], [], 0
        for escape in _escapes(source, is_query):
            character = _character(escape[0])
            if (
                len(character) != 1
                or character == "\ufffd"
                or (not character.isprintable() and not character.isspace())
            ):
                continue
            literals.append(source[position : escape.start()])
            pieces += [literals[-1], character]
            self._places.append(escape.start() - self._lost[-1])
            self._lost.append(self._lost[-1] + len(escape[0]) - 1)
            self._spellings.setdefault(character, escape[0])
            position = escape.end()
        self.text = "".join(pieces) + source[position:]
        self._literals = [*literals, source[position:]]

    def source_offset(self, offset: int) -> int:
        return offset + self._lost[bisect_left(self._places, offset)]

    def escaped_alike(self, new: str) -> str:
        """`new`, with each character spelled as the source spelled it."""
        if not self._spellings:
            return new
        is_url = any(spelling[0] in "%+" for spelling in self._spellings.values())
        as_written = {character: character for character in "".join(self._literals)}
        known = as_written | self._spellings
        return "".join(known.get(each) or (_percent_encoded(each) if is_url else each) for each in new)


def _escapes(source: str, is_query: bool) -> Iterator[re.Match[str]]:
    position = 0
    if "+" in source:
        for start, end in [(0, len(source))] if is_query else (run.span() for run in _QUERY.finditer(source)):
            yield from _ESCAPES.finditer(source, position, start)
            yield from (each for each in _ESCAPES_AND_PLUS.finditer(source, start, end) if not _is_sign(each))
            position = end
    yield from _ESCAPES.finditer(source, position)


def _is_sign(plus: re.Match[str]) -> bool:
    """Many programs leave the plus of `09:12:00+02:00` unescaped."""
    source, at = plus.string, plus.start()
    return bool(_OFFSET.match(source, at) and _BEFORE_OFFSET.search(source, max(0, at - _LONGEST_CLOCK), at))


def _character(escape: str) -> str:
    match escape[0]:
        case "+":
            return " "
        case "%":
            return bytes.fromhex(re.sub(f"{_PERCENT}(?=[^%]{{2}})", "", escape)).decode(errors="replace")
        case "&":
            return _entity(escape[1:-1])
    return "/" if escape.endswith("/") else chr(int(escape[2:], 16))


# The engine imports no urllib, and the orchestrator, which shifts dates, no html.
def _percent_encoded(character: str) -> str:
    is_safe = character.isascii() and (character.isalnum() or character in "-._~")
    return character if is_safe else "".join(f"%{byte:02X}" for byte in character.encode())


def _entity(name: str) -> str:
    if name.startswith("#"):
        return chr(int(name[2:], 16) if name[1] in "xX" else int(name[1:]))
    return _ENTITIES.get(name.lower()) or unicodedata.normalize("NFC", name[0] + _ACCENTS[name[1:].lower()])
