"""JSON Lines, and the lists of objects in a JSON file."""

import json
from collections.abc import Iterator
from typing import Any

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.json.tokens import Token, streamed_tokens, tokens_of
from scrubgate.parser.normalizing.values import Number, Rows, Table, Value, value_of
from scrubgate.parser.walk import Source

_decoded = json.JSONDecoder(parse_int=Number, parse_float=Number, strict=False).decode
_ENDS = ("]", "}", "")  # The last is that of a file which was cut short.


def jsonl_rows(source: Source) -> Rows:
    for line in open_text(source).reader:
        if text := line.strip("\ufeff\x1a\0 \t\r\n"):
            try:
                yield Table(), _row(_decoded(text))
            except json.JSONDecodeError:
                yield Table(), _nearly_a_row(text)


def _nearly_a_row(line: str) -> dict[str, Value]:
    """A trailing comma, inside the object or after it, costs a line nothing."""
    tokens = _telling(tokens_of(line))
    if next(tokens, "") == "{" and line.rstrip(",").endswith("}"):
        row = _row(_value("{", tokens))
        if not any(tokens):
            return row
    return {"_unparsed": line}


def json_rows(source: Source) -> Rows:
    """Read as leniently as it was cleaned: with comments, trailing commas, or documents in a row."""
    tokens = _telling(streamed_tokens(open_text(source).reader.read))
    for opening in tokens:
        yield from _tables_in(opening, tokens, "")


def _telling(tokens: Iterator[Token]) -> Iterator[str]:
    return (token for _, token in tokens if token not in (",", ":") and not token.startswith("/"))


def _tables_in(opening: str, tokens: Iterator[str], path: str) -> Rows:
    if opening == "{":
        for key in _until_the_end(tokens):
            yield from _tables_in(next(tokens, ""), tokens, f"{path}{'.' * bool(path)}{_scalar(key)}")
    elif opening == "[":
        is_a_table = None
        for token in _until_the_end(tokens):
            is_a_table = token == "{" if is_a_table is None else is_a_table
            if is_a_table:
                yield Table(path), _row(_value(token, tokens))
            else:
                yield from _tables_in(token, tokens, path)


def _until_the_end(tokens: Iterator[str]) -> Iterator[str]:
    while (token := next(tokens, "")) not in _ENDS:
        yield token


def _value(token: str, tokens: Iterator[str]) -> Any:
    if token == "{":
        return {str(_scalar(key)): _value(next(tokens, ""), tokens) for key in _until_the_end(tokens)}
    return [_value(each, tokens) for each in _until_the_end(tokens)] if token == "[" else _scalar(token)


def _scalar(token: str) -> Any:
    try:
        return _decoded(token or "null")
    except json.JSONDecodeError:
        return token.removeprefix('"')


def _row(value: Any) -> dict[str, Value]:
    if not isinstance(value, dict):
        return {"_value": value_of(value)}
    return {key: value_of(each) for key, each in value.items()}
