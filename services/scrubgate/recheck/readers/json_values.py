"""JSON and JSON Lines: every key, string and number, repeated keys included."""

import json
from collections.abc import Iterator

from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import HEAD_CHARS, OtherFormatError, Source, lines_of, whole
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_LOG, ROLE_NUMBER
from scrubgate.wire import Hint, Segment


class _Number(str):
    """A number as it is spelled in the file."""


_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=_Number, parse_float=_Number, strict=False)
# An error this near the end of the head may only be a value that the head cuts short.
_CUT_VALUE_CHARS = 32


def resembles(source: Source) -> bool:
    if source.extension in ("jsonl", "ndjson"):
        return True
    head = source.head.lstrip()
    if not head.startswith(("{", "[")):
        return False
    try:
        _, end = _DECODER.raw_decode(head)
    except json.JSONDecodeError as error:
        cut_short = error.pos > len(head) - _CUT_VALUE_CHARS or error.msg.startswith("Unterminated")
        return cut_short and len(source.head) == HEAD_CHARS
    return head[end:].lstrip()[:1] in ("", "{", "[") or head[end] in "\r\n"


def read(source: Source) -> Iterator[Segment]:
    with source.text() as text:
        first_line = next((line for line in lines_of(text) if line.strip()), "")
    if source.extension in ("jsonl", "ndjson") or _values(first_line) is not None:
        return _read_lines(source)
    return _read_document(source)


def in_field(text: str, hint: Hint, record: int) -> Iterator[Segment] | None:
    """For a field of another format. None if it is not one JSON document."""
    values = _values(text)
    return _walk(values, hint.label, hint.path, record) if values and len(values) == 1 else None


def _read_lines(source: Source) -> Iterator[Segment]:
    with source.text() as text:
        for record, line in enumerate((line for line in lines_of(text) if line.strip()), 1):
            values = _values(line)
            if values is None:
                yield from readings(line, Hint(ROLE_LOG), record)
            else:
                yield from _walk(values, "", "", record)


def _read_document(source: Source) -> Iterator[Segment]:
    with source.text() as text:
        values = _values(whole(text))
    if values is None:
        raise OtherFormatError
    yield from _walk(values, "", "", 0)


def _values(text: str) -> list[object] | None:
    """The values that follow one another in the text, or None if it holds anything else."""
    values: list[object] = []
    position = 0
    text = text.strip()
    while position < len(text):
        if text[position] not in '{["':
            return None
        try:
            value, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError:
            return None
        values.append(value)
        while text[position : position + 1].isspace():
            position += 1
    return values


def _walk(value: object, key: str, path: str, record: int) -> Iterator[Segment]:
    if isinstance(value, str):
        role = ROLE_NUMBER if isinstance(value, _Number) else ROLE_FIELD
        yield from readings(value, labelled(role, key, path), record)
    elif isinstance(value, list):
        for item in value:
            yield from _walk(item, key, path, record)
    elif isinstance(value, tuple):
        for member_key, member in value:
            yield from readings(member_key, Hint(ROLE_KEY), record)
            yield from _walk(member, member_key, f"{path}.{member_key}" if path else member_key, record)
