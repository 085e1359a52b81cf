"""HL7 CDA documents, of which C-CDA is the usual kind."""

import re
from collections.abc import Iterator

from scrubgate.parser.formats.ccda.canary import canary
from scrubgate.parser.formats.markup.xml_tokens import as_ascii, root_tag
from scrubgate.parser.naming import is_a_template
from scrubgate.parser.walk import Format, Source, Visitor

_DOCUMENT = re.compile(r"<(?:\w+:)?ClinicalDocument[\s>]")


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    from scrubgate.parser.formats.ccda.document import walk_document

    return walk_document(source, visitor)


FORMATS = (Format("ccda", _walk, canary),)


def recognise(source: Source, head: bytes) -> str:
    text = as_ascii(head)
    if not (root := root_tag(text)) or is_a_template(source, text):
        return ""
    is_in_an_envelope = root["name"].lower() != "html" and _DOCUMENT.search(text) and "urn:hl7-org:v3" in text
    return "ccda" if root["name"] == "ClinicalDocument" or is_in_an_envelope else ""
