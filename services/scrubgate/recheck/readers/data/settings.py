"""YAML and TOML: keys, values under their keys, and all that stands between the values."""

import base64
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from scrubgate.recheck.readers.data.values import Values, under
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import Source
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, ROLE_CODE, ROLE_FIELD, ROLE_KEY
from scrubgate.wire import FileFailure, Hint, Segment

_MAX_CHARS = 4 << 20
_MAX_DEPTH = 400
_TOML_STRING_OR_COMMENT = re.compile(
    r'''(?s)(#[^\r\n]*+)|"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:[^"\\]|\\.)*+"|'[^']*+\''''
)
_COMMENT = re.compile(r"#[^\r\n]*+")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")


def resembles(source: Source, head: bytes) -> bool:
    """One that does not parse is read as plain text, and so is a template."""
    if source.extension not in ("yaml", "yml", "toml") and not head.startswith((b"%YAML", b"apiVersion: ")):
        return False
    if source.extension in ("md", "markdown", "log") or len(text := _text_of(source)) > _MAX_CHARS:
        return False
    try:
        return bool(tomllib.loads(text)) if source.extension == "toml" else _is_yaml(text)
    except (ValueError, yaml.YAMLError):
        return False


def _text_of(source: Source) -> str:
    with source.text() as text:
        return text.read(_MAX_CHARS + 1)


def _is_yaml(text: str) -> bool:
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise FileFailure(FAILURE_LIMIT_DEPTH)
        start = event.start_mark.index if event.start_mark else 0
        if isinstance(event, yaml.MappingStartEvent) and text.startswith(("{{", "{%"), start):
            return False
    return any(isinstance(each, yaml.CollectionNode) for each in yaml.compose_all(text, yaml.CSafeLoader))


def read(source: Source, values: Values) -> Iterator[Segment]:
    text = _text_of(source)
    if source.extension == "toml":
        yield from values.read(tomllib.loads(text), Hint(ROLE_FIELD))
        comments: Iterator[str] = iter(_TOML_STRING_OR_COMMENT.findall(text))
    else:
        for document in yaml.compose_all(text, yaml.CSafeLoader):
            yield from _Document(values).read(document, Hint(ROLE_FIELD))
        comments = _beside_the_scalars(text)
    for comment in comments:
        yield from readings(comment, Hint(ROLE_CODE))


def _beside_the_scalars(text: str) -> Iterator[str]:
    position = 0
    for token in yaml.scan(text, yaml.CSafeLoader):
        start, end = token.start_mark.index, token.end_mark.index
        if isinstance(token, yaml.ScalarToken):
            yield text[position:start].strip(" \t\r\n:,[]{}-")
            if token.style in ("|", ">"):
                yield from _COMMENT.findall(text[start:end].splitlines()[0])
            position = end
    yield text[position:]


class _Document:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._seen: set[int] = set()

    def read(self, node: Any, hint: Hint, *, is_encoded: bool = False) -> Iterator[Segment]:
        if isinstance(node, yaml.ScalarNode):
            yield from self._scalar(node, hint, is_encoded=is_encoded)
        elif id(node) not in self._seen:
            self._seen.add(id(node))
            if isinstance(node, yaml.MappingNode):
                yield from self._mapping(node, hint, is_encoded=is_encoded)
            else:
                for item in node.value:
                    yield from self.read(item, hint)

    def _mapping(self, node: Any, hint: Hint, *, is_encoded: bool) -> Iterator[Segment]:
        is_a_secret = any((key.value, value.value) == ("kind", "Secret") for key, value in node.value)
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else ""
            yield from readings(name, Hint(ROLE_KEY)) if name else self.read(key, hint)
            holds_base64 = is_encoded or (is_a_secret and name == "data")
            yield from self.read(value, under(hint, name), is_encoded=holds_base64)

    def _scalar(self, node: Any, hint: Hint, *, is_encoded: bool) -> Iterator[Segment]:
        value = node.value
        if is_encoded or node.tag.endswith(":binary"):
            with suppress(ValueError):
                value = base64.b64decode("".join(value.split()), validate=True)
        if not node.style and isinstance(value, str) and _NUMBER.fullmatch(value):
            return iter(self._values.number(value, hint))
        return self._values.read(value, hint)
