"""XML, streamed and edited in place."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.markup import syntaxes
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.formats.markup.html_vocabulary import INLINE_TAGS, STANDARD_NAMESPACE
from scrubgate.parser.formats.markup.names import Names
from scrubgate.parser.formats.markup.runs import Run
from scrubgate.parser.formats.markup.xml_prolog import Prolog
from scrubgate.parser.formats.markup.xml_tokens import LITERAL, NAME, tokens
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, ROLE_CODE, ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint

MAX_DEPTH = 256
_MAX_PATH_CHARS = 500
_MAX_LABEL_CHARS = 100
_CHUNK_PIECES = 4096

_START = re.compile(
    rf"""(?:[\s\ufeff]++|<!--.*?-->|(?!))*+
    (?:<\?xml[\s-]|<!DOCTYPE\s|<{NAME}(?:\s++{NAME}\s*+=\s*+{LITERAL}|(?!))*+\s*+(?:/>\s*+\Z|>\s*+<|>[^<]*+</))""",
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(rf"""(?<![^\s"'])(?P<name>{NAME})(?P<equals>\s*+=\s*+)(?P<value>{LITERAL})""")
# Elements that leave it to an attribute to say what they hold: <field name="ssn">.
_GENERIC = re.compile(
    r"add|arg|attr(?:ibute)?|col(?:umn)?|data|entry|(?:custom|form)?_?field|meta|option|param(?:eter)?"
    r"|prop(?:erty)?|setting|string|value|var(?:iable)?",
    re.IGNORECASE,
)


class _Element(NamedTuple):
    name: str
    hint: Hint
    is_inline: bool = False


def looks_like_xml(head: str) -> bool:
    return bool(_START.match(head))


def walk_xml(source: Source, visitor: Visitor) -> Iterator[bytes]:
    file = open_text(source)
    record_names = _repeated_children(tokens(file.reader))
    file.reader.seek(0)
    yield from file.encode(_Document(visitor, record_names).rewritten(tokens(file.reader)))


def _repeated_children(stream: Iterable[re.Match[str]]) -> set[str]:
    children: Counter[str] = Counter()
    stack: list[str] = []
    for token in stream:
        if not (name := token["name"]):
            continue
        if token[0].startswith("</"):
            while name in stack and stack.pop() != name:
                pass
            continue
        if len(stack) == 1:
            children[name] += 1
        if not token[0].endswith("/>"):
            stack.append(name)
        if len(stack) > MAX_DEPTH:
            raise FileFailure(FAILURE_LIMIT_DEPTH)
    return {name for name, count in children.items() if count > 1}


class _Document:
    def __init__(self, visitor: Visitor, record_names: set[str]) -> None:
        self._visitor = visitor
        self._record_names = record_names
        self._names = Names(visitor)
        self._prolog = Prolog(visitor, self._names)
        self._stack = [_Element("", Hint(ROLE_PROSE))]
        self._run = Run()
        self._record = ExitStack()
        self._is_shipping = True
        self._written: list[str] = []

    def rewritten(self, stream: Iterable[re.Match[str]]) -> Iterator[str]:
        with self._record:
            for token in stream:
                self._add(token)
                if len(self._written) >= _CHUNK_PIECES:
                    yield "".join(self._written)
                    self._written.clear()
            self._end_run()
        yield "".join(self._written)

    def _add(self, token: re.Match[str]) -> None:
        raw = token[0]
        match token.lastgroup:
            case "text":
                self._prolog.add_text(self._run, raw, syntaxes.CHARACTERS)
            case "tag" if raw.startswith("</"):
                self._close(token["name"], token["attributes"])
            case "tag":
                self._open(token["name"], token["attributes"])
            case "cdata":
                self._run.add_markup("<![CDATA[")
                self._run.add_text(raw[len("<![CDATA[") : -len("]]>")], syntaxes.CDATA)
                self._run.add_markup("]]>")
            case "comment":
                self._run.add_markup(self._prolog.comment(raw))
            case "instruction":
                self._run.add_markup(self._prolog.instruction(raw))
            case _:
                self._run.add_markup(self._prolog.doctype(raw))

    def _open(self, name: str, attributes: str) -> None:
        parent = self._stack[-1]
        local_name = _local(name)
        is_record = len(self._stack) == 2 and name in self._record_names
        is_inline = local_name in INLINE_TAGS and not self._run.is_blank
        if not is_inline:
            self._end_run()
            if is_record:
                self._is_shipping = self._record.enter_context(self._visitor.record())
        key = _key(local_name, attributes)
        label = (key["value"][1:-1] if key else local_name)[:_MAX_LABEL_CHARS]
        path = f"{parent.hint.path}.{label}".lstrip(".")[-_MAX_PATH_CHARS:]
        hint = Hint(ROLE_FIELD, label, path)
        tag = f"<{self._names.clean(name)}{self._attributes(attributes, hint, key.start() if key else -1)}>"
        self._run.add_markup(tag)
        self._stack.append(_Element(name, parent.hint if is_inline else hint, is_inline))
        if attributes.endswith("/"):
            self._leave()

    def _close(self, name: str, attributes: str) -> None:
        self._run.add_markup(f"</{self._names.clean(name)}{self._stray(attributes)}>")
        if any(element.name == name for element in reversed(self._stack)):
            while self._leave() != name:
                pass

    def _leave(self) -> str:
        if not self._stack[-1].is_inline:
            self._end_run()
        left = self._stack.pop()
        if len(self._stack) == 2:
            self._record.close()
            self._is_shipping = True
        return left.name

    def _end_run(self) -> None:
        hint = self._stack[-1].hint
        clean = self._run.rewritten(partial(edits_with_blobs, hint=hint, visitor=self._visitor))
        self._run = Run()
        if self._is_shipping:
            self._written.append(clean)

    def _attributes(self, raw: str, element: Hint, key_start: int) -> str:
        pieces: list[str] = []
        position = 0
        for found in _ATTRIBUTE.finditer(raw):
            name, mark, value = found["name"], found["value"][0], found["value"][1:-1]
            pieces += self._stray(raw[position : found.start()]), self._names.clean(name), found["equals"]
            if name.startswith("xmlns") or name.endswith("chemaLocation"):
                if not STANDARD_NAMESPACE.fullmatch(value):
                    value = self._prolog.read(value, syntaxes.URI, Hint(ROLE_CODE))
            else:
                hint = (
                    Hint(ROLE_KEY) if found.start() == key_start else _attribute_hint(_local(name), element)
                )
                value = self._prolog.read(value, syntaxes.CHARACTERS, hint)
            pieces += mark, value, mark
            position = found.end()
        return "".join((*pieces, self._stray(raw[position:])))

    def _stray(self, raw: str) -> str:
        """What a sloppy tag holds besides quoted attributes."""
        return self._prolog.read(raw, syntaxes.DECLARATION, Hint(ROLE_CODE)) if raw.strip(" \t\r\n/") else raw


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _key(element: str, attributes: str) -> re.Match[str] | None:
    if not _GENERIC.fullmatch(element):
        return None
    found = _ATTRIBUTE.finditer(attributes)
    return next((each for each in found if _local(each["name"]).lower() in ("name", "key")), None)


def _attribute_hint(name: str, element: Hint) -> Hint:
    label = element.label if name.lower() in ("value", "val") else name
    return Hint(ROLE_FIELD, label, f"{element.path}.@{name}")
