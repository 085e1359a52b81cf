"""The walk over JSON values.

It also takes comments, trailing commas and a text that stops short, so that a settings file or a
cut-off export is still read under its keys.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.formats.json import prepared
from scrubgate.parser.formats.json.siblings import Siblings
from scrubgate.parser.formats.json.slack import Slack
from scrubgate.parser.formats.json.tokens import Token, tokens_of
from scrubgate.parser.walk import Edit, Visitor, edited
from scrubgate.v1.common_pb2 import (
    FAILURE_LIMIT_DEPTH,
    FAILURE_MALFORMED,
    ROLE_CODE,
    ROLE_FIELD,
    ROLE_KEY,
    ROLE_NUMBER,
)
from scrubgate.wire import FileFailure, Hint

_MAX_DEPTH = 200
_MAX_PATH_CHARS = 1024
_MAX_REMEMBERED_KEYS = 4096
_MAX_TOKENS_AHEAD = 4096
_MAX_CHARS_AHEAD = 1 << 20
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_LITERALS = {"null", "NaN", "Infinity", "-Infinity"}
_ESCAPE = re.compile(r'\\u(?i:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|[0-9a-f]{4})|\\["\\/bfnrt]')


class _Place(NamedTuple):
    label: str = ""
    path: str = ""
    depth: int = 0
    # Set on an array of rows, and on each of its rows.
    columns: Sequence[str] = ()
    is_row: bool = False
    is_in_a_string: bool = False

    def under(self, key: str) -> "_Place":
        path = f"{self.path}.{key}" if self.path else key
        return _Place(key, path[:_MAX_PATH_CHARS], self.depth, (), False, self.is_in_a_string)

    def elements(self) -> Iterator["_Place"]:
        if not self.is_row:
            return repeat(self._replace(is_row=True) if self.columns else self)
        names = (name or f"#{number}" for number, name in enumerate(chain(self.columns, repeat("")), 1))
        return map(self.under, names)


def is_json(text: str) -> bool:
    """Whether this is exactly one object or array."""
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(text, parse_int=str)
    except ValueError:
        return False
    return True


class JsonWalk:
    def __init__(self, visitor: Visitor, *, is_slack: bool = False, is_prepared: bool = False) -> None:
        self._is_prepared = is_prepared
        self._visitor = visitor
        self._slack = Slack(visitor) if is_slack else None
        # A key is handed over once, not once a record: raw token -> its text and its clean token.
        self._keys: dict[str, tuple[str, str]] = {}

    def rewritten(self, tokens: Iterator[Token]) -> Iterator[str]:
        cursor = _Cursor(tokens, self._visitor)
        while cursor.token:
            if cursor.token not in ("{", "["):
                raise FileFailure(FAILURE_MALFORMED)
            yield from self._value(cursor, _Place())
        yield cursor.blank

    def field_edits(self, text: str, hint: Hint) -> list[Edit]:
        """For a field of another format, which may hold JSON."""
        return self._string_edits(text, _Place(hint.label, hint.path), _Cursor(iter(()), self._visitor))

    def _value(self, cursor: "_Cursor", place: _Place) -> Iterator[str]:
        if cursor.token not in ("{", "["):
            return iter((self._scalar(cursor, place),))
        if place.depth >= _MAX_DEPTH:
            raise FileFailure(FAILURE_LIMIT_DEPTH)
        inside = _Place(place.label, place.path, place.depth + 1, *place[3:])
        if cursor.token == "[":
            return self._array(cursor, inside)
        is_a_person = self._is_prepared and prepared.is_a_person(place.path)
        return self._person(cursor, inside) if is_a_person else self._object(cursor, inside)

    def _person(self, cursor: "_Cursor", place: _Place) -> Iterator[str]:
        with self._visitor.person():
            yield from self._object(cursor, place)

    def _object(self, cursor: "_Cursor", place: _Place) -> Iterator[str]:
        yield cursor.take()
        siblings = Siblings(cursor.ahead, _decoded)
        while cursor.token not in ("}", ""):
            blank, token = cursor.advance()
            key, clean_token = self._keys.get(token) or self._new_key(token, cursor)
            yield blank + clean_token + cursor.expect(":")
            member = place.under(key)
            name, columns = siblings.of(key, cursor.token)
            if name or columns:
                member = member.under(name) if name else member._replace(columns=columns)
            yield from self._value(cursor, member)
            if cursor.token != "}":
                yield cursor.expect(",")
        yield cursor.take()

    def _array(self, cursor: "_Cursor", place: _Place) -> Iterator[str]:
        yield cursor.take()
        # A comma waits for the next element that is kept.
        comma = ""
        elements = place.elements()
        while cursor.token not in ("]", ""):
            kept = True
            if not place.is_in_a_string and (place.depth == 1 or cursor.token == "{"):
                with self._visitor.record() as kept:
                    yield comma if kept else ""
                    yield from (piece for piece in self._value(cursor, next(elements)) if kept)
            else:
                yield comma
                yield from self._value(cursor, next(elements))
            following = "" if cursor.token == "]" else cursor.expect(",")
            if kept or not following:
                comma = following
        yield comma + cursor.take()

    def _new_key(self, token: str, cursor: "_Cursor") -> tuple[str, str]:
        clean_token = _string(token, cursor, lambda text: self._edits(text, Hint(ROLE_KEY), cursor))
        entry = (_decoded(token[1:-1]), clean_token)
        if len(self._keys) < _MAX_REMEMBERED_KEYS:
            self._keys[token] = entry
        return entry

    def _scalar(self, cursor: "_Cursor", place: _Place) -> str:
        blank, token = cursor.advance()
        if self._is_prepared and prepared.is_left_out(place.path):
            return blank + "null"
        if token.startswith('"'):
            return blank + _string(token, cursor, lambda text: self._string_edits(text, place, cursor))
        if token in ("true", "false"):
            is_kept = self._visitor.keeps_flag(token == "true", Hint(ROLE_NUMBER, place.label, place.path))
            return blank + (token if is_kept else "null")
        if token in _LITERALS:
            return blank + token
        if cursor.token and not _NUMBER.fullmatch(token):
            raise FileFailure(FAILURE_MALFORMED)
        clean = self._visitor.text(token, Hint(ROLE_NUMBER, place.label, place.path))
        return blank + (clean if clean in (token, "null") or _NUMBER.fullmatch(clean) else json.dumps(clean))

    def _edits(self, text: str, hint: Hint, cursor: "_Cursor") -> list[Edit]:
        if self._is_prepared:
            return prepared.field_edits(text, hint, self._visitor)
        if self._slack:
            return self._slack.edits(text, hint, cursor.ahead)
        return self._visitor.edits(text, hint)

    def _string_edits(self, text: str, place: _Place, cursor: "_Cursor") -> list[Edit]:
        if not is_json(text):
            return self._edits(text, Hint(ROLE_FIELD, place.label, place.path), cursor)
        # No record starts in a string, so the inner text keeps its tokens, one for one.
        inner = place._replace(depth=place.depth + 2, is_in_a_string=True)
        clean = "".join(self._value(_Cursor(tokens_of(text), self._visitor), inner))
        edits = []
        position = 0
        for (blank, old), (_, new) in zip(tokens_of(text), tokens_of(clean), strict=False):
            position += len(blank) + len(old)
            if new != old:
                edits.append(Edit(position - len(old), position, new))
        return edits


class _Cursor:
    """The next token, and the blank before it with any comments already cleaned."""

    def __init__(self, tokens: Iterator[Token], visitor: Visitor) -> None:
        self._tokens = tokens
        self._visitor = visitor
        self._peeked: deque[Token] = deque()
        self.blank = self.token = ""
        self.advance()

    def advance(self) -> Token:
        passed = (self.blank, self.token)
        self.blank, self.token = self._peeked.popleft() if self._peeked else next(self._tokens, ("", ""))
        if self.token.startswith("/"):
            self._absorb_comments()
        return passed

    def _absorb_comments(self) -> None:
        pieces = [self.blank]
        while self.token.startswith(("//", "/*")):
            pieces.append(self._visitor.text(self.token, Hint(ROLE_CODE)))
            blank, self.token = self._peeked.popleft() if self._peeked else next(self._tokens, ("", ""))
            pieces.append(blank)
        self.blank = "".join(pieces)

    def ahead(self) -> Iterator[str]:
        """This token and those after it, without comments and without passing any."""
        yield self.token
        characters = 0
        for index in range(_MAX_TOKENS_AHEAD):
            if index == len(self._peeked):
                self._peeked.append(next(self._tokens, ("", "")))
            blank, token = self._peeked[index]
            characters += len(blank) + len(token)
            if not token or characters > _MAX_CHARS_AHEAD:
                return
            if not token.startswith("/"):
                yield token

    def take(self) -> str:
        blank, token = self.advance()
        return blank + token

    def expect(self, mark: str) -> str:
        if self.token not in (mark, ""):
            raise FileFailure(FAILURE_MALFORMED)
        return self.take()


def _string(token: str, cursor: _Cursor, edits_of: Callable[[str], list[Edit]]) -> str:
    body = token[1:-1]
    closed = len(token) > 1 and token[-1] == '"' and (len(body) - len(body.rstrip("\\"))) % 2 == 0
    if token[0] != '"' or (cursor.token and not closed):
        raise FileFailure(FAILURE_MALFORMED)
    raw, closing = (body, '"') if closed else (token[1:], "")
    if "\\" in raw:
        return f'"{rewrite_escaped(raw, _ESCAPE, _unescape, _escape, edits_of)}{closing}'
    if edits := edits_of(raw):
        return f'"{edited(raw, (Edit(start, end, _escape(new)) for start, end, new in edits))}{closing}'
    return token


def _decoded(raw: str) -> str:
    return _ESCAPE.sub(lambda found: _unescape(found[0]), raw[:_MAX_PATH_CHARS])


def _unescape(escape: str) -> str:
    return str(json.loads(f'"{escape}"'))


def _escape(text: str) -> str:
    return json.dumps(text)[1:-1]
