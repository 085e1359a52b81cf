"""FHIR and CDA."""

import re
from collections.abc import Iterator

from scrubgate.fhir_types import EVERYDAY, RESOURCES
from scrubgate.recheck.readers.clinical import cda, fhir
from scrubgate.recheck.readers.clinical.markup import tree_of
from scrubgate.recheck.readers.plain import read_plain
from scrubgate.recheck.readers.source import OtherFormatError, ReadInner, Source, whole
from scrubgate.wire import Segment

_JSON = re.compile(rb'\s*\[?\s*\{\s*(?=")')
_TYPE = re.compile(rb'"resourceType": ?"(\w+)"')
_CDA = re.compile(rb"<(?:\w+:)?ClinicalDocument[\s>/]")
_FHIR_XML = re.compile(rb'\s*(?:<\?xml[^>]*>\s*)?<(\w+) xmlns="http://hl7\.org/fhir"')


def resembles(source: Source, head: bytes) -> bool:
    """The scrub writes both in UTF-8 without a mark."""
    if start := _JSON.match(head):
        types = RESOURCES.intersection(name.decode() for name in _TYPE.findall(head))
        return bool(types - EVERYDAY or (types and (b"hl7.org" in head or _TYPE.match(head, start.end()))))
    if root := _FHIR_XML.match(head):
        return root[1].decode() in RESOURCES
    return bool(_CDA.match(head) or (head.startswith(b"<?xml") and _CDA.search(head)))


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    try:
        yield from _read(source, read_inner)
    except OtherFormatError:
        yield from read_plain(source)


def _read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    is_fhir_xml = _FHIR_XML.match(source.file.read(1024))
    with source.text("utf_8") as text:
        is_xml = text.read(1024).lstrip().startswith("<")
    if not is_xml:
        yield from fhir.Reader(source, read_inner).json()
        return
    with source.text("utf_8") as text:
        root, asides = tree_of(whole(text))
    yield from asides
    yield from (fhir.Reader if is_fhir_xml else cda.Reader)(source, read_inner).xml(root)
