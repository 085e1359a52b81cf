"""What an element of a resource holds, judged by its name and neighbours, whatever the release."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from scrubgate.fhir_types import RESOURCES
from scrubgate.parser.formats.fhir import vocabulary
from scrubgate.parser.formats.fhir.links import type_of

Object = dict[str, Any]

PEOPLE = frozenset({"Patient", "Practitioner", "PractitionerRole", "RelatedPerson", "Person"})
CODE_KEYS = re.compile(
    r"\w*(?:[sS]tatus|Code|Unit|Time|[fF]ormat)|use|gender|intent|priority|mode|method|language|currency|kind"
    r"|comparator|category|severity|criticality|relation|when|da(?:y|ys)OfWeek|action|outcome|contentType|type"
    r"|confidentiality|state|country|prefix|suffix|id|\w*[lL]inkId|lotNumber|path|expression|operator|required"
)
MAKERS = re.compile(
    r".*\.(?:manufacturer(?:String|\.display)?|modelNumber|partNumber|deviceName(?:\.name)?|software)"
    r"|Device\w*\.(?:model|version\.value)"
)
INSTANTS = re.compile(
    r".*(?:Instant|\.(?:lastUpdated|ifModifiedSince|response\.lastModified|when|timestamp|calibration\.time))"
    r"|(?:Appointment\w*|Slot)\.(?:start|end)|(?:AuditEvent|Provenance)\.recorded|DocumentReference\.date"
    r"|(?:Observation|DiagnosticReport|Media)\.issued"
)
LINKS = re.compile(
    r".*\.(?:reference|fullUrl|(?:request|link|entry)\.url|response\.location|meta\.source|endpoint)"
    r"|Endpoint\.address"
)
CONCEPTS = re.compile(
    r".*\.(?:medication\w*|vaccineCode|substance|manifestation|itemCodeableConcept)\.(?:text|display)"
    r"|(?:Medication|Condition|AllergyIntolerance|Procedure|ServiceRequest|DiagnosticReport|Observation)"
    r"(?:\.component)?\.code\.text"
)
BIRTH = re.compile(r"(?i)birth.?(?:date|time|day)|date.of.birth|\bdob\b|\.born")

_KINDS = {
    "name": r".*\.(?:family|given|authorString|(?:name|\w+HumanName)\.text|(?:contact|author|agent)\.name)"
    r"|(?:Patient|Practitioner|RelatedPerson|Person|FamilyMemberHistory)\.name"
    r"|.*\.(?:family|given)\.extension\.valueString.*"
    r"|.*\.valueString\.[\w-]*(?i:maiden-?name|(?:father|mother)s-?(?:family|name))",
    "address": r".*\.(?:line|(?:address|\w+Address)\.text)"
    r"|.*(?:\.line\.extension\.valueString.*|\.iso21090-ADXP-\w+)"
    r"|(?:Patient|Practitioner|RelatedPerson|Person|Organization|Location)\.address",
    "location": r".*\.(?:city|district|valueString\.[\w-]*birthPlace)",
    "postcode": r".*\.postalCode",
    "org": r"(?:Organization|Location)\.(?:name|alias)",
    "device": r".*\.(?:serialNumber|distinctIdentifier|carrierHRF|deviceIdentifier|network\.address)"
    r"|Device\.(?:lotNumber|udi)",
    "id": r".*\.(?:subscriberId|preAuthRef|altId|accessionNumber|(?:master)?[iI]dentifier)"
    r"|Coverage\.class\.value",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
_IDENTIFIERS = re.compile(r"\w*[iI]dentifier|requisition|component|predecessor|subscriberId|reference")
_ATTACHMENTS = re.compile(r"\w*[aA]ttachment|photo|content|presentedForm|form|document|image")
_CONTACT_SYSTEMS = ("phone", "fax", "email", "pager", "sms")
_PATIENTS = frozenset({"patient", "subject", "beneficiary", "for"})
_TO_PEOPLE = re.compile(
    r"patient|subject|beneficiary|for|individual|actor|who|onBehalfOf|agent|\w*(?:[pP]ractitioner|[aA]uthor)\w*"
    r"|requester|recorder|asserter|performer|enterer|sender|recipient|subscriber|policyHolder|party|provider"
    r"|authenticator|attester|collector|prescriber|operator|assessor|resultsInterpreter|informationSource"
    r"|owner|member|other|careManager|responsible|orderer|receiver|reportedReference|participant|contributor"
)
_TO_PLACES = re.compile(
    r"\w*(?:[oO]rganization|[lL]ocation(?:Reference)?)|serviceProvider|custodian|assigner|insurer|payor|facility"
    r"|issuer|origin|destination"
)


class Number(str):
    """As it is spelled in the file."""


class Place(NamedTuple):
    path: str = ""
    resource: str = ""  # Empty in the JSON around resources.
    label: str = ""  # What an extension, a question or an observation calls its value.

    @property
    def key(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def key_above(self) -> str:
        return self.path.rpartition(".")[0].rpartition(".")[2]


def string_at(holder: object, *keys: str) -> str:
    """The first string at the end of these keys, through any lists."""
    for key in (*keys, ""):
        holder = holder[0] if isinstance(holder, list) and holder else holder
        if key:
            holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if isinstance(holder, str) else ""


def resource_type(holder: object) -> str:
    return name if (name := string_at(holder, "resourceType")) in RESOURCES else ""


def objects_in(value: object) -> Iterator[Object]:
    pending = [value]
    while pending:
        if isinstance(each := pending.pop(), dict):
            yield each
            pending += each.values()
        elif isinstance(each, list):
            pending += each


def terms_of(holder: Object) -> list[str]:
    coded = ("display",) if vocabulary.is_public(holder.get("system")) else ()
    texts = [string_at(holder, key) for key in (*coded, "manufacturer", "modelNumber") if key in holder]
    return [*texts, string_at(holder, "deviceName", "name")] if "deviceName" in holder else texts


def label_of(holder: Object, place: Place) -> str:
    if place.key == "answer":
        return place.label
    if place.key.endswith("xtension"):
        return string_at(holder, "url").rpartition("/")[2][:100]
    if "linkId" in holder:
        return string_at(holder, "text")[:100]
    label = string_at(holder, "name") if place.key in ("parameter", "part") else ""
    return (label or string_at(holder, "code", "text") or string_at(holder, "code", "coding", "display"))[
        :100
    ]


def kind_at(path: str) -> str:
    return (found.lastgroup or "") if (found := _KIND.fullmatch(path)) else ""


def data_type(holder: Object, place: Place) -> str:
    """For the types whose members are too plainly named to tell."""
    key, system = place.key, string_at(holder, "system")
    if "sigFormat" in holder or ("who" in holder and "when" in holder):
        return "Signature"
    is_a_reference = not holder.keys().isdisjoint(("reference", "display", "identifier"))
    may_be_attached = _ATTACHMENTS.fullmatch(key) and ("data" in holder or not is_a_reference)
    if "contentType" in holder or may_be_attached or key == "Binary":
        return "Attachment"
    if key == "telecom" or key.endswith("ContactPoint") or system in _CONTACT_SYSTEMS:
        return "ContactPoint"
    if isinstance(holder.get("value"), str):
        has_a_unit = not holder.keys().isdisjoint(("unit", "code", "currency"))
        if _IDENTIFIERS.fullmatch(key) or (system and not has_a_unit and not key.endswith("Quantity")):
            return "Identifier"
        if (has_a_unit or key.endswith("Quantity")) and vocabulary.NUMBER.fullmatch(holder["value"]):
            return "Quantity"
    if "code" in holder or system:
        return "Coding"
    return "Reference" if is_a_reference else ""


def target_of(reference: Object, key: str, types: dict[str, str]) -> str:
    """The type that a reference leads to. Failing all else, the one that is usual under its name."""
    url = string_at(reference, "reference")
    if known := types.get(url) or type_of(url) or type_of(f"{string_at(reference, 'type')}?"):
        return known
    if key in _PATIENTS:
        return "Patient"
    return "Organization" if _TO_PLACES.fullmatch(key) else "Person" if _TO_PEOPLE.fullmatch(key) else ""
