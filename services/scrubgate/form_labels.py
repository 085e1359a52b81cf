"""What a printed label on a form or over a column looks like."""

import re

_LAST_WORDS = (
    r"(?:sur|fore|user|vor|nach)?names?|e-?mail|(?:tele)?phone|telefon|mobile|fax|address|adresse|number|birth"
    r"|birthdate|born|dob|ssn|iban|mrn|npi|postcode|zip|password|nom|prénom|nombre|apellidos?|geburtsdatum|by"
)
_OTHER_WORDS = (
    r"id|no|nr|tel|age|sex|gender|first|last|middle|full|initials?|date|of|the|city|state|country|code|postal"
    r"|street|account|customer|client|patient|employee|employer|payee|payer|contact|owner|manager|signature"
    r"|applicant|member|student|tenant|author|card|passport|licen[cs]e|tax|social|security|routing|home|work"
    r"|cell|user|login|amount|total|type|status|title|notes?|description|comments?|department|role|salary"
    r"|position|balance|qty|quantity|price|item|company|value|details|team|location|time|hours|rate|document"
)
LABEL = re.compile(
    rf"(?i)(?:[^\d@:]{{1,50}}\d?\s*:|(?:[^\W\d]+[-/'’. ]+){{0,3}}(?:{_LAST_WORDS})"
    rf"|(?:\b(?:{_LAST_WORDS}|{_OTHER_WORDS})\b[-/,&.# ]*){{1,6}})[.#* ]*(?:\d|\([^()]*\))?"
)
_PART_OF_A_NAME = re.compile(r"(?i)(?:first|middle|last)\W*")


def named(label: str) -> str:
    return f"{label.rstrip(': ')} name" if _PART_OF_A_NAME.fullmatch(label) else label
