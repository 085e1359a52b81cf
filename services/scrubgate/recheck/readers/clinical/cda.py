"""CDA: every text and attribute, with times as ISO days."""

import base64
import binascii
import io
import re
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from scrubgate.recheck.readers.clinical import syntax
from scrubgate.recheck.readers.clinical.markup import displayed
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import MAX_WHOLE_CHARS, ReadInner, Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_FIELD
from scrubgate.wire import FileFailure, Segment

_STAMP = re.compile(r"([0-9]{4})([0-9]{2})?([0-9]{2})?[0-9.]*(?:[-+][0-9]{4})?")
_TIMED = re.compile(r"(?i).*(?:time|useablePeriod|phase)(?:\.(?:low|high|center|comp))*")
_KEYWORD = re.compile(
    r"(?:\w+(?:Code|Ind)|nullFlavor|use|type|operator|qualifier|partType)=(?:\w+:)?[A-Z_ ]{1,30}"
)
_ANCHORS = re.compile(r"#?ref[0-9]+(?: ref[0-9]+)*")
_VERSION_OF_A_TEMPLATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|POCD_\w{8}")
_EQUIPMENT = (
    ".manufacturerModelName",
    ".softwareName",
    ".manufacturerOrganization.name",
    ".scopingEntity.desc",
    ".lotNumberText",
)
_CODES = ("code", "codeSystemVersion", "valueSetVersion")
_RUNNING_TEXT = ("content", "br", "sub", "sup", "paragraph", "linkHtml")
_MARKUP = re.compile(r"\w+/(?:html|rtf|richtext|xml|xhtml\+xml)\b")


class Reader:
    def __init__(self, source: Source, read_inner: ReadInner) -> None:
        self._source, self._read_inner = source, read_inner

    def xml(self, root: Element) -> Iterator[Segment]:
        yield from dict.fromkeys(self._element(root, root.tag, root, is_read=False))

    def _element(self, element: Element, path: str, parent: Element, *, is_read: bool) -> Iterator[Segment]:
        yield from syntax.term(element.tag)
        for name, value in element.items():
            yield from syntax.term(name)
            yield from _attribute(element, name, value, path, parent)
        own = [element.text or "", *(child.tail or "" for child in element)]
        is_markup = _MARKUP.match(element.get("mediaType", "")) and not len(element)
        if is_read:
            pass
        elif element.get("representation") == "B64" or is_markup:
            yield from self._file(element, "".join(own))
        elif path.endswith(_EQUIPMENT):
            yield from syntax.term(" ".join(own), path, is_equipment=True)
        elif element.tag == "text" or all(child.tag in _RUNNING_TEXT for child in element):
            yield from displayed(element, path, _label(element, parent))
            is_read = True
        else:
            for text in own:
                yield from readings(text.strip(), labelled(ROLE_FIELD, element.tag, path))
        for child in element:
            yield from self._element(child, f"{path}.{child.tag}", element, is_read=is_read)

    def _file(self, element: Element, text: str) -> Iterator[Segment]:
        if not text.strip():
            return
        try:
            is_encoded = element.get("representation") == "B64"
            data = base64.b64decode("".join(text.split()), validate=True) if is_encoded else text.encode()
            if bits := {"DF": -15, "ZL": 15}.get(element.get("compression", "")):
                inflater = zlib.decompressobj(bits)
                data = inflater.decompress(data, MAX_WHOLE_CHARS)
                if inflater.unused_data or not inflater.eof:
                    raise FileFailure(FAILURE_MALFORMED)
        except (binascii.Error, ValueError, zlib.error):
            raise FileFailure(FAILURE_MALFORMED) from None
        media_type, _, charset = element.get("mediaType", "text/plain").partition(";charset=")
        yield from self._read_inner(self._source.inner(io.BytesIO(data), "", media_type, charset))


def _label(element: Element, parent: Element) -> str:
    if element.tag == "value" and (code := parent.find("code")) is not None:
        return code.get("displayName", "")[:100] or "value"
    return "" if element.tag in ("text", "name") else element.tag


def _attribute(element: Element, name: str, text: str, path: str, parent: Element) -> list[Segment]:
    if _is_syntax(element, name, text):
        return []
    is_published = name == "unit" or (name in _CODES and syntax.is_published(element.get("codeSystem")))
    if is_published and syntax.is_a_code(text):
        return syntax.code(text, f"{path}.{name}")
    if name == "value" and element.tag not in ("telecom", "reference"):
        return _value(element, text, path, parent)
    path = path if name == "value" else f"{path}.{name}"
    if name in ("value", "href", "codeSystem", "valueSet") or name.endswith("chemaLocation"):
        return [
            reading
            for url in text.split(" " if "Location" in name else "\0")
            for reading in syntax.url(url, path)
        ]
    if name == "codeSystemName" or (name == "displayName" and syntax.is_published(element.get("codeSystem"))):
        return syntax.term(text, path)
    label = "" if name in ("code", "displayName", "root", "extension") else name
    return readings(syntax.without_stand_ins(text), labelled(ROLE_FIELD, label, path))


def _is_syntax(element: Element, name: str, text: str) -> bool:
    if element.tag in ("templateId", "typeId"):
        return bool(syntax.OID.fullmatch(text) or _VERSION_OF_A_TEMPLATE.fullmatch(text))
    if name == "root":
        return syntax.is_published(text)
    return bool(_KEYWORD.fullmatch(f"{name}={text}") or _ANCHORS.fullmatch(text))


def _value(element: Element, text: str, path: str, parent: Element) -> list[Segment]:
    data_type = element.get("type", "").rpartition(":")[2]
    types = {*data_type.split("_"), *parent.get("type", "").rpartition(":")[2].split("_")}
    is_an_amount = "unit" in element.attrib or data_type in ("PQ", "REAL", "MO")
    is_timed = _TIMED.fullmatch(path) or (
        ("TS" in types or re.match(r"(?:19|20)\d{6}", text)) and not is_an_amount
    )
    if is_timed and data_type != "INT" and (stamp := _STAMP.fullmatch(text)):
        label = "date of birth" if element.tag == "birthTime" else "date"
        return readings("-".join(filter(None, stamp.groups())), labelled(ROLE_FIELD, label, path))
    if syntax.AMOUNT.fullmatch(text):
        return (
            syntax.amount(text, element.get("unit", ""), path)
            if is_an_amount
            else syntax.number(text, "", path)
        )
    return syntax.url(text, path) if ":" in text else readings(text, labelled(ROLE_FIELD, element.tag, path))
