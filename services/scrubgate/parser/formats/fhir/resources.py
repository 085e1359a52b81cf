"""The walk over a resource's objects and lists. None stands for what is to go."""

import base64
import hashlib
import re
from contextlib import nullcontext
from typing import Any

from scrubgate.parser.formats import health
from scrubgate.parser.formats.fhir import attachments, elements
from scrubgate.parser.formats.fhir.elements import Number, Object, Place, resource_type, string_at
from scrubgate.parser.formats.fhir.primitives import Primitives
from scrubgate.parser.formats.fhir.values import CONCEPT
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, ROLE_KEY
from scrubgate.wire import Hint

_ELEMENT_NAME = re.compile(r"_?[a-z][A-Za-z0-9]*")
_SOMEONE_ELSE = frozenset({"contact", "extension", "note", "agent", "FamilyMemberHistory"})
_RELIGION = re.compile(r"(?i)religio(?:n|us-?affiliation)\Z")
_MOST_KEYS = 4096


class Resources:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._primitives = Primitives(visitor)
        self._values = self._primitives.values
        self._keys: dict[str, str] = {}

    def cleaned(self, document: Any) -> Any:
        terms, types = [], {}
        for each in elements.objects_in(document):
            terms += elements.terms_of(each)
            if "fullUrl" in each:
                types[string_at(each, "fullUrl")] = resource_type(each.get("resource"))
            if "resourceType" in each:
                types[f"#{string_at(each, 'id')}"] = resource_type(each)
        self._values.know_terms(terms)
        self._primitives.types = types
        if isinstance(document, list):
            return [
                clean for clean in (self._record(each, Place()) for each in document) if clean is not None
            ]
        return self._value(document, Place(), {}, "") or {}

    def _record(self, value: Any, place: Place) -> Any:
        with self._visitor.record() as is_kept:
            clean = self._value(value, place, {}, "")
        return clean if is_kept else None

    def _value(self, value: Any, place: Place, holder: Object, data_type: str) -> Any:
        if not value and value is not False:
            return value
        if isinstance(value, list):
            items = [(item, self._value(item, place, holder, data_type)) for item in value]
            # A null keeps a repeated primitive in step with its extensions.
            return [clean for item, clean in items if clean is not None or item is None] or None
        if isinstance(value, dict):
            return self._object(value, place, holder, data_type)
        if isinstance(value, bool):
            return value if self._values.fixed("true", place.path) else None
        return self._primitives.cleaned(value, place, holder, data_type) or None

    def _object(self, source: Object, place: Place, holder: Object, held_in: str) -> Object | None:
        clean: Object = {}
        if name := resource_type(source):
            place, clean["resourceType"] = Place(name, name), name
        is_typed = name == "Binary" or (place.resource and not name)
        data_type = elements.data_type(source, place) if is_typed else ""
        if data_type == "Identifier" and self._is_a_patients(place, holder, held_in):
            data_type = "PatientIdentifier"
        is_someone = name in elements.PEOPLE or place.key in _SOMEONE_ELSE or data_type == "Reference"
        label = elements.label_of(source, place)
        is_kept = True
        if place.key.endswith("xtension") and _RELIGION.search(label):
            is_kept, label = health.keeps_religion(self._visitor, f"{place.path}.{label}"), CONCEPT
        with self._visitor.person() if is_someone else nullcontext():
            settled = {**clean, **self._settled(source, place, data_type)}
            for key, value in source.items():
                path = f"{place.path}.{key.removeprefix('_')}".lstrip(".")[-500:]
                inside = Place(path, place.resource, label if key.startswith(("value", "answer")) else "")
                clean_key = self._key(key, place)
                member = settled[key] if key in settled else self._value(value, inside, source, data_type)
                if member is not None or value is None:
                    clean[clean_key] = member
        return _whole(source, clean, place, data_type) if is_kept else None

    def _is_a_patients(self, place: Place, holder: Object, held_in: str) -> bool:
        if held_in != "Reference":
            return place.path == "Patient.identifier"
        return elements.target_of(holder, place.key_above, self._primitives.types) == "Patient"

    def _key(self, key: str, place: Place) -> str:
        if place.resource and _ELEMENT_NAME.fullmatch(key):
            return self._values.name_of_a_field(key)
        clean = self._keys.get(key) or self._visitor.text(key, Hint(ROLE_KEY))
        if len(self._keys) < _MOST_KEYS:
            self._keys[key] = clean
        return clean

    def _settled(self, source: Object, place: Place, data_type: str) -> Object:
        """The members that must agree with one another."""
        if place.path == "Bundle" and source.get("entry"):
            return self._entries(source)
        if "family" in source and place.resource:
            given, family = string_at(source, "given"), string_at(source, "family")
            health.teach_name(self._visitor, given, family, f"{place.path}.text")
        if data_type == "Signature" and (source.get("data") or source.get("blob")):
            # It holds the signer's certificate or handwriting, and is of a text that no longer exists.
            self._visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
            return {"data": None, "blob": None}
        return self._attachment(source, place) if data_type == "Attachment" else {}

    def _entries(self, bundle: Object) -> Object:
        entries = bundle["entry"] if isinstance(bundle["entry"], list) else [bundle["entry"]]
        cleaned = [self._record(each, Place("Bundle.entry", "Bundle")) for each in entries]
        settled: Object = {"entry": [each for each in cleaned if each is not None] or None}
        if re.fullmatch(r"[0-9]{1,8}", total := string_at(bundle, "total")):
            modes = [string_at(each, "search", "mode") for each in entries]
            gone = [mode for mode, clean in zip(modes, cleaned, strict=True) if clean is None]
            settled["total"] = Number(max(int(total) - gone.count("") - gone.count("match"), 0))
        return settled

    def _attachment(self, source: Object, place: Place) -> Object:
        key = "content" if place.path == "Binary" and "content" in source else "data"
        if not isinstance(encoded := source.get(key), str):
            return {"hash": None}  # It is a fingerprint of the original.
        data = lenient_base64(encoded.encode(errors="ignore"))
        part = attachments.cleaned([data], string_at(source, "contentType"), self._visitor)
        content = self._values.fixed(base64.b64encode(part.content).decode(), f"{place.path}.{key}")
        digest = hashlib.sha1(part.content, usedforsecurity=False).digest()
        return {
            key: content or None,
            "contentType": self._values.fixed(part.media_type, f"{place.path}.contentType") or None,
            "size": Number(len(part.content)) if content else None,
            "hash": base64.b64encode(digest).decode() if content else None,
        }


def _whole(source: Object, clean: Object, place: Place, data_type: str) -> Object | None:
    """The object as FHIR allows it after its members have changed."""
    if place.key.endswith("xtension") and len(clean) < len(source) and ("url" not in clean or len(clean) < 2):
        return None
    is_capped = data_type == "Quantity" and clean.get("value", source["value"]) != source["value"]
    if is_capped and place.key not in ("low", "high") and "comparator" not in clean:
        first: Object = {key: clean[key] for key in ("id", "extension", "value") if key in clean}
        return {**first, "comparator": ">=", **clean}
    return clean or None
