"""A file of resources in JSON: one document, several in a row, or one to a line."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.fhir.elements import Number
from scrubgate.parser.formats.fhir.resources import Resources
from scrubgate.parser.formats.markup.trees import MAX_CHARS, whole_text
from scrubgate.parser.naming import claimed_format
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED, ROLE_LOG
from scrubgate.wire import FileFailure, Hint

_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number, strict=False)
_COMMENT = r"//[^\r\n]*+|/\*.*?\*/"
_NOT_JSON = re.compile(rf'(?s)("(?:[^"\\]++|\\.)*+")|{_COMMENT}|,(?=(?:\s++|{_COMMENT}|(?!))*+[]}}])')
_BLANK = re.compile(r"[\s\ufeff]*")
_INDENT = re.compile(r"[{\[](\r\n?|\n)([ \t]*)")


def walk_json(source: Source, visitor: Visitor) -> Iterator[bytes]:
    resources = Resources(visitor)
    pieces: Iterator[str]
    if _has_one_a_line(source):
        pieces = (_line(line, resources, visitor) for line in _lines(open_text(source).reader))
    else:
        pieces = _documents(whole_text(source), resources)
    # FHIR is always UTF-8. Half of a surrogate pair can only be written as an escape.
    return (piece.encode(errors="backslashreplace") for piece in pieces)


def _has_one_a_line(source: Source) -> bool:
    lines = [line.strip() for line in islice(filter(str.strip, _lines(open_text(source).reader)), 2)]
    if len(lines) < 2 or not lines[0].startswith("{"):
        return False
    return lines[0].endswith("}") or (claimed_format(source) == "jsonl" and lines[1].endswith("}"))


def _lines(reader: IO[str]) -> Iterator[str]:
    while line := reader.readline(MAX_CHARS + 1):
        if len(line) > MAX_CHARS:
            raise FileFailure(FAILURE_LIMIT_SIZE)
        yield line


def _line(line: str, resources: Resources, visitor: Visitor) -> str:
    if line.isspace():
        return line
    with visitor.record() as is_kept:
        if "{" not in line:
            clean = visitor.text(line, Hint(ROLE_LOG))
        elif (parsed := _parsed(line)) is None:
            visitor.left_out(FAILURE_MALFORMED)
            clean = ""
        else:
            clean = "".join(_written(resources.cleaned(each), "", "") + gap for each, gap in parsed)
    return clean if is_kept else ""


def _documents(text: str, resources: Resources) -> Iterator[str]:
    if (parsed := _parsed(text)) is None:
        raise FileFailure(FAILURE_MALFORMED)
    line_break, indent = found.groups() if (found := _INDENT.search(text, 0, 256)) else ("", "")
    for document, gap in parsed:
        yield _written(resources.cleaned(document), line_break, indent) + gap


def _parsed(text: str) -> list[tuple[Any, str]] | None:
    """Each document, and the blank after it. Comments and trailing commas are left out."""
    return _in_a_row(text) or _in_a_row(_NOT_JSON.sub(lambda found: found[1] or "", text))


def _in_a_row(text: str) -> list[tuple[Any, str]] | None:
    documents, position = [], _past_blanks(text, 0)
    while position < len(text):
        try:
            document, end = _DECODER.raw_decode(text, position)
        except ValueError:
            return None
        position = _past_blanks(text, end)
        documents.append((document, text[end:position].replace("\ufeff", "")))
    return documents


def _past_blanks(text: str, position: int) -> int:
    return found.end() if (found := _BLANK.match(text, position)) else position


def _written(value: Any, line_break: str, indent: str) -> str:
    if isinstance(value, Number):
        return value
    if not value or not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    inside = line_break + indent
    if isinstance(value, list):
        items, marks = [_written(item, inside, indent) for item in value], "[]"
    else:
        colon, marks = ": " if line_break else ":", "{}"
        items = [
            _written(key, "", "") + colon + _written(item, inside, indent) for key, item in value.items()
        ]
    return f"{marks[0]}{inside}{f',{inside}'.join(items)}{line_break}{marks[1]}"
