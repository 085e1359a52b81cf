"""What HL7's standards publish, and so says nothing about anyone."""

import re

OID = re.compile(r"[0-2](?:\.\d+)+")
UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
CODE = re.compile(r"[^\s@]{1,24}")
# A code or an amount may be a name or someone's number only if it is like one of these.
WORDY = re.compile(r"[A-Z][a-z]{2}|[^\W\d_]{5}")
PERSONAL_NUMBER = re.compile(r"(?!\d*\.\d+\Z)(?:\D*+\d){9,11}\D*")
# Registers that a whole country uses.
NATIONAL_HOST = re.compile(r".*\.(?:gov(?:\.\w\w)?|nhs\.uk|electronichealth\.net\.au|infoway-inforoute\.ca)")
PUBLIC_HOST = re.compile(
    r"(?:[\w-]+\.)*(?:hl7\.org|fhir\.org|loinc\.org|snomed\.(?:info|org)|unitsofmeasure\.org|nih\.gov|cms\.gov"
    r"|cdc\.gov|fda\.gov|ama-assn\.org|ada\.org|nema\.org|nucc\.org|nubc\.org|x12\.org|who\.int|whocc\.no"
    r"|ihe\.net|w3\.org|genenames\.org|radlex\.org)"
)
# Code systems, and the registers of national identifiers. A long arc may be someone's number.
PUBLIC_OID = re.compile(
    r"(?:2\.16\.840\.1\.(?:113883\.(?:[156]|1[0-2]|3\.(?:26|88|221|3719)|4\.(?:[1-79]|330|336|642|927))|114222\.4\.5)"
    r"|1\.2\.840\.10008|1\.0)(?:\.\d{1,5})*"
)
_PUBLIC_URI = re.compile(
    rf"https?://{PUBLIC_HOST.pattern}(?:/[\w./#-]*)?(?:\|[\w.-]+)?|urn:(?:ietf|iso|dicom|ihe|hl7-org):[\w.:-]+"
    rf"|(?:urn:oid:)?{PUBLIC_OID.pattern}"
)
_REGISTERS = {
    "ssn": re.compile(r".*(?:/us-ssn|\b113883\.4\.1)"),
    "npi": re.compile(r".*(?:/us-npi|\b113883\.4\.6)"),
    "gov_id": re.compile(r"(?i).*(?:passport.*|nhs-number|\b113883\.4\.(?:[24]|3\.\d+|330(?:\.\d+)?))"),
}


def is_public(system: object) -> bool:
    return isinstance(system, str) and _PUBLIC_URI.fullmatch(system) is not None


def kind_of_identifier(system: str, *, is_a_patients: bool) -> str:
    """By nothing that a search for the identifier would not know, so that both get one stand-in."""
    registered = (kind for kind, pattern in _REGISTERS.items() if pattern.fullmatch(system))
    return next(registered, "mrn" if is_a_patients else "id")
