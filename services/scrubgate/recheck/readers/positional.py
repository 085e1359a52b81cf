"""The values of HL7 v2 and X12, which have places and no names."""

import re
from datetime import date

from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.v1.common_pb2 import ROLE_FIELD
from scrubgate.wire import Segment

_DAY = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[0-2]\d[0-5]\d(?:[0-5]\d)?(?:\.\d+)?)?(?:[-+]\d{4})?")
_LETTER = re.compile(r"[^\W\d_]")
_UNKNOWN_DAY = date(1900, 1, 1)


def value_readings(
    text: str, path: str, record: int, label: str = "", *, is_a_code: bool = False
) -> list[Segment]:
    """Digits that spell a day are shown as one, in whatever field they stand."""
    text = text.strip()
    if not is_a_code and (day := _day(text)):
        shown = "" if day == _UNKNOWN_DAY else day.isoformat()
        return readings(shown, labelled(ROLE_FIELD, "date", path), record)
    may_be_an_ssn = label == "ssn" and not text.startswith("9")  # As none does, and every stand-in in digits.
    if not _LETTER.search(text) and not may_be_an_ssn:
        label = "item quantity"
    return readings(text, labelled(ROLE_FIELD, label, path), record)


def _day(text: str) -> date | None:
    try:
        return date(*map(int, found.groups())) if (found := _DAY.fullmatch(text)) else None
    except ValueError:
        return None
