"""FHIR resources: every key, value and every attachment."""

import base64
import binascii
import io
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from scrubgate.fhir_types import RESOURCES
from scrubgate.recheck.readers.clinical import syntax
from scrubgate.recheck.readers.clinical.markup import displayed, tree_of
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import OtherFormatError, ReadInner, Source, lines_of, whole
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_FIELD, ROLE_KEY, ROLE_LOG
from scrubgate.wire import FileFailure, Hint, Segment

_Members = dict[str, list[Any]]

_FILES = re.compile(
    r".*(?:(?:[aA]ttachment|\.(?:photo|content|presentedForm|form|document|image))\.data|Base64Binary)"
    r"|Binary\.(?:data|content)|AuditEvent\.entity\.query"
)
_EQUIPMENT = re.compile(
    r".*\.(?:manufacturer(?:String|\.display)?|(?:model|part)Number|deviceName(?:\.name)?|software)"
    r"|Device\w*\.(?:model|version\.value)"
)
_URL = re.compile(r"(?i:https?://|urn:|mailto:|tel:)\S+|[A-Z][A-Za-z]+[/?]\S+")
_CODED = re.compile(r"u?id|\w*(?:[lL]inkId|[sS]tatus|[a-z]Code)|lotNumber|path|state|type")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}(?:-[0-9]{2}(?:T[0-9:.+Z-]+)?)?")
_NOT_BLANK = re.compile(r"\S")
_SAMPLES = re.compile(r"[0-9\s.+EeLU-]+")


class _Number(str):
    """As it is spelled."""


def _members(pairs: list[tuple[str, Any]]) -> _Members:
    """Every member is a list, which also keeps the values of a repeated key."""
    members: _Members = {}
    for key, value in pairs:
        members.setdefault(key, []).extend(value if isinstance(value, list) else [value])
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_members, parse_int=_Number, parse_float=_Number)


class Reader:
    def __init__(self, source: Source, read_inner: ReadInner) -> None:
        self._source, self._read_inner = source, read_inner
        self._is_new = lru_cache(1 << 14)(lambda *_: iter([True]))

    def json(self) -> Iterator[Segment]:
        with self._source.text("utf_8") as text:
            has_one_a_line = next(filter(str.strip, lines_of(text))).rstrip().endswith("}")
        with self._source.text("utf_8") as text:
            for piece in lines_of(text) if has_one_a_line else [whole(text)]:
                if "{" not in piece:
                    yield from readings(piece, Hint(ROLE_LOG))
                    continue
                for document in _documents(piece):
                    yield from self._value(document, "", "", {})

    def xml(self, root: Element) -> Iterator[Segment]:
        return self._value(_as_json(root), "", "", {})

    def _once(self, found: list[Segment]) -> Iterator[Segment]:
        """Every resource repeats the same keys and URLs."""
        return (each for each in found if next(self._is_new(each.text, each.hint), False))

    def _value(self, value: Any, path: str, label: str, holder: _Members) -> Iterator[Segment]:
        if isinstance(value, list):
            for item in value:
                yield from self._value(item, path, label, holder)
        elif isinstance(value, dict):
            path = name if (name := _first(value, "resourceType")) in RESOURCES else path
            called = _label(value, path.rpartition(".")[2], label)
            for key, member in value.items():
                is_an_element = re.fullmatch(r"_?[a-z][A-Za-z0-9]*", key)
                yield from self._once(syntax.term(key) if is_an_element else readings(key, Hint(ROLE_KEY)))
                inside = f"{path}.{key.removeprefix('_')}".lstrip(".")
                yield from self._value(member, inside, called * key.startswith(("value", "answer")), value)
        elif isinstance(value, Element):
            yield from self._narrative(value, path)
        elif isinstance(value, str):
            yield from self._string(value, path, label, holder)

    def _string(self, text: str, path: str, label: str, holder: _Members) -> Iterator[Segment]:
        key = path.rpartition(".")[2]
        is_a_file = _FILES.fullmatch(path) or (key == "data" and "contentType" in holder)
        if is_a_file and path.partition(".")[0] in RESOURCES:
            yield from self._file(text, _first(holder, "contentType"))
        elif key == "div":
            try:
                root, asides = tree_of(text)
            except OtherFormatError:
                yield from self._read_inner(
                    self._source.inner(io.BytesIO(text.encode()), "", "text/html", "utf-8")
                )
            else:
                yield from (*asides, *self._narrative(root, path))
        elif not _is_syntax(text, key):
            yield from self._once(_readings(text, key, f"{path}.{label}" if label else path, label, holder))

    def _file(self, encoded: str, declared: str) -> Iterator[Segment]:
        try:
            data = base64.b64decode(encoded, validate=True)
        except (binascii.Error, ValueError):
            raise FileFailure(FAILURE_MALFORMED) from None
        media_type, _, charset = declared.partition("; charset=")
        return self._read_inner(self._source.inner(io.BytesIO(data), "", media_type, charset))

    def _narrative(self, root: Element, path: str) -> Iterator[Segment]:
        yield from displayed(root, path)
        for element in root.iter():
            yield from self._once(syntax.term(element.tag))
            for name, value in element.items():
                yield from self._once([*syntax.term(name), *syntax.url(value, f"{path}.{name}")])


def _documents(text: str) -> Iterator[Any]:
    end = 0
    while start := _NOT_BLANK.search(text, end):
        try:
            document, end = _DECODER.raw_decode(text, start.start())
        except ValueError:
            raise OtherFormatError from None
        yield document


def _as_json(element: Element) -> _Members:
    pairs: list[tuple[str, Any]] = [(name, value) for name, value in element.items()]
    if element.tag in RESOURCES:
        pairs.append(("resourceType", element.tag))
    pairs += [
        ("text", text) for text in (element.text, *(child.tail for child in element)) if text and text.strip()
    ]
    for child in element:
        if child.tag == "div":
            pairs.append(("div", child))
        elif child.tag in RESOURCES:
            pairs.append(("resource", _as_json(child)))
        else:
            value = child.attrib.pop("value", None)
            pairs += (child.tag, value), (child.tag, _as_json(child) or None)
    return _members([pair for pair in pairs if pair[1] is not None])


def _first(holder: Any, *keys: str) -> str:
    for key in keys:
        holder = next(iter(holder.get(key, ())), None) if isinstance(holder, dict) else None
    return holder if isinstance(holder, str) else ""


def _label(members: _Members, key: str, inherited: str) -> str:
    if key.endswith("xtension"):
        return _first(members, "url").rpartition("/")[2][:100]
    if key == "answer" or "linkId" in members:
        return inherited if key == "answer" else _first(members, "text")[:100]
    named = _first(members, "name") if key in ("parameter", "part") else ""
    return (named or _first(members, "code", "text") or _first(members, "code", "coding", "display"))[:100]


def _is_syntax(text: str, key: str) -> bool:
    if key == "hash":
        return bool(re.fullmatch(r"[A-Za-z0-9+/]{27}=", text))
    if key == "data":
        return bool(_SAMPLES.fullmatch(text))
    return key in ("resourceType", "type") and text in RESOURCES


def _readings(text: str, key: str, path: str, label: str, holder: _Members) -> list[Segment]:
    if key in ("code", "version", "unit") and syntax.is_a_code(text):
        is_a_unit = "value" in holder and key != "version"
        if is_a_unit or syntax.is_published(_first(holder, "system")):
            return syntax.code(text, path)
    is_a_quantity = not holder.keys().isdisjoint(("unit", "code", "currency")) or path.endswith(
        "Quantity.value"
    )
    if key == "value" and is_a_quantity and syntax.AMOUNT.fullmatch(text):
        return syntax.amount(text, _first(holder, "code") or _first(holder, "unit"), path)
    if _EQUIPMENT.fullmatch(path):
        return syntax.term(text, path, is_equipment=True)
    if key == "display" and syntax.is_published(_first(holder, "system")):
        return syntax.term(text, path)
    if isinstance(text, _Number) or (
        key.endswith(("Integer", "Int", "Decimal")) and syntax.AMOUNT.fullmatch(text)
    ):
        return syntax.number(text, key if key.endswith("itude") else label, path)
    if _URL.fullmatch(text) or key in ("reference", "url", "system", "ifNoneExist"):
        return syntax.url(text, path)
    if key == "birthDate" or _DATE.fullmatch(text):
        return readings(text, labelled(ROLE_FIELD, "birthDate" if key == "birthDate" else "date", path))
    is_coded = _CODED.fullmatch(key) or (key in ("code", "display") and holder.keys() & {"system", "code"})
    return readings(
        syntax.without_stand_ins(text), labelled(ROLE_FIELD, "" if is_coded else label or key, path)
    )
