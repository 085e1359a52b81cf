"""What HL7 v2 and X12 share: a value has no name, and its place says what it is."""

import codecs
import hashlib
import re
from datetime import date

from scrubgate.parser.formats.health import MEASURE, names_nothing
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.walk import Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Hint

# The label and the kind of each role whose values go whole.
DECLARED = {
    **{kind: (kind, kind) for kind in ("id", "mrn", "account", "ssn", "gov_id", "npi", "routing", "device")},
    **{kind: (kind, kind) for kind in ("address", "postcode", "phone", "email", "secret", "age")},
    **{part: (f"{part} name", "name") for part in ("given", "middle", "family", "full")},
    "town": ("city", "location"),
    "org": ("organization", "org"),
}
_DATED = re.compile(r"(?:19|20)\d{6}(?:[0-2]\d[0-5]\d(?:[0-5]\d\d{0,4})?(?:\.\d+)?)?(?:[-+]\d{4})?")
_MOMENT = re.compile(r"(\d{4})(\d\d)(?:(\d\d)(\d*(?:\.\d*)?))?([-+]\d{4})?")
_NO_MOMENT = re.compile(r"[09]+|(?!1[89]|2[01])\d{4}(?:0101|1231)\d*")
_ANSWER = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?:T[\d:]+([-+]\d\d):(\d\d))?")
_NOT_AN_ID = re.compile(r"[-+<>=]*\d*\.\d+|\d{1,6}-\d|2\.16\.840\.1\.113883\.[456]\.[\d.]+|.*\s.*", re.DOTALL)
_TAG = re.compile(r"\[?([A-Z][A-Z_]*)_([0-9a-f]{10})([0-9a-f]{6})?\]?")
_SHORTEST_ID = 6
LONGEST_VALUE = 199  # Anything longer is no id and no code, and may be an encoded file.


def opening(head: bytes) -> bytes:
    """A file's first bytes without its mark. Without their zeros, UTF-16 and UTF-32 read as ASCII."""
    is_wide = head.lstrip(b"\0").startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return head.replace(b"\0", b"")[2:] if is_wide else head.removeprefix(codecs.BOM_UTF8)


def has_letters(value: str) -> bool:
    return any(map(str.isalpha, value))


def digit_count(value: str) -> int:
    return sum(map(str.isdecimal, value))


def is_dated(value: str) -> bool:
    """Senders put fields in the wrong place, and one date left as it is gives the offset away."""
    return _DATED.fullmatch(value) is not None and _is_a_day(value[:4], value[4:6], value[6:8])


def is_like_an_id(value: str) -> bool:
    return (
        len(value) <= LONGEST_VALUE and digit_count(value) >= _SHORTEST_ID and not _NOT_AN_ID.fullmatch(value)
    )


def _is_a_day(year: str, month: str, day: str) -> bool:
    try:
        date(int(year), int(month), int(day))
    except ValueError:
        return False
    return True


class Values:
    """Each method hands over one decoded value, and gives what to write in its place."""

    def __init__(self, visitor: Visitor) -> None:
        self.visitor = visitor

    def code(self, value: str, path: str, subject: str = "") -> str:
        """Kept from the models. `subject` is a sensitive one, such as `diagnosis`."""
        is_a_number = not has_letters(value) and not (subject and re.fullmatch(r"[\d.]{1,7}|\d{4}-\d", value))
        return self.number(value, Hint(ROLE_NUMBER, MEASURE if is_a_number else subject, path))

    def text(self, value: str, hint: Hint) -> str:
        return edited(value, edits_with_blobs(value, hint, self.visitor))

    def number(self, value: str, hint: Hint) -> str:
        clean = self.visitor.text(value, hint)
        return "" if clean == "null" != value else clean  # How a policy drops a number.

    def declared(self, value: str, path: str, role: str, *, in_digits: bool = False) -> str:
        label, kind = DECLARED[role]
        if names_nothing(value, kind):
            return self.code(value, path)
        if in_digits:
            return self.number(value, Hint(ROLE_NUMBER, label, path, kind))
        return self.visitor.text(" ".join(value.split()), Hint(ROLE_FIELD, label, path, kind))

    def moment(self, value: str, path: str, *, is_a_birth: bool = False) -> str:
        """For `YYYY[MM[DD[HHMMSS]]][+ZZZZ]`. The answer may be the year alone, or empty."""
        hint = Hint(
            ROLE_FIELD, "date of birth" if is_a_birth else "date", path, "dob" if is_a_birth else "date"
        )
        is_a_year = re.fullmatch(r"\d{4}", value) is not None
        if digit_count(value) < 4 or _NO_MOMENT.fullmatch(value) or (is_a_year and not is_a_birth):
            return self.code(value, path)
        found = _MOMENT.fullmatch(value + "01" * is_a_year)
        if not found or not _is_a_day(found[1], found[2], found[3] or "01"):
            return self.visitor.text(value, hint)
        year, month, day, clock, offset = found.groups("")
        shown = "-".join(filter(None, (year, month, day or "01" * is_a_birth)))
        if day and offset and not is_a_birth:  # Summer time may begin or end on the way.
            shown += f"T{clock[:2] if '00' <= clock[:2] < '24' else 12:0>2}:00:00{offset[:3]}:{offset[3:]}"
        if (clean := self.visitor.text(shown, hint)) == shown:
            return value
        if not (answer := _ANSWER.match(clean)):
            return ""
        return "".join((*answer.groups("")[:3], clock if answer[3] else "", *answer.groups("")[3:]))


def has_stand_in(text: str) -> bool:
    return _TAG.search(text) is not None


def digits_of(stand_in: str, count: int) -> str:
    """As keyed as the stand-in that they come from. No date, SSN or NPI starts with 9."""
    number = int.from_bytes(hashlib.sha256(stand_in.encode()).digest())
    return "9" + f"{number:078}"[79 - count :]


def shortened(text: str, limit: int) -> str:
    """Stand-ins lose their brackets, then six digits, then all of them. Only then are words cut off."""
    for spelling in (r"\g<0>", r"\1_\2\3", r"\1_\2", r"\1"):
        if len(short := _TAG.sub(spelling, text)) <= limit:
            return short
    return (short[: limit + 1].rpartition(" ")[0] or short[:limit]).rstrip()


def in_capitals(text: str) -> str:
    """`[NAME_3fa9…]` as `NAME-3FA9…`, which is within X12's basic character set."""
    return _TAG.sub(lambda tag: tag[0].strip("[]").upper().replace("_", "-"), text)
