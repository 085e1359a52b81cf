"""What each piece of a field is, by its type and by what it holds.

A `code` is kept from the models, and so is a `term`, which is no date even if it looks like one.
A `wording` is a coding system's words for a code.
A `doubt` should be a code, and is read as text or as an id if it does not look like one.
"""

import re
from collections.abc import Sequence

from scrubgate.coding_schemes import HL7_SYSTEM
from scrubgate.parser.formats.health import is_a_bare_term
from scrubgate.parser.formats.hl7.types import COMPONENTS, Field
from scrubgate.parser.formats.positional import (
    DECLARED,
    LONGEST_VALUE,
    digit_count,
    has_letters,
    is_dated,
    is_like_an_id,
)

_PUBLIC = re.compile(
    r"(?i)US|USA|NPI|NPPES|CMS|SSA|SSN|USSSA|DEA|UPIN|CLIA|CDC|FDA|NHS|ISO|MRN?|MPI|EPI"
    r"|2\.16\.840(?:\.1(?:\.113883(?:\.(?:3|(?:[14569]|12)(?:\.\d+)*))?)?)?"
)
_PLAIN_CODE = re.compile(r"(?i)\S{1,3}|internet|x\.400|[a-z]\.(?:[a-z]{1,2}\.?)+|(?:mrs|prof|miss|stat)\.?")
_AN_ADDRESS = re.compile(r"[^^]*\^[^^]*\^[^^\d]+\^[A-Z]{2}\^\d{5}(?:-?\d{4})?")
_A_PERSON = re.compile(
    r"(?i)[^^]*\^(?!(?:NET|[A-Z][A-Z]N|EMR|PRS|ISO)\^)[^\W\d_]{3}[^^\d@]*\^[^\W\d_]{3}[^^\d@]*(?:\^|\Z)"
)
_ID_KINDS = {"MR": "mrn", "MRN": "mrn", "SS": "ssn", "AN": "account", "NPI": "npi", "DL": "gov_id"}
_ID_PLACES = {"PID.3": "mrn", "MRG.1": "mrn", "PID.18": "account", "MRG.3": "account", "IN1.49": "account"}
# They name a test, a drug or a condition, with or without a code.
_OF_A_TERM = re.compile(r"OBX\.3|OBR\.4|(?:AL1|IAM|DG1|PR1|PRB|AIS)\.3|RXO\.1|RX[CDE]\.2|RXG\.4|RXA\.5")
_WORD = re.compile(r"[^\W\d_]{2,}")
_NAMES = ("given", "middle", "family", "full")
_MAY_STAY = ("org", "town", "postcode")


def roles_of(parts: Sequence[str], name: str, field: Field) -> list[str]:
    """One for each part. Parts that the type does not have are unknown."""
    has_a_system = len(parts) > 2 and HL7_SYSTEM.fullmatch(parts[2].strip()) is not None
    if name == "CWE" or (has_a_system and name in ("unknown", "text", "EI", "XCN", "PL", "PARTY", "SPS")):
        roles = _coded(parts, is_trusted=has_a_system or field.is_clinical)
        for index, part in enumerate(parts[:9]):
            if index in (1, 4, 8) and roles[index] == "text" and _is_a_term(part, parts[:index], field):
                roles[index] = "code"
    elif name == "XPN" and field.place == "GT1.16" and not any(parts[1:3]):  # An employer.
        roles = ["org", *COMPONENTS[name][1:]]
    elif name in COMPONENTS:
        roles = COMPONENTS[name][:]
    else:
        roles = [name] * len(parts)
    if name in ("CX", "XCN") and roles[0] != "term":
        kinds = (_ID_KINDS.get(part.upper()) for part in (parts[4:5] if name == "CX" else parts[8:13]))
        roles[0] = next(filter(None, kinds), None) or _ID_PLACES.get(field.place, roles[0])
    return (roles + ["unknown"] * len(parts))[: len(parts)]


def type_by_shape(parts: Sequence[str], name: str) -> str:
    """A sender that miscounts its separators puts a person or an address into the field beside theirs."""
    joined = "^".join(parts[:5])
    if name not in ("LA2", "XPN") and _AN_ADDRESS.fullmatch(joined):
        return "XAD"
    is_no_place_for_words = name in ("XTN", "TN", "TS", "DT", "DTM", "CX", "CQ", "TQ", "EIP", "MOC", "PRL")
    starts_with_an_id = digit_count(parts[0]) >= 3 and not HL7_SYSTEM.fullmatch("".join(parts[2:3]))
    is_no_place_for_words |= name in ("SPS", "PL") and starts_with_an_id
    return "XCN" if is_no_place_for_words and _A_PERSON.match(joined) else name


def _is_a_term(text: str, before: Sequence[str], field: Field) -> bool:
    """Whether words that have no code of their own only name the concept."""
    if _OF_A_TERM.fullmatch(field.place) and is_a_bare_term(text):
        return True
    return field.is_clinical and set(_WORD.findall(text.lower())) <= set(
        _WORD.findall(" ".join(before).lower())
    )


def _coded(parts: Sequence[str], *, is_trusted: bool) -> list[str]:
    """A term with no code is someone's own words, as the original text is."""
    has_a_system = len(parts) > 2 and has_letters(parts[2])
    code = "doubt" if not is_trusted else "term" if has_a_system else "code"
    has_a_code = any(part.strip() for part in (*parts[:1], *parts[2:4]))
    text = "code" if is_trusted and has_a_code else "text"
    system = "code" if is_trusted else "system"
    if not is_trusted and len(parts) > 2 and re.fullmatch(r"(?i)(?!local)[^\W\d_]{4,}", parts[2]):
        text = system = "unknown"  # As likely a family name and a given name.
    version = "term" if has_a_system else "code"
    is_published = is_trusted and has_a_system and HL7_SYSTEM.fullmatch(parts[2].strip())
    first = "wording" if is_published and parts[0].strip() else text
    return [code, first, system, code, text, system, version, version, "text", code, text, *["code"] * 11]


def settled(value: str, role: str, field: Field) -> str:
    """What to treat a value as. Real messages have values that do not fit their place."""
    letters, digits = has_letters(value), digit_count(value)
    role = _of_a_party(value, role, letters, digits) or _of_a_detail(value, role, letters, digits) or role
    role = "doubt" if role == "number" and letters and not field.is_clinical else role
    if role in ("doubt", "unknown", "ED"):
        is_a_code = not letters or _PLAIN_CODE.fullmatch(value)
        role = "id" if is_like_an_id(value) and not is_dated(value) else "code" if is_a_code else "text"
    if (role not in DECLARED or role in _MAY_STAY) and role not in ("term", "birth") and is_dated(value):
        return "date"
    role = "code" if role in ("wording", "maker") and not letters else role
    if role in ("code", "term", "wording", "maker", "number") and (
        "\n" in value or len(value) > LONGEST_VALUE
    ):
        return "text"
    return "code" if role == "text" and not letters and digits < 7 else role


def _of_a_party(value: str, role: str, letters: bool, digits: int) -> str:
    match role:
        case "authority" | "facility" | "universal" if _PUBLIC.fullmatch(value) or HL7_SYSTEM.fullmatch(
            value
        ):
            return "code"
        case "authority":  # A short one is not worth seeking in the rest of the job.
            return "org" if letters and len(value) > 3 and not digits else "id"
        case "facility":
            return "org" if letters else "id"
        case "staff":
            return "full" if not digits and re.search("[ ,]", value) else "id"
        case "universal" | "control" | "serial":
            return "id"
        case "equipment":  # A serial number, or else a model.
            return "device" if digits >= 3 and " " not in value else "code"
    return "id" if role in _NAMES and not letters else ""


def _of_a_detail(value: str, role: str, letters: bool, digits: int) -> str:
    match role:
        case "contact":
            return "email" if "@" in value else "phone" if digits else "text"
        case "county":
            return "address" if letters and digits and " " in value else "town"
        case "town" if digits or "@" in value:
            return "address" if letters else "postcode"
        case "region":
            return "postcode" if digits >= 4 else "code"
        case "postcode" if not digits:
            return "doubt"
        case "date" | "birth" if letters and digits < 4:
            return "doubt"
        case "system":
            return "code" if re.fullmatch(r"(?i)99\w*|local|[\d.]+|\w+://\S+", value) else "doubt"
    return ""
