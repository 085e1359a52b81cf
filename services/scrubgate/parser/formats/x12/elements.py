"""The role of each element that is not a code, an amount or a quantity.

An entry is `element[.component]:role[/longest]`. A role's usual length is the shorter of 4010's and 5010's.
`qualified` and `period` take their meaning from the value before them.
"""

from typing import NamedTuple

_LONGEST = {"text": 80, "party": 35, "org": 35, "full": 60, "given": 25, "middle": 25, "address": 55}
_LONGEST |= {"postcode": 15, "contact": 80}
_USUAL_LONGEST = 30
_TABLE = {
    # Envelopes and acknowledgements
    "ISA": "2:secret/10 4:secret/10 6:id/15 8:id/15 9:date 10:time 13:control",
    "GS": "2:id/15 3:id/15 4:date 5:time 6:control",
    "ST": "2:control",
    "TA1": "1:control 2:date 3:time",
    "AK1 AK2 SE GE IEA": "2:control",
    "AK4 IK4": "4:id/99",
    "CTX": "1.2:id",
    # Parties
    "NM1": "3:party 4:given 5:middle 6:affix/10 7:affix/10 9:qualified/80 12:family/60",
    "N1": "2:party/60 4:qualified/80",
    "N2": "1:party/60 2:party/60",
    "N3": "1:address 2:address",
    "N4": "1:town 3:postcode 6:town",
    "NX2": "2:address",
    "IN2": "2:full",
    "PER G61": "2:full 4:contact 6:contact 8:contact 9:id/20",
    "COM": "2:contact",
    "DMG": "2:birth",
    "INS": "12:period 14:town",
    "PAT": "6:period",
    "SBR": "3:id 4:org/60",
    "PRV": "3:qualified",
    "ENT": "4:qualified/80 7:qualified/80 9:qualified",
    "RDM": "2:org/60 3:contact",
    "ACT": "1:account/35 2:org/60 4:qualified/80 6:account/35 7:text",
    # References, dates and notes
    "REF": "2:qualified 3:text 4.2:qualified 4.4:qualified 4.6:qualified",
    "N9": "2:qualified 3:text/45 4:date 5:time 6:zone 7.2:qualified",
    "DTP": "3:period",
    "DTM": "2:date 3:time 4:zone 6:period",
    "G62": "2:date 4:time 5:zone",
    "BHT": "3:id 4:date 5:time",
    "BGN": "2:id 3:date 4:time 5:zone 6:id",
    "TRN": "2:id 3:company/10 4:id",
    "NTE": "2:text",
    "MSG": "1:text/264",
    "MTX": "2:text/4096 3:text/4096",
    "K3": "1:text",
    "PWK": "6:id/80 7:text",
    # Claims and payments
    "CLM": "1:id/20",
    "CLP": "1:id/20 7:id",
    "BPR": "7:routing/12 9:account/35 10:company/10 11:id/9 13:routing/12 15:account/35 16:date "
    "19:routing/12 21:account/35",
    "PLB": "1:npi 2:date " + " ".join(f"{number}.2:id" for number in range(3, 14, 2)),
    "TS3": "1:npi 3:date",
    "HI": " ".join(f"{number}.2:diagnosis {number}.4:period" for number in range(1, 13)),
    "SV1": "1.7:text 17:id",
    "SV2": "2.7:text",
    "SV3": "1.7:text 7:text",
    "SV4": "1:id 2.7:text",
    "SV5 SVC": "1.7:text 6.7:text",
    "SVD": "1:id/80 3.7:text",
    "CN1 HCP": "4:id",
    "ADX": "4:qualified",
    "RMR": "2:qualified",
    "HCR COB": "2:id",
    "PS1": "1:id",
    "STC": "2:date 6:date 8:date 9:id/16 12:text/264",
    "CR1": "7:address 8:address 9:text 10:text",
    "CR2": "10:text 11:text",
    "CR3 CR5": "5:text",
    "CR6": "2:date 4:period 5:date 9:date 12:date 13:date 14:date 16:period",
    "DN1": "4:text",
    "DN2": "5:period",
    "FRM": "3:text/30 4:date",
    "PLA": "3:date 4:time",
    # Enrolment and eligibility
    "EB": "5:text/50",
    "HD": "4:text/50",
    "IDC": "1:text/50",
    "III": "4:text/264",
    "MPI": "4:text 7:period",
    "LUI": "3:text",
    "HLH": "5:text 7:text",
    "ICM": "4:town",
    # Orders, invoices and shipments
    "BEG": "3:id/22 4:id 5:date 6:id",
    "BAK": "3:id/22 4:date 5:id 6:id/45 7:id 8:id 9:date",
    "BIG": "1:date 2:id/22 3:date 4:id/22 5:id 10:id/22",
    "BSN": "2:id 3:date 4:time",
    "PRF": "1:id/22 2:id 4:date 6:id",
    "MAN": "2:id/48 3:id/48 5:id/48 6:id/48",
    "TD3": "3:id/10 9:id/15",
    "TD5": "5:text/35",
    "ITD": "4:date 6:date 9:date 12:text",
    "PID": "5:text",
    "SAC": "13:id 15:text",
    "BIN BDS AAA AK3 AK5 AK9 IK3 IK5 AMT CAS CL1 CR7 CRC CTP CUR DSB EC EQ HL HSD LE LS LIN LQ LX MEA "
    "MIA MOA OI QTY TOO TS2 UM PO1 PO4 IT1 SLN SN1 TD1 TDS TXI CTT ACK FOB": "",
}


class Element(NamedTuple):
    role: str
    longest: int


def _parsed(entry: str) -> tuple[str, Element]:
    place, _, rest = entry.partition(":")
    role, _, longest = rest.partition("/")
    return place, Element(role, int(longest) if longest else _LONGEST.get(role, _USUAL_LONGEST))


SEGMENTS = {
    name: dict(map(_parsed, entries.split())) for names, entries in _TABLE.items() for name in names.split()
}
# What a qualifier says of the value after it. Any other value is an id.
QUALIFIERS = {
    **dict.fromkeys(("SY", "34"), "ssn"),
    **dict.fromkeys(("EI", "TJ", "FI", "24"), "gov_id"),
    **dict.fromkeys(("XX", "HPI"), "npi"),
    **dict.fromkeys(("MI", "II", "0F", "1W", "23", "IG"), "account"),
    "EA": "mrn",
    **dict.fromkeys(("PXC", "87", "F2", "17", "RB", "APC", "1S", "4N", "9V", "CE"), "code"),
}
