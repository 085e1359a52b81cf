"""PDF's objects and content streams, as Python values. A string is bytes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

Dict = dict[str, Any]

_REGULAR = rb"[^\0\t\n\f\r ()<>\[\]{}/%]"
_TOKEN = re.compile(
    rb"(?s)[\0\t\n\f\r ]*+(?:([-+.\d]++)|\(((?:[^()\\]++|\\.)*+)\)|/(R*+)|(<<|\[)|(>>|\])|<([^<>]*+)>"
    rb"|(R++)|(\()|%[^\r\n]*+|.)".replace(b"R", _REGULAR)
)
_NUMBER, _STRING, _NAME, _OPEN, _CLOSE, _HEX, _WORD, _NESTED_STRING = range(1, 9)
_CONSTANTS = {b"true": True, b"false": False, b"null": None}
_STRING_MARK = re.compile(rb"(?s)\\.|[()]")
_ESCAPE = re.compile(rb"(?s)\\(?:([0-7]{1,3})|\r\n?|\n|(.))")
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}
_INLINE_END = re.compile(rb"[\s>\0]?EI(?=\s[\s -~]{10}|(?:\s[\s -~]{0,10})?\Z)")
_LARGEST = 1e9


class Name(str):
    """Each character is one byte of the name."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Ref:
    number: int


def operations(data: bytes) -> Iterator[tuple[bytes, list[Any]]]:
    """Each operator with its operands. An inline picture is `ID`, with its dictionary and its data."""
    operands: list[Any] = []
    outer: list[list[Any]] = []
    position = 0
    while token := _TOKEN.match(data, position):
        position = token.end()
        kind = token.lastindex or 0
        if kind == _NUMBER:
            operands.append(_number(token[kind]))
        elif kind == _WORD:
            word = token[kind]
            if word in _CONSTANTS or word == b"R":
                _add_constant(word, operands)
                continue
            if word == b"ID":
                operands, position = _inline_picture(data, position, operands)
            yield word, operands
            operands, outer = [], []
        elif kind == _OPEN:
            outer.append(operands)
            operands = []
        elif kind == _CLOSE and outer:
            inner, operands = operands, outer.pop()
            operands.append(inner if token[kind] == b"]" else _dictionary(inner))
        elif kind == _NESTED_STRING:
            start, position = position, _string_end(data, position)
            operands.append(_string(data[start : position - 1]))
        elif kind in _SIMPLE:
            operands.append(_SIMPLE[kind](token[kind]))


def parsed(data: bytes) -> Any:
    operands = next(operations(data + b" end"), (b"", []))[1]
    return operands[0] if operands else None


def spelled(value: Any, number_of: Callable[[Any], int] = id) -> bytes:
    """Whatever is not a direct object is written as a reference to its `number_of`."""
    match value:
        case bool() | None:
            return b"null" if value is None else str(value).lower().encode()
        case int():
            return b"%d" % value
        case float():
            return (b"%.6f" % value).rstrip(b"0").rstrip(b".") if abs(value) < _LARGEST else b"0"
        case bytes():
            return b"<%b>" % value.hex().encode()
        case str():
            return _spelled_name(value)
        case list() | tuple():
            return b"[%b]" % b" ".join([spelled(each, number_of) for each in value])
        case dict():
            entries = ((key, each) for key, each in value.items() if each is not None)
            return b"<<%b>>" % b" ".join(spelled(each, number_of) for entry in entries for each in entry)
    return b"%d 0 R" % number_of(value)


def are_numbers(values: object, count: int | None = None) -> bool:
    return (
        isinstance(values, list)
        and count in (None, len(values))
        and all(type(each) in (int, float) for each in values)
    )


def string_of(text: str) -> bytes:
    return text.encode() if text.isascii() else b"\xfe\xff" + text.encode("utf_16_be", "replace")


@lru_cache(4096)
def _spelled_name(name: str) -> bytes:
    return b"/" + re.sub(rb"[^\w+,.*-]", lambda odd: b"#%02X" % odd[0][0], name.encode("latin_1", "replace"))


@lru_cache(1 << 16)
def _number(token: bytes) -> float:
    try:
        value = float(token)
    except ValueError:
        return 0
    return 0 if abs(value) > _LARGEST else value if b"." in token else int(value)


def _name(token: bytes) -> Name:
    if b"#" in token:
        token = re.sub(rb"#([0-9a-fA-F]{2})", lambda found: bytes.fromhex(found[1].decode()), token)
    return Name(token.decode("latin_1"))


def _string(token: bytes) -> bytes:
    return _ESCAPE.sub(_unescaped, token) if b"\\" in token else token


def _unescaped(escape: re.Match[bytes]) -> bytes:
    if escape[1]:
        return bytes([int(escape[1], 8) & 255])
    return _ESCAPED.get(escape[2], escape[2] or b"")


def _hex(token: bytes) -> bytes:
    digits = re.sub(rb"[^0-9a-fA-F]", b"", token).decode()
    return bytes.fromhex(digits + "0" * (len(digits) % 2))


_SIMPLE: dict[int, Callable[[bytes], Any]] = {_STRING: _string, _NAME: _name, _HEX: _hex}


def _string_end(data: bytes, position: int) -> int:
    depth = 1
    for mark in _STRING_MARK.finditer(data, position):
        depth += (mark[0] == b"(") - (mark[0] == b")")
        if not depth:
            return mark.end()
    return len(data)


def _add_constant(word: bytes, operands: list[Any]) -> None:
    if word in _CONSTANTS:
        operands.append(_CONSTANTS[word])
    elif are_numbers(operands[-2:], 2):
        operands[-2:] = [Ref(int(operands[-2]))]


def _dictionary(items: list[Any]) -> Dict:
    return {key: value for key, value in zip(items[::2], items[1::2], strict=False) if isinstance(key, Name)}


def _inline_picture(data: bytes, position: int, operands: list[Any]) -> tuple[list[Any], int]:
    end = _INLINE_END.search(data, position + 1)
    stop, after = (end.end() - 2, end.end()) if end else (len(data), len(data))
    return [_dictionary(operands), data[position + 1 : stop]], after
