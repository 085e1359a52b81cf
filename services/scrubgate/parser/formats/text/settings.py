"""Edits to YAML and TOML, written so that the file still parses."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from scrubgate.parser.edits import shifted
from scrubgate.parser.walk import Edit, edited

_YAML_PLAIN = r"(?:[^\s:{0}]|:(?=[^\s{0}])|(?!))++"
_YAML_TOKEN = r"""
    (?P<comment>\#[^\r\n]*+)
  | "(?P<double>(?:[^"\\]++|\\.)*+)"? | '(?P<single>(?:[^']++|'')*+)'?
  | (?P<block>[|>][-+\d]{{0,2}}(?=[ \t]*+(?:\#|[\r\n])))
  | (?P<line>[\r\n]++[ ]*+) | [-?:](?!\S) | [!&](?P<name>[^\s,\[\]{{}}]++) | [\[\]{{}},] | [ \t]++
  | (?P<bare>{0}(?:[ \t]++(?!\#){0}|(?!))*+) | .
"""
_IN_BLOCK, _IN_FLOW = (
    re.compile(_YAML_TOKEN.format(_YAML_PLAIN.format(ends)), re.VERBOSE | re.DOTALL)
    for ends in ("", r",\[\]{}")
)
_YAML_NUMBER = re.compile(r"[-+]?[\d_]++(?:\.\d*+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TOML_TOKEN = re.compile(
    r'''(\#[^\r\n]*+)
    | """((?:[^"\\]++|\\.|"(?!"")|(?!))*+)(?:""")? | \'\'\'((?:[^']++|'(?!\'\')|(?!))*+)(?:\'\'\')?
    | "((?:[^"\\\r\n]++|\\.)*+)"? | '([^'\r\n]*+)'?
    | (?P<bare>[\w.:+-]++(?:[ ]\d\d:[\w.:+-]++)?)''',
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"[ \t]*+=")
_BARE_KEY = re.compile(r"[\w.-]++", re.ASCII)


class _Token(NamedTuple):
    start: int
    end: int
    # Spells a token without quotes, given its old and new text. Inside quotes any stand-in is legal.
    spelled: Callable[[str, str], str] | None


def yaml_edited(text: str, edits: list[Edit]) -> str:
    return _edited(text, edits, _yaml_tokens(text))


def toml_edited(text: str, edits: list[Edit]) -> str:
    return _edited(text, edits, _toml_tokens(text))


def _edited(text: str, edits: list[Edit], tokens: Iterable[_Token]) -> str:
    if not edits:
        return text
    written: list[Edit] = []
    first = 0
    # An edit is cut to each token that it touches. What lies between tokens is only syntax.
    for start, end, spelled in tokens:
        while first < len(edits) and edits[first].end <= start:
            first += 1
        inside: list[Edit] = []
        while (index := first + len(inside)) < len(edits) and edits[index].start < end:
            low, high, new = edits[index]
            new = new if start <= low and high <= end else re.split(r"[\r\n]", new)[0]
            inside.append(Edit(max(low, start), min(high, end), re.sub(r"[][]", "", new) if spelled else new))
        if inside and spelled:
            old = text[start:end]
            written.append(Edit(start, end, spelled(old, edited(old, shifted(inside, -start)))))
        else:
            written += inside
    return edited(text, written)


def _yaml_tokens(text: str) -> Iterator[_Token]:
    position = depth = line_start = key_column = 0
    while token := (_IN_FLOW if depth else _IN_BLOCK).match(text, position):
        position = token.end()
        if token[0] in ("[", "{", "]", "}"):
            depth = max(0, depth + (1 if token[0] in "[{" else -1))
        elif token["line"]:
            line_start = token.start() + len(token[0].rstrip(" "))
        elif token["block"]:
            body = re.compile(
                rf"[^\r\n]*+(?:[\r\n]++(?:[ ]{{{key_column + 1}}}[^\r\n]*+|[ ]++(?=[\r\n]))|(?!))*+"
            )
            position = found.end() if (found := body.match(text, position)) else position
            yield _Token(token.end(), position, None)
        elif group := token.lastgroup:
            yield _Token(*token.span(group), {"bare": _yaml_plain, "name": _yaml_name}.get(group))
        if token[0] == "-" or text.startswith(":", position):
            key_column = min(token.start() - line_start, 1024)


def _yaml_plain(old: str, new: str) -> str:
    """A birth date cut to its year must not turn a string into a number."""
    was_string = not (_YAML_NUMBER.fullmatch(old) or _ISO_DATE.match(old))
    return json.dumps(new) if was_string and _YAML_NUMBER.fullmatch(new) else new


def _yaml_name(old: str, new: str) -> str:
    return new


def _toml_tokens(text: str) -> Iterator[_Token]:
    for token in _TOML_TOKEN.finditer(text):
        spelled = _toml_key if _ASSIGNMENT.match(text, token.end()) else _toml_value
        yield _Token(*token.span(token.lastindex or 0), spelled if token["bare"] else None)


def _toml_key(old: str, new: str) -> str:
    return new if _BARE_KEY.fullmatch(new) else json.dumps(new)


def _toml_value(old: str, new: str) -> str:
    if not _is_toml_value(old):
        return _toml_key(old, new)  # A table's name.
    return new if _is_toml_value(new) else json.dumps(new)


def _is_toml_value(text: str) -> bool:
    try:
        tomllib.loads(f"key = {text}")
    except ValueError:
        return False
    return True
