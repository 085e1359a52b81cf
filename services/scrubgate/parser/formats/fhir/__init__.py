"""FHIR resources, as JSON, NDJSON and XML."""

import re
from collections.abc import Iterator

from scrubgate.fhir_types import EVERYDAY, RESOURCES
from scrubgate.parser.formats.fhir.canary import canary
from scrubgate.parser.formats.markup.xml_tokens import as_ascii, root_tag
from scrubgate.parser.naming import is_a_template
from scrubgate.parser.walk import Format, Source, Visitor

_JSON = re.compile(r'(?s)(?:\s++|//[^\r\n]*+|/\*.*?\*/|(?!))*+\[?\s*+\{\s*+(?=["/])')
_TYPE = re.compile(r'"resourceType"\s*:\s*"(\w+)"')
_NAMESPACE = re.compile(r"""=\s*["']http://hl7\.org/fhir["']""")


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    from scrubgate.parser.formats.fhir.json_form import walk_json
    from scrubgate.parser.formats.fhir.xml_form import walk_xml

    is_xml = as_ascii(source.file.read(1 << 16)).lstrip().startswith("<")
    return (walk_xml if is_xml else walk_json)(source, visitor)


FORMATS = (Format("fhir", _walk, canary),)


def recognise(source: Source, head: bytes) -> str:
    text = as_ascii(head)
    if is_a_template(source, text):
        return ""
    if root := root_tag(text):
        return "fhir" if root["name"] in RESOURCES and _NAMESPACE.search(root[0]) else ""
    if not (start := _JSON.match(text)):
        return ""
    # Where keys are sorted, the type may follow a long attachment.
    source.file.seek(max(source.file.seek(0, 2) - len(head), len(head)))
    text += as_ascii(source.file.read())
    types = {found[1] for found in _TYPE.finditer(text)} & RESOURCES
    is_plainly_fhir = _TYPE.match(text, start.end()) or "hl7.org" in text
    return "fhir" if types - EVERYDAY or (types and is_plainly_fhir) else ""
