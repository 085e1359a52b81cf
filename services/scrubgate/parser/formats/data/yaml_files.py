"""YAML, edited in place: each scalar is read under its key, and written so that it is still one scalar."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.data.fields import NUMBER
from scrubgate.parser.formats.data.settings import Settings, under
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.walk import Edit, Planted, Source, Visitor, edited
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_MALFORMED, ROLE_FIELD
from scrubgate.wire import FileFailure, Hint

_MAX_DEPTH = 200
_OPENINGS = (
    yaml.BlockMappingStartToken,
    yaml.BlockSequenceStartToken,
    yaml.FlowMappingStartToken,
    yaml.FlowSequenceStartToken,
)
_CLOSINGS = (yaml.BlockEndToken, yaml.FlowMappingEndToken, yaml.FlowSequenceEndToken)
_NAMED = (yaml.AnchorToken, yaml.AliasToken, yaml.TagToken, yaml.DirectiveToken)
_COMMENTS = re.compile(r"#[^\r\n]*+(?:\s++#[^\r\n]*+|(?!))*+")
_LINE = re.compile(r"[^\r\n]*+(\r\n?|\n)?")
_PLAIN = re.compile(r"\w[\w@/+~.-]*+(?:(?: |:(?=\w))[\w@/+~.-]++|(?!))*+")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NAMING_KEYS = ("question", "field", "label", "name", "key", "parameterkey")
_VALUE_KEYS = ("value", "values", "answer", "default", "parametervalue")
_WORDS = ("", "~", "null", "true", "false", "yes", "no", "on", "off")
_TAG = "tag:yaml.org,2002:"


def parses_as_yaml(text: str) -> bool:
    """A template may parse too, with `{{ name }}` as a mapping whose key is a mapping."""
    try:
        tokens = _tokens(text)
        documents = list(yaml.compose_all(text, yaml.CSafeLoader))
    except yaml.YAMLError:
        return False
    braces = (each.start_mark.index for each in tokens if isinstance(each, yaml.FlowMappingStartToken))
    has_structure = any(isinstance(each, yaml.CollectionNode) for each in documents)
    return has_structure and not any(text.startswith(("{{", "{%"), index) for index in braces)


def _tokens(text: str) -> list[Any]:
    tokens, depth = [], 0
    for token in yaml.scan(text, yaml.CSafeLoader):
        depth += isinstance(token, _OPENINGS) - isinstance(token, _CLOSINGS)
        if depth > _MAX_DEPTH:
            raise FileFailure(FAILURE_LIMIT_DEPTH)
        tokens.append(token)
    return tokens


def walk_yaml(source: Source, visitor: Visitor) -> Iterator[bytes]:
    file = open_text(source)
    text = file.reader.read()
    clean = edited(text, _Yaml(text, visitor).edits())
    if clean != text and _shape(clean) != _shape(text):
        raise FileFailure(FAILURE_MALFORMED)
    return file.encode([clean])


def _shape(text: str) -> list[type] | None:
    try:
        return [type(event) for event in yaml.parse(text, yaml.CSafeLoader)]
    except yaml.YAMLError:
        return None


class _Yaml:
    def __init__(self, text: str, visitor: Visitor) -> None:
        self._text = text
        self._visitor = visitor
        self._settings = Settings(visitor)
        self._tokens = _tokens(text)
        # A node's own start takes in its anchor and its tag.
        self._starts = {
            each.end_mark.index: each.start_mark.index
            for each in self._tokens
            if isinstance(each, yaml.ScalarToken)
        }
        self._edits: dict[int, Edit] = {}
        self._walked: set[int] = set()
        self._held: list[range] = []
        self._is_kept = True

    def edits(self) -> list[Edit]:
        documents = list(yaml.compose_all(self._text, yaml.CSafeLoader))
        for document in documents:
            self._node(document, Hint(ROLE_FIELD))
        position = 0
        for token in self._tokens:
            start, end = token.start_mark.index, token.end_mark.index
            self._comments(position, start)
            if isinstance(token, _NAMED):
                self._write(start, end, self._text[start] + self._settings.name(self._text[start + 1 : end]))
            elif isinstance(token, yaml.ScalarToken) and token.style in ("|", ">"):
                self._comments(start, self._body_start(start))
            position = max(position, end)
        return sorted(self._edits.values())

    def _comments(self, start: int, end: int) -> None:
        for found in _COMMENTS.finditer(self._text, start, end) if start < end else ():
            clean = self._settings.fields.comment(found[0])
            self._write(*found.span(), "#" if any(found.start() in each for each in self._held) else clean)

    def _write(self, start: int, end: int, new: str) -> None:
        """A scalar with aliases is read under each of their keys, and the first change stands."""
        if new != self._text[start:end]:
            self._edits.setdefault(start, Edit(start, end, new))

    def _node(self, node: Any, hint: Hint) -> None:
        if isinstance(node, yaml.ScalarNode):
            self._scalar(node, hint)
        elif id(node) not in self._walked:
            self._walked.add(id(node))
            if isinstance(node, yaml.MappingNode):
                self._mapping(node, hint)
            else:
                for item in node.value:
                    self._item(item, hint)

    def _item(self, node: Any, hint: Hint) -> None:
        """A mapping in a list is a record. One that is held keeps its keys and loses its values."""
        if not isinstance(node, yaml.MappingNode):
            return self._node(node, hint)
        was_kept = self._is_kept
        with self._visitor.record() as kept:
            self._is_kept = was_kept and kept
            self._node(node, hint)
        self._is_kept = was_kept
        if not kept:
            self._held.append(range(node.start_mark.index, node.end_mark.index))
        return None

    def _mapping(self, node: Any, hint: Hint) -> None:
        scalars = {
            key.value.lower(): each.value
            for key, each in node.value
            if isinstance(key.value, str) and isinstance(each.value, str)
        }
        name = next(filter(None, map(scalars.get, _NAMING_KEYS)), "")
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self._node(key, hint)
                self._node(value, hint)
                continue
            self._rewrite(key, self._settings.key(key.value))
            inner = hint if key.tag == f"{_TAG}merge" else under(hint, key.value)
            if scalars.get("kind") == "Secret" and key.value in ("data", "stringData"):
                inner = inner._replace(kind="secret")
            self._node(value, under(inner, name) if name and key.value.lower() in _VALUE_KEYS else inner)

    def _scalar(self, node: Any, hint: Hint) -> None:
        sort, old = node.tag.removeprefix(_TAG), node.value
        if sort == "binary":
            data = lenient_base64(old.encode())
            new = old if (clean := self._settings.fields.blob(data, hint)) == data else _base64(clean)
        elif hint.kind and "stringData." not in hint.path:
            new = self._encoded_secret(old, hint)
        elif sort in ("null", "bool") and old.lower() in _WORDS:
            flag = old.lower() in ("true", "yes", "on")
            new = old if sort == "null" or self._settings.fields.keeps_flag(flag, hint) else "null"
        elif not node.style and sort in ("int", "float") and NUMBER.fullmatch(old) and not hint.kind:
            new = self._settings.fields.numeral(old, hint)
        elif node.style in ("|", ">"):
            return self._block(node, hint)
        else:
            new = self._settings.value(old, hint, is_typed=sort == "timestamp")
        return self._rewrite(node, new if self._is_kept or not old else "")

    def _encoded_secret(self, encoded: str, hint: Hint) -> str:
        """Kubernetes wants base64 here. The secret itself is handed over, so that it goes everywhere."""
        secret = encoded
        with suppress(ValueError):
            secret = base64.b64decode("".join(encoded.split()), validate=True).decode()
        clean = self._visitor.text(secret, hint)
        return encoded if clean == secret else _base64(clean.encode())

    def _block(self, node: Any, hint: Hint) -> None:
        end = node.end_mark.index
        start = self._body_start(self._starts[end])
        raw = self._text[start:end]
        body = raw.strip()
        if not body:
            return
        start += raw.index(body)
        lines = [line for line in raw.splitlines() if line.strip()]
        indent = " " * min(len(line) - len(line.lstrip(" ")) for line in lines)
        old = re.sub(rf"(?<=[\r\n]){indent}", "", body)
        new = self._settings.value(old, hint, is_typed=False)
        if new != old or not self._is_kept:
            indented = re.sub(r"(?<=[\r\n])(?=[^\r\n])", indent, new.strip() * self._is_kept)
            self._write(start, start + len(body), indented)

    def _body_start(self, header: int) -> int:
        return found.end() if (found := _LINE.match(self._text, header)) else header

    def _rewrite(self, node: Any, new: str) -> None:
        if new == node.value:
            return
        end = node.end_mark.index
        start = self._starts[end]
        if node.style in ("|", ">"):
            body = self._text[self._body_start(start) : end]
            first = end - len(body.lstrip())
            self._write(first, first + len(body.strip()), new)
        elif node.style == "'" and new.isprintable():
            self._write(start, end, "'{}'".format(new.replace("'", "''")))
        elif not node.style and _may_be_plain(new, node.value):
            self._write(start, end, new)
        else:
            self._write(
                start,
                end,
                _UNPRINTABLE.sub(
                    lambda found: f"\\u{ord(found[0]):04x}", json.dumps(new, ensure_ascii=False)
                ),
            )


def _may_be_plain(new: str, old: str) -> bool:
    """A birth date cut to its year must not turn a string into a number."""
    if not (_PLAIN.fullmatch(new) or NUMBER.fullmatch(new)):
        return False
    return _is_a_string(new) or not _is_a_string(old)


def _is_a_string(plain: str) -> bool:
    resolvers = yaml.SafeLoader.yaml_implicit_resolvers.get(plain[:1], ())
    return not any(pattern.match(plain) for _, pattern in resolvers)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def yaml_canary(planted: Planted) -> bytes:
    return (
        f"# Kept by {planted.email}\n"
        f"staff:\n  - &first\n    full_name: {planted.name}\n    ids: [{{ssn: {planted.ssn}}}]\n"
        f"    note: |\n      Ring\n      {planted.phone}\n"
        f"---\nscan: !!binary {_base64(f'IBAN {planted.iban}'.encode())}\n"
    ).encode()
