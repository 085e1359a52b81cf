"""A file of JSON: one document, several in a row, or one to a line."""

import re
from collections.abc import Iterator
from typing import IO

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.json.prepared import is_prepared
from scrubgate.parser.formats.json.slack import is_slack
from scrubgate.parser.formats.json.tokens import MAX_TOKEN_CHARS, streamed_tokens, tokens_of
from scrubgate.parser.formats.json.values import JsonWalk, is_json
from scrubgate.parser.visitors import Rehearsal
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, ROLE_LOG
from scrubgate.wire import FileFailure, Hint


def looks_like_json(head: str) -> bool:
    first = next(token for _, token in tokens_of(head) if not token.startswith(("//", "/*")))
    return first in ("{", "[")


def looks_like_jsonl(head: str, *, named_so: bool) -> bool:
    lines = [line for line in re.split(r"[\r\n]+", head)[:200] if line.strip()]
    whole = [line for line in lines if is_json(line)]
    # A lone line may be longer than the head.
    if named_so and (len(lines) == 1 or (whole and whole[0] == lines[0])):
        return lines[0].lstrip().startswith(("{", "["))
    # The elements of an array, written one to a line, are not whole: a comma follows each.
    return len(whole) >= 2 and len(whole) > len(lines) / 2


def walk_json(source: Source, visitor: Visitor) -> Iterator[bytes]:
    walk = JsonWalk(visitor, is_slack=is_slack(source.file), is_prepared=is_prepared(source.file))
    text = open_text(source)
    return text.encode(walk.rewritten(streamed_tokens(text.reader.read)))


def walk_jsonl(source: Source, visitor: Visitor) -> Iterator[bytes]:
    walk = JsonWalk(visitor, is_slack=is_slack(source.file), is_prepared=is_prepared(source.file))
    text = open_text(source)
    return text.encode(_lines(text.reader, walk, visitor))


def _lines(reader: IO[str], walk: JsonWalk, visitor: Visitor) -> Iterator[str]:
    while line := reader.readline(MAX_TOKEN_CHARS):
        if len(line) == MAX_TOKEN_CHARS:
            raise FileFailure(FAILURE_LIMIT_SIZE)
        if line.isspace():
            yield line
            continue
        with visitor.record() as kept:
            if is_json(line) or _is_nearly_json(line):
                clean = "".join(walk.rewritten(tokens_of(line)))
            else:
                clean = visitor.text(line, Hint(ROLE_LOG))
        if kept:
            yield clean


def _is_nearly_json(line: str) -> bool:
    """A line that was cut short, or has a trailing comma, still has its keys."""
    if not line.lstrip("\ufeff").lstrip().startswith("{"):
        return False
    try:
        "".join(JsonWalk(Rehearsal()).rewritten(tokens_of(line)))
    except FileFailure:
        return False
    return True
