"""The type of every standard field, and the role of each component of a type.

A later version only adds components at the end of a type, so one table serves them all.
Types are in capitals, and roles, which `roles.py` acts on, in lower case.
"""

import re
from functools import cache
from importlib import resources
from typing import NamedTuple

SEGMENTS = {
    line[:3]: line.split()[1:]
    for line in resources.files(__package__).joinpath("segments.txt").read_text().splitlines()
    if not line.startswith("#")
}
_NAME = "family given middle doubt doubt doubt"
_STAFF = f"staff {_NAME} doubt HD code check check code FACILITY"
_PLACE = "doubt doubt doubt FACILITY doubt doubt doubt doubt"
_ADDRESS = "address address town region postcode region doubt town"
_COMPOSITES = {
    "XPN PN": f"{_NAME} doubt doubt CWE DR doubt date date doubt given",
    "XCN CN": f"{_STAFF} doubt CWE DR doubt date date doubt CWE CWE id",
    "PPN": f"{_STAFF} date doubt CWE DR doubt date date doubt CWE CWE id",
    "CNN": f"staff {_NAME} doubt authority universal code",
    "NDL": f"CNN date date {_PLACE}",
    "XAD AD": f"{_ADDRESS} COUNTY id doubt DR date date CWE code code code full text number CWE EI",
    "XTN TN": "contact doubt doubt contact contact contact contact contact text doubt contact contact "
    "date date CWE CWE EI number",
    "CX CK": "id check check HD doubt FACILITY date date CWE CWE id code",
    "XON": "org CWE serial check check HD doubt FACILITY doubt id",
    "EI": "id authority universal code",
    "EIP": "EI EI",
    "HD": "authority universal code",
    "FACILITY": "facility universal code",
    "APPLICATION": "doubt universal code",
    "EQUIPMENT": "equipment code universal code",
    "PARTY": "authority org code authority org code code code text",
    "MAKER": "maker" + " code" * 9,
    "STAFF": "staff full code staff full code",
    "COUNTY": "county county code county county code",
    "PL": f"{_PLACE} text EI HD",
    "LA1": f"{_PLACE} XAD",
    "LA2": f"{_PLACE} {_ADDRESS}",
    "DLN": "gov_id CWE date",
    "PLN": "id CWE doubt date",
    "AUI": "id date text",
    "RP": "id APPLICATION code code",
    "TS DTM DT": "date doubt",
    "BIRTH": "birth doubt",
    "DR": "date date",
    "DIN": "date PARTY",
    "DLD FC OCD CCD": "CWE date",
    "OSP": "CWE date date",
    "ICD": "CWE code date",
    "PIP": "CWE CWE date date EI",
    "SPD": "doubt text code date",
    "TQ": "CQ code doubt date date doubt text text code OSD CWE number",
    "OSD": "code id authority id authority code number universal code universal code",
    "SPS": "CWE CWE text CWE CWE CWE CWE",
    "PRL": "CWE code text",
    "JCC": "CWE CWE text",
    "CQ": "number code code code",
    "MOC": "number CWE",
    "UVC DTN SCV": "CWE number number CWE",
    "QIP": "code id",
    "QSC": "code code id code",
}
COMPONENTS = {name: roles.split() for names, roles in _COMPOSITES.items() for name in names.split()}
_ALIASES = {
    **dict.fromkeys(("CE", "CNE", "CF", "IS", "ID"), "CWE"),
    **dict.fromkeys("NM SI SN NA MA NR MO MOP CP DDI DLT RFR RMC PTA TM VH VR OG".split(), "number"),  # noqa: SIM905
    **dict.fromkeys(("MSG", "PT", "VID", "RCD", "SRT", "ERL", "ELD", "RI", "RPT", "CD"), "code"),
    **dict.fromkeys(("ST", "TX", "FT"), "text"),
}
# Where the standard's type says too little.
_OVERRIDES = {
    "BIRTH": "PID.7 NK1.16 GT1.8 IN1.18 STF.6",
    "APPLICATION": "MSH.3 MSH.5 BHS.3 BHS.5 FHS.3 FHS.5 NSC.4 NSC.8 MFI.2",
    "FACILITY": "MSH.4 MSH.6 BHS.4 BHS.6 FHS.4 FHS.6 NSC.5 NSC.9 EVN.7 PID.34",
    "PARTY": "OBX.15 OM1.5 PV1.31 PV1.39 IN1.2 IN1.46 IN3.18 FT1.14 AUT.1 AUT.2 CSR.3 PRA.9 PRC.2 PM1.1 "
    "RXD.26 RXD.27 RQ1.4",
    "STAFF": "STF.1 STF.14 PRA.1",
    "COUNTY": "PID.12 CER.9 CER.21",
    "EQUIPMENT": "OBX.18 EQU.1 PRT.10",
    "control": "MSH.10 MSA.2 BHS.11 BHS.12 FHS.11 FHS.12",
    "maker": "SFT.3",
    "MAKER": "SFT.1",
    "id": "LOC.7 CER.15 CER.16 RX1.23",
    "code": "MSH.18 MSH.20 MSH.21 OBX.4 OBX.7 DG1.4 PR1.4 AL1.5 IAM.5 PDC.1 BPX.9 BTX.6 BUI.10",
    "CWE": "OBR.13 PID.28",
}
_OVERRIDDEN = {place: name for name, places in _OVERRIDES.items() for place in places.split()}
# What a string is, by the standard's name for it.
_STRINGS = (
    ("ssn|social_security", "ssn"),
    ("birth_place", "town"),
    ("e_mail", "email"),
    ("security$", "secret"),
    ("serial", "device"),
    (
        "lot_number|model|catalog|brand|device_(family_)?name|manufacturer|software|type_machine|rate_amount"
        "|per_time|days|count$|price|suffix|version$|pattern|charge_description|name_for_the_obs|other_names",
        "code",
    ),
    ("contact$|case_manager|brought_in_by|operator_name|subject_name", "full"),
    ("company_name|vendor_name|military_(organization|station)", "org"),
    ("number$|_id$|tag$|pointer|file_name|batch_name|_pac$|bar_code|ae_title|fileserver|cpu", "id"),
    ("(placer|filler)_field|filter|qualifier|locator|parameter|priority|timing|unused", "unknown"),
)
# In these, codes and their terms are clinical whatever their coding system, and no model reads them.
_CLINICAL = re.compile(
    r"OBX\.(?:[3568]|17|20)|OBR\.(?:4|1[35]|31|4[45])|(?:RX[ACDEGORV1]|OM[1-7C]|OD[ST]|DG1|PR1|AL1|IA[MR]|SPM|PRB|GOL"
    r"|DRG|TQ1|AIS|TC[CD]|SID|CDM|BP[OX]|ERR|MSH|QAK)\.\d+|FT1\.(?:7|19|2[569])|PV2\.3|TXA\.2|QPD\.1"
)
_SUBJECTS = {
    "diagnosis": "DG1.3 DG1.4 PRB.3 FT1.19",
    "allergy": "AL1.3 IAM.3",
    "medication": "RXO.1 RXE.2 RXD.2 RXG.4",
    "race": "PID.10 NK1.35",
    "ethnicity": "PID.22 NK1.28 GT1.44 IN2.42",
    "religion": "PID.17 NK1.25 GT1.41 IN2.39",
}
_SUBJECT = {place: subject for subject, places in _SUBJECTS.items() for place in places.split()}


class Field(NamedTuple):
    place: str  # `PID.5`
    type: str
    label: str = ""
    is_clinical: bool = False
    subject: str = ""  # Set if any value in it is of a sensitive category.


def known_type(name: str) -> str:
    return _ALIASES.get(name) or (name if name in COMPONENTS or name in ("CWE", "ED") else "unknown")


@cache
def field_at(segment: str, number: int) -> Field:
    place, types = f"{segment}.{number}", SEGMENTS.get(segment, ())
    name, _, label = types[number - 1].partition(":") if number <= len(types) else ("", "", "")
    by_name = (role for pattern, role in _STRINGS if name == "ST" and re.search(pattern, label))
    chosen = _OVERRIDDEN.get(place) or next(by_name, None) or known_type(name)
    is_clinical = _CLINICAL.fullmatch(place) is not None
    return Field(place, chosen, label.replace("_", " "), is_clinical, _SUBJECT.get(place, ""))
