"""The published vocabularies, as each standard spells their names. The parser and the re-check know both."""

import re

DICOM_SCHEME = re.compile(
    r"DCM|SCT|SRT|SNM3|99SDM|LN|UCUM|NCIt|RADLEX|FMA|UMLS|MDC|SCPECG|C4|CPT|I9C?|I10[CP]?|RXNORM|NDC|IBSI"
)
HL7_SYSTEM = re.compile(
    r"(?i)LN|LOINC|SCT|SNM\d?|SNOMED.*|I(?:9|10)\w*|ICD.*|C[45]|CPT.*|HCPCS|HPC|[CM]VX|NDC|RXN(?:ORM)?|UCUM"
    r"|ISO[+\d].*|ANS\+|HL7.*|CDC\w+|NCIT|NIP\d+|NDFRT|UNII|PHIN.*|FDD[CX]|MDC|NUBC|NULLFL|UB04\w*"
)
