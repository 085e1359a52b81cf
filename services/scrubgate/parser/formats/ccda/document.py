"""The walk over a document's elements. Each is known by its data type, so no template needs to be."""

import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from xml.sax.saxutils import escape

from lxml import etree

from scrubgate.parser.formats import health
from scrubgate.parser.formats.ccda import embedded
from scrubgate.parser.formats.ccda.attributes import Attributes, type_of
from scrubgate.parser.formats.fhir import vocabulary
from scrubgate.parser.formats.fhir.links import Links
from scrubgate.parser.formats.fhir.narrative import clean_narrative
from scrubgate.parser.formats.fhir.values import CONCEPT, Values
from scrubgate.parser.formats.markup import trees
from scrubgate.parser.formats.markup.trees import Element, local_name
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT

_HELD_SECTION = "(This section was removed because it could not be shared.)"
_PARTIES = re.compile(
    r"patientRole|guardian|assignedAuthor|(?:assigned|related|associated)Entity|intendedRecipient"
    r"|participantRole|relatedSubject|\w+Organization"
)
_EQUIPMENT = re.compile(
    r".*\.(?:manufacturerModelName|softwareName|manufacturerOrganization\.name|participantRole\.scopingEntity\.desc"
    r"|lotNumberText)"
)
_CONCEPTS = re.compile(r".*\.manufactured(?:Material|LabeledDrug)\.(?:name|code\.originalText)")
_OWNERS_OF_NAMES = re.compile(
    r"(?P<name>patient|subject|informationRecipient|\w*[pP]erson)|(?P<org>\w+Organization|location)"
    r"|(?P<location>place)"
)
_NAME_PARTS = {"given": "given name", "family": "family name"}
_ADDRESS_PARTS = {**dict.fromkeys(("city", "county", "precinct"), "location"), "postalCode": "postcode"}
_PLAIN_PARTS = ("prefix", "suffix", "delimiter", "state", "country")
_IN_RUNNING_TEXT = ("content", "br", "sub", "sup", "paragraph", "linkHtml")
_STYLE_SHEET = re.compile(r"""href\s*=\s*["'][^"']*?([^"'/\\]+\.xslt?)["']""")


def walk_document(source: Source, visitor: Visitor) -> Iterator[bytes]:
    root = trees.parsed(trees.whole_text(source))
    values = Values(visitor)
    values.know_terms(list(_terms(root)))
    links = Links(values)
    namespaces = dict.fromkeys(uri for element in root.iter() for uri in element.nsmap.values())
    clean_namespaces = [(uri, links.name(uri, "")) for uri in namespaces]
    prologue = trees.DECLARATION
    for instruction in root.itersiblings(preceding=True):
        if sheet := _STYLE_SHEET.search(instruction.text or ""):
            prologue += f'<?xml-stylesheet type="text/xsl" href="{links.document(sheet[1], "")}"?>\n'
    _Document(root, values).clean(root, "")
    written = etree.tostring(root, encoding="unicode")
    for uri, clean in clean_namespaces:
        if clean != uri:
            written = written.replace(f'="{escape(uri)}"', f'="{escape(clean)}"')
    yield f"{prologue}{written}\n".encode()


def _terms(root: Element) -> Iterator[str]:
    for element in root.iter():
        if vocabulary.is_public(element.get("codeSystem")):
            yield element.get("displayName", "")
        elif local_name(element.tag) == "manufacturerModelName":
            yield element.text or ""


class _Document:
    def __init__(self, root: Element, values: Values) -> None:
        self._values, self._visitor = values, values.visitor
        self._attributes = Attributes(root, values)
        # What each act's code calls its value, noted before any code is rewritten.
        self._observed = {
            code.getparent(): code.get("displayName", "")[:100] for code in root.iter("{*}code")
        }
        etree.strip_elements(root, "{*}thumbnail", with_tail=False)
        for _ in root.iter("{*}signatureText", "{*}Signature"):
            # It holds the signer's certificate or handwriting, and is of a text that no longer exists.
            self._visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
        etree.strip_elements(root, "{*}signatureText", "{*}Signature", with_tail=False)

    def clean(self, element: Element, above: str) -> None:
        tag = local_name(element.tag)
        path = f"{above}.{tag}".lstrip(".")[-500:]
        if path.endswith("structuredBody.component.section"):
            with self._visitor.record() as is_kept:
                self._content(element, tag, path)
            if not is_kept:
                _mask(element)
        elif tag == "religiousAffiliationCode" and (len(element) or "nullFlavor" not in element.attrib):
            is_kept = health.keeps_religion(self._visitor, path)
            self._content(element, tag, path)
            if not is_kept:
                element.clear(keep_tail=True)
                element.set("nullFlavor", "MSK")
        else:
            with self._visitor.person() if _PARTIES.fullmatch(tag) else nullcontext():
                self._content(element, tag, path)

    def _content(self, element: Element, tag: str, path: str) -> None:
        """Attributes come last, because what is inside an element is judged by them as they were."""
        values, data_type = self._values, type_of(element)
        if embedded.is_a_file(element):
            embedded.clean_file(element, values, path)
            for child in element:
                self.clean(child, path)
            self._attributes.clean(element, path, but=embedded.ATTRIBUTES)
            return
        if _EQUIPMENT.fullmatch(path):
            self._parts(element, path, values.equipment)
        elif tag == "addr" or data_type == "AD":
            self._parts(element, path, partial(values.declared, kind="address"))
        elif (tag == "name" or data_type in ("PN", "ON")) and (kind := _kind_of_name(element, data_type)):
            self._parts(element, path, partial(values.declared, kind=kind))
        elif tag == "text" or all(local_name(child.tag) in _IN_RUNNING_TEXT for child in element):
            if len(element) or element.text:
                clean_narrative(element, values, path, self._label(element, tag, path))
        else:
            self._children(element, tag, path)
            self._tag(element, path)
            return
        self._markup(element, path)

    def _children(self, element: Element, tag: str, path: str) -> None:
        stray = partial(self._values.text, label=tag)
        element.text = _within_blanks(element.text, path, stray)
        for child in element:
            self.clean(child, path)
            child.tail = _within_blanks(child.tail, path, stray)

    def _label(self, element: Element, tag: str, path: str) -> str:
        if _CONCEPTS.fullmatch(path) or (tag == "name" and _is_of_a_substance(element)):
            return CONCEPT
        if tag == "value":
            return self._observed.get(element.getparent()) or tag
        return "" if tag in ("text", "name") else tag

    def _markup(self, element: Element, path: str) -> None:
        for child in element:
            self._markup(child, f"{path}.{local_name(child.tag)}")
        self._tag(element, path)

    def _tag(self, element: Element, path: str) -> None:
        self._attributes.clean(element, path)
        tag = local_name(element.tag)
        if (clean := self._values.name_of_a_field(tag)) != tag:
            element.tag = str(element.tag).removesuffix(tag) + trees.legal_name(clean)

    def _parts(self, element: Element, path: str, read: Callable[[str, str], str]) -> None:
        """A name or an address: parts in elements, with more of it between them."""
        values = self._values
        given, family = element.findtext("{*}given", ""), element.findtext("{*}family", "")
        health.teach_name(self._visitor, given, family, path)
        element.text = _within_blanks(element.text, path, read)
        for part in element:
            tag = local_name(part.tag)
            read_part = values.display if tag in _PLAIN_PARTS else read
            if tag in _NAME_PARTS:
                read_part = partial(values.declared, kind="name", label=_NAME_PARTS[tag])
            elif tag in _ADDRESS_PARTS:
                read_part = partial(values.declared, kind=_ADDRESS_PARTS[tag])
            self._parts(part, f"{path}.{tag}", read_part)
            part.tail = _within_blanks(part.tail, path, read)


def _within_blanks(text: str | None, path: str, read: Callable[[str, str], str]) -> str | None:
    return text.replace(value, read(value, path), 1) if text and (value := text.strip()) else text


def _kind_of_name(name: Element, data_type: str) -> str:
    """Empty for the name of a drug, a specimen or something unknown."""
    if data_type == "PN" or any(local_name(part.tag) in _NAME_PARTS for part in name):
        return "name"
    above = list(name.iterancestors())[:3]
    if above and (found := _OWNERS_OF_NAMES.fullmatch(local_name(above[0].tag))):
        return found.lastgroup or ""
    codes = {each.get(key) for each in above for key in ("classCode", "typeCode")}
    if data_type == "ON" or codes & {"SDLOC", "LOC", "PLC", "ORG", "DST"}:
        return "org"
    return "name" if codes & {"PSN", "PAT", "AGNT", "VRF", "CST", "COV", "HLD", "IND", "IRCP"} else ""


def _is_of_a_substance(name: Element) -> bool:
    return (entity := name.getparent()) is not None and entity.get("classCode") == "MMAT"


def _mask(section: Element) -> None:
    """A body must have a section, so a held one leaves its place behind."""
    section.clear(keep_tail=True)
    section.set("nullFlavor", "MSK")
    etree.SubElement(section, etree.QName(etree.QName(section).namespace, "text")).text = _HELD_SECTION
