"""What the standards publish, and the stand-ins that have taken the shape of an id."""

import re
from urllib.parse import unquote

from scrubgate.fhir_types import RESOURCES
from scrubgate.file_formats import MAKER
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Segment

OID = re.compile(r"(?:urn:oid:)?[012](?:\.[0-9]+)+")
AMOUNT = re.compile(r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?")

_PUBLISHERS = (
    "hl7.org fhir.org loinc.org snomed.info snomed.org unitsofmeasure.org nih.gov cms.gov cdc.gov fda.gov "
    "ama-assn.org ada.org nema.org nucc.org nubc.org x12.org who.int whocc.no ihe.net w3.org genenames.org "
    "radlex.org"
)
_PUBLISHED = re.compile(
    rf"https?://(?:[\w-]+\.)*(?:{'|'.join(map(re.escape, _PUBLISHERS.split()))})(?:/[\w./#-]*|(?![\w.-]))"
    r"|urn:(?:ietf|iso|dicom|ihe|hl7-org):[\w.:-]+"
)
_PUBLISHED_ARCS = re.compile(
    r"(?:urn:oid:)?(?:1\.0|1\.2\.840\.10008|2\.16\.840\.1\.114222\.4\.5|2\.16\.840\.1\.113883\."
    r"(?:1|5|6|10|11|12|3\.(?:26|88|221|3719)|4\.(?:[1-79]|330|336|642|927)))(?:\.[0-9]{1,5})*"
)
_VERSION = re.compile(r"\|[\w.-]+\Z")
_STAND_IN = re.compile(r"\bID-[0-9a-f]{10,16}\b|[0-9a-f]{8}-[0-9a-f]{4}-4de1-8de1-de1dde1d[0-9a-f]{4}")
_TYPE_IN_A_URL = re.compile(r"(?<![^/])[A-Z][A-Za-z]+(?![^/?])")
_NAME_LIKE = re.compile(r"[A-Z][a-z][a-z]|[^\W\d_]{5}")
_FRACTION = re.compile(r"[0-9]*\.[0-9]+")
_PERSONAL_NUMBER = re.compile(r"[0-9]{3}-[0-9]{2,3}-[0-9]{4}")
_CAPITAL = re.compile("[A-Z]+")
_YEARS = ("a", "a_j", "a_g", "a_t", "y", "yr", "yrs", "year", "years")


def is_published(system: object) -> bool:
    if not isinstance(system, str):
        return False
    return bool(_PUBLISHED.fullmatch(_VERSION.sub("", system)) or _PUBLISHED_ARCS.fullmatch(system))


def is_a_code(text: str) -> bool:
    return len(text) <= 24 and not re.search(r"[\s@]", text) and not _PERSONAL_NUMBER.match(text)


def code(text: str, path: str) -> list[Segment]:
    """A published code, a unit or an amount is read only if it could be a name or someone's number."""
    if _NAME_LIKE.search(text):
        return term(text, path)
    is_telling = 9 <= sum(map(str.isdecimal, text)) <= 11 and not _FRACTION.fullmatch(text)
    return readings(text, labelled(ROLE_NUMBER, "item quantity", path)) if is_telling else []


def without_stand_ins(text: str) -> str:
    return _STAND_IN.sub(" ", text)


def vocabulary(text: str, path: str = "", label: str = "") -> list[Segment]:
    return readings(without_stand_ins(text), labelled(ROLE_NUMBER, label, path))


def term(text: str, path: str = "", *, is_equipment: bool = False) -> list[Segment]:
    """The capitals of a standard's own words are no sign of a name."""
    return vocabulary(_CAPITAL.sub(lambda found: found[0].lower(), text), path, MAKER * is_equipment)


def url(text: str, path: str) -> list[Segment]:
    if is_published(text) or OID.fullmatch(text):
        return []
    scheme, _, address = text.partition(":")
    if scheme.lower() in ("mailto", "tel", "fax", "sms", "x-text-tel", "x-text-fax"):
        is_a_stand_in = re.fullmatch(r"\+9[0-9]{14}", address)
        return [] if is_a_stand_in else readings(unquote(address), labelled(ROLE_FIELD, "", path))
    text = _TYPE_IN_A_URL.sub(lambda found: "" if found[0] in RESOURCES else found[0], text)
    return vocabulary(_PUBLISHED.sub(" ", text), path)


def amount(text: str, unit: str, path: str) -> list[Segment]:
    years = text.partition(".")[0]
    is_an_age = unit.lower() in _YEARS and len(years) < 4
    return readings(years, labelled(ROLE_NUMBER, "age", path)) if is_an_age else code(text, path)


def number(text: str, label: str, path: str) -> list[Segment]:
    is_telling = label or len(text.partition(".")[0]) > 8
    return readings(text, labelled(ROLE_NUMBER, label, path)) if is_telling else []
