"""The strings and numbers of a resource. An empty answer means that the element is to go."""

import base64
import re
from functools import lru_cache

from lxml import etree

from scrubgate.fhir_types import RESOURCES
from scrubgate.parser.formats.fhir import attachments, elements, vocabulary
from scrubgate.parser.formats.fhir.elements import Number, Object, Place, string_at
from scrubgate.parser.formats.fhir.links import Links
from scrubgate.parser.formats.fhir.narrative import clean_narrative
from scrubgate.parser.formats.fhir.values import CONCEPT, DATE, Values
from scrubgate.parser.formats.markup import trees
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.formats.markup.html_walk import rewritten_html
from scrubgate.parser.walk import Visitor
from scrubgate.wire import FileFailure

_NAME_LABELS = {"given": "given name", "family": "family name"}
_URI = re.compile(r"(?:https?://|urn:|mailto:|tel:|[A-Z][A-Za-z]+/)\S+")
_SAMPLES = re.compile(r"[-+.\d\sEeLU]+")
_NUMBER_KEYS = ("Integer", "Int", "Decimal", "latitude", "longitude")
_kind_at = lru_cache(4096)(elements.kind_at)


def _label_at(path: str) -> str:
    return CONCEPT if elements.CONCEPTS.fullmatch(path) else ""


class Primitives:
    def __init__(self, visitor: Visitor) -> None:
        self.values = Values(visitor)
        self._links = Links(self.values)
        self.types: dict[str, str] = {}  # Of the document's resources, by the references that lead to them.

    def cleaned(self, text: str, place: Place, holder: Object, data_type: str) -> str:
        path = f"{place.path}.{place.label}" if place.label else place.path
        if text.isspace():
            return text
        if not place.resource:
            clean = self.values.text(text, path, place.key)
        elif (typed := self._of_a_type(text, place, holder, data_type)) is not None:
            clean = typed
        elif (named := self._named(text, place, path, holder)) is not None:
            clean = named
        else:
            clean = self._shaped(text, place, path, holder)
        is_a_number = isinstance(text, Number) and (clean == text or vocabulary.NUMBER.fullmatch(clean))
        return Number(clean) if is_a_number else clean

    def _of_a_type(self, text: str, place: Place, holder: Object, data_type: str) -> str | None:
        values, path, system = self.values, place.path, string_at(holder, "system")
        match data_type, place.key:
            case (("Identifier" | "PatientIdentifier"), "value"):
                return self._links.identifier(system, text, path, is_a_patients=data_type != "Identifier")
            case (("Identifier" | "PatientIdentifier"), "system"):
                return self._links.issuer(text, path)
            case "ContactPoint", "value":
                is_a_link = system in ("url", "other") or re.match(r"(?i)https?:|tel:|mailto:", text)
                return self._links.reference(text, path) if is_a_link else values.contact(text, path)
            case "Quantity", "value":
                unit = string_at(holder, "code") or string_at(holder, "unit")
                return values.measurement(text, path, unit, is_an_age=path.endswith("Age.value"))
            case "Attachment", "url":
                return self._links.document(text, path)
            case "Reference", "display" if not elements.MAKERS.fullmatch(path):
                return self._display(text, place, holder)
            case "Coding", "display":
                return values.term(text, path) if vocabulary.is_public(system) else values.display(text, path)
            case ("Coding", "code" | "version") | ("Quantity", "code" | "unit"):
                if place.key == "version" and vocabulary.is_public(text):
                    return values.fixed(text, path)
                return values.coded(
                    text, path, is_public=data_type == "Quantity" or vocabulary.is_public(system)
                )
        return None

    def _display(self, text: str, place: Place, reference: Object) -> str:
        key = "organization" if place.path == "Device.owner.display" else place.key_above
        target = elements.target_of(reference, key, self.types)
        if target in elements.PEOPLE or target in ("Organization", "Location"):
            return self.values.declared(text, place.path, "name" if target in elements.PEOPLE else "org")
        return self.values.text(text, place.path, _label_at(place.path) or "display")

    def _named(self, text: str, place: Place, path: str, holder: Object) -> str | None:
        values, key = self.values, place.key
        if (key == "id" and "resourceType" in holder) or path == "MessageHeader.response.identifier":
            return values.id(text, path)
        if kind := _kind_at(path):
            return self._declared(text, path, kind, key)
        if elements.MAKERS.fullmatch(path):
            return values.equipment(text, path)
        if elements.LINKS.fullmatch(path):
            return self._links.reference(text, path)
        if key == "system" or path.endswith("xtension.url"):
            return self._links.name(text, path)
        if key == "div":
            return values.fixed(self._narrative(text, path), path)
        return self._technical(text, key, path)

    def _declared(self, text: str, path: str, kind: str, key: str) -> str:
        if kind == "id":
            return self._links.identifier("", text, path)
        if kind == "device":
            return self.values.identifier(text, path, kind)
        return self.values.declared(text, path, kind, _NAME_LABELS.get(key, ""))

    def _technical(self, text: str, key: str, path: str) -> str | None:
        if key in ("versionId", "etag", "ifMatch", "ifNoneMatch"):
            return re.sub(r'(?!W/)[^"/]+', lambda found: self._links.version(found[0], path), text)
        if key == "uid":
            return self._links.reference(text, path) if ":" in text else self.values.oid(text, path)
        if key == "carrierAIDC":
            return ""
        if key.endswith("Base64Binary") or path == "AuditEvent.entity.query":
            part = attachments.cleaned(
                [lenient_base64(text.encode(errors="ignore"))], "", self.values.visitor
            )
            return self.values.fixed(base64.b64encode(part.content).decode(), path)
        if (key == "data" and _SAMPLES.fullmatch(text)) or (key == "type" and text in RESOURCES):
            return self.values.fixed(text, path)
        return None

    def _shaped(self, text: str, place: Place, path: str, holder: Object) -> str:
        values, key = self.values, place.key
        is_birth = bool(elements.BIRTH.search(path)) and not key.endswith(("Code", "Boolean", "url"))
        if key == "ifNoneExist":
            searched, _, query = text.rpartition("?")
            query = self._links.search(query, path, searched or string_at(holder, "url"))
            return values.fixed(
                f"{self._links.reference(searched, path)}?{query}" if searched else query, path
            )
        if DATE.fullmatch(text) and (len(text) > 4 or is_birth or key.endswith(("Date", "DateTime"))):
            clean = values.date(text, path, is_birth=is_birth)
            needs_a_time = len(clean) == 4 < len(text) and elements.INSTANTS.fullmatch(place.path)
            return f"{clean}-01-01T00:00:00Z" if needs_a_time else clean
        if key == "birthDate":
            return values.declared(text, path, "dob")
        if isinstance(text, Number) or (key.endswith(_NUMBER_KEYS) and vocabulary.NUMBER.fullmatch(text)):
            return values.number(text, path, key if key.endswith("itude") else place.label)
        if text in self.types:
            return self._links.reference(text, path)
        if _URI.fullmatch(text) and (":" in text or text.partition("/")[0] in RESOURCES):
            return self._links.any(text, path)
        if (elements.CODE_KEYS.fullmatch(key) or place.resource == "StructureMap") and len(text.split()) < 4:
            return values.code(text, path)
        label = "date of birth" if is_birth else "age" if key == "ageString" else place.label
        return values.text(text, path, label or _label_at(path) or key)

    def _narrative(self, xhtml: str, path: str) -> str:
        try:
            root = trees.parsed(xhtml)
        except FileFailure:
            return rewritten_html(xhtml, self.values.visitor)
        clean_narrative(root, self.values, path)
        for element in root.iter():
            for name, value in element.items():
                if (clean := self._attribute(trees.local_name(name), value, path)) != value:
                    element.set(name, clean)
        return etree.tostring(root, encoding="unicode")

    def _attribute(self, name: str, value: str, path: str) -> str:
        if name in ("href", "src"):
            link = self._links.reference if value in self.types else self._links.any
            return link(value, f"{path}.{name}")
        if name in ("alt", "title", "summary", "abbr"):
            return self.values.text(value, f"{path}.{name}", name)
        return self.values.code(value)
