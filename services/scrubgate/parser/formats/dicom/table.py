"""What becomes of each attribute: Table E.1-1 of PS3.15, and which kind of value an attribute holds."""

import re
from enum import Enum, auto
from functools import cache
from importlib import resources
from typing import NamedTuple

from pydicom.datadict import keyword_for_tag

from scrubgate.parser.formats.dicom.elements import OPAQUE_VRS

_LONG_TEXT_VRS = ("LT", "ST", "UC", "UT")
# Commands, file meta, curves and their sound, overlays, and pixels that are not Pixel Data.
_GROUPS_THAT_GO = (range(0x0008), range(0x5000, 0x5100), range(0x6000, 0x6100), range(0x7F00, 0x10000))
# The table keeps these, or does not know them.
_ALSO_REMOVED = re.compile(
    r"(?:Retrieve|Storage|Contact|.*Access|StoredInstanceBase|PixelDataProvider)UR[IL]|FilenameInContainer"
    r"|Patient(?:(?:Birth|Death)DateIn)?AlternativeCalendar|EncryptedAttributesSequence|MACParametersSequence"
    r"|PrivateDataElementCharacteristicsSequence|NTPSourceAddress|StorageMediaFileSetID|OwnerID"
    r"|AuthorizationEquipmentCertificationNumber|PatientBirthTime|TimezoneOffsetFromUTC"
)
_ALSO_REPLACED = re.compile(
    r"(?:LocalNamespace|Universal)EntityID|HL7InstanceIdentifier|(?:SubstanceAdministration)?DeviceID|GridID"
    r"|BreedRegistrationNumber|BoardingPassID|ItineraryID|AssigningFacilitySequence"
)
# Bytes that are known to be samples or tables of numbers. Any others could be anything.
_NUMBERS = re.compile(
    r"(?:LookupTable|LUT|Waveform)Data$|(?:Index|Value)List$|^Channel.*Value$|^WaveformPadding"
)
_OF_A_CLASS_OR_SCHEME = re.compile(r"SOPClass|TransferSyntax|^(?:CodingScheme|Context|MappingResource)UID$")
# Anyone knows these dates, so moving one would give away the offset.
_PUBLIC_DATES = ("ContextGroupVersion", "ContextGroupLocalVersion", "TemplateVersion", "TemplateLocalVersion")
_EQUIPMENT = re.compile(r"Manufacturer(?:Model)?(?:Name)?$|Version")
_DESCRIPTIVE = re.compile(
    r"Description|Comment|Label$|Title|Note|Reason|(?:Group|Set|Plan|Beam|Protocol)Name"
)
# The first that matches. A value with a kind goes from the whole job, so rooms and departments have none.
_KINDS = {
    "mrn": r"^(?:Other)?PatientIDs?$|^MedicalRecordLocator$",
    "phone": r"(?:Telep|P)honeNumber",
    "address": r"(?<!Source)Address",
    "name": r"^(?:NameToUse|CameraOwnerName|TopicAuthor)$|^(?:Person|VerifyingObserver)IdentificationCode",
    "org": r"^Institution(?:Name|Code)|InstitutionResidence$|Organization$"
    r"|(?:Sponsor|Site|Center|Committee)Name$",
    "device": r"SerialNumber$|StationName$|MachineName$|^UniqueDeviceIdentifier$"
    r"|(?:Plate|Generator|Cassette|Gantry|Detector|Device|XRaySource|Grid)ID$",
    "id": r"^(?!Issuer).*(?:ID|Identifier|Identification|(?:Accession|Approval)Number)$"
    r"|OrderNumber|BarcodeValue",
}


class Treatment(Enum):
    REMOVED = auto()
    REPLACED = auto()  # Whole, with a stand-in.
    CLEANED = auto()  # Free text, read by every detector.
    TERM = auto()  # Read by the rules and for known values.
    FIXED = auto()  # A maker, a model or a standard term. It stays, unless it names someone.
    KEPT = auto()
    DUMMY = auto()


class Rule(NamedTuple):
    treatment: Treatment
    keyword: str
    kind: str = ""


class _Row(NamedTuple):
    keyword: str
    action: str = ""
    option: str = ""


@cache
def rows() -> dict[int, _Row]:
    lines = resources.files(__package__).joinpath("profile.tsv").read_text().splitlines()
    cells = (line.split("\t") for line in lines if not line.startswith("#"))
    return {int(tag, 16): _Row(keyword, action, option.strip("-")) for tag, keyword, action, option in cells}


@cache
def _terms() -> frozenset[str]:
    return frozenset(
        resources.files(__package__).joinpath("terms.txt").read_text("utf-8").partition("\n")[2].split()
    )


def is_jargon(text: str) -> bool:
    """The models take `t1_vibe_fs_tra` and `Omnipaque 350` for people and streets."""
    words = re.findall(r"[^\W\d_]{2,}", text.lower())
    return bool(words) and _terms().issuperset(words) and not re.search(r"\d{5}|\d\W\d+\W\d", text)


@cache
def rule_for(tag: int, vr: str) -> Rule:
    keyword, action, option = rows().get(tag) or _Row(keyword_for_tag(tag))
    if _ALSO_REMOVED.fullmatch(keyword) or any(tag >> 16 in groups for groups in _GROUPS_THAT_GO):
        return Rule(Treatment.REMOVED, keyword)
    if vr in OPAQUE_VRS:
        return Rule(Treatment.KEPT if vr != "UN" and _NUMBERS.search(keyword) else Treatment.REMOVED, keyword)
    if vr in ("DA", "DT", "TM") and not keyword.startswith("GPS"):
        kind = "dob" if "Birth" in keyword else "date"
        return Rule(Treatment.DUMMY if keyword in _PUBLIC_DATES else Treatment.CLEANED, keyword, kind)
    if vr == "UI":
        return Rule(Treatment.KEPT if _OF_A_CLASS_OR_SCHEME.search(keyword) else Treatment.REPLACED, keyword)
    if option:
        return Rule(Treatment.FIXED if vr == "CS" else Treatment.CLEANED, keyword)
    if action or vr in ("AE", "PN") or _ALSO_REPLACED.fullmatch(keyword):
        # Of `X/Z/D` the last is taken, which is valid whatever the attribute's type in this class of object.
        return Rule(
            Treatment.REMOVED if action == "X" else Treatment.REPLACED, keyword, _kind_of(keyword, vr)
        )
    return Rule(_of_an_unlisted(keyword, vr), keyword)


def _kind_of(keyword: str, vr: str) -> str:
    if vr in ("PN", "AE"):
        return "name" if vr == "PN" else "device"
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, keyword)), "")


def _of_an_unlisted(keyword: str, vr: str) -> Treatment:
    if vr == "CS" or _EQUIPMENT.search(keyword):
        return Treatment.FIXED
    is_free = not keyword or vr in _LONG_TEXT_VRS or _DESCRIPTIVE.search(keyword)
    return Treatment.CLEANED if is_free and "Code" not in keyword else Treatment.TERM
