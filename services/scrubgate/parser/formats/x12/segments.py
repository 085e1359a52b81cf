"""A segment's values, handed over by their roles and written back within their lengths."""

import base64
import re

from scrubgate.field_text import field_text
from scrubgate.notes import HELD_NOTE
from scrubgate.parser.formats.health import teach_name
from scrubgate.parser.formats.markup.blobs import clean_part, lenient_base64
from scrubgate.parser.formats.positional import (
    DECLARED,
    Values,
    digit_count,
    digits_of,
    has_letters,
    has_stand_in,
    in_capitals,
    is_dated,
    is_like_an_id,
    shortened,
)
from scrubgate.parser.formats.x12.elements import QUALIFIERS, SEGMENTS, Element
from scrubgate.parser.formats.x12.syntax import Segment
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint

UNKNOWN_DAY = "19000101"

_PARTIES = ("NM1", "N1", "N4", "PER", "DMG", "REF")  # Their codes have three characters at most.
_PEOPLE = ("IL", "QC", "03", "74", "70", "QD", "EY")
_NOTES = ("NTE", "MSG", "MTX", "K3")
_SHORTEST_TAG = 13
_AFFIX = re.compile(r"(?i)(?:\w{1,3}|miss|prof|(?:\w{1,2}\.)+\w?)\.?")
_TAXONOMY = re.compile(r"\d{3}[\dA-Z]{6}X")
_RACE = re.compile(r"\d{4}-\d")
_NO_REFERENCE = re.compile(r"\w\w?|-?\d{1,6}\.\d\d")  # A place of service, a line's number or an amount.
_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]{16,}+={0,2}\s*")


class Segments:
    """For one file."""

    def __init__(self, visitor: Visitor, *, is_bytes: bool) -> None:
        self._visitor, self._values = visitor, Values(visitor)
        self._is_bytes = is_bytes  # The file was read as Latin-1, for the sake of its binary data.
        self._numbers: dict[str, str] = {}  # The stand-in that each short number was made from.
        self._is_cut_to_the_year = False

    def clean(self, segment: Segment) -> None:
        if not segment.name:
            segment.elements[0] = self._written(self._values.text(self._read(segment[0]), Hint(ROLE_PROSE)))
            return
        if segment.name in ("BIN", "BDS") and len(segment.elements) == 3 + (segment.name == "BDS"):
            self._binary(segment)
            return
        if segment.name == "NM1" and segment[4]:
            teach_name(self._visitor, self._read(segment[4]), self._read(segment[3]), "NM1.03")
        last = 15 if segment.name == "ISA" else len(segment.elements)
        cleaned = [self._element(segment, number) for number in range(1, len(segment.elements))]
        segment.elements[1 : last + 1] = cleaned[:last]

    def _element(self, segment: Segment, number: int) -> str:
        raw, known, path = segment[number], SEGMENTS.get(segment.name), f"{segment.name}.{number:02}"
        if not any(map(str.isalnum, raw)):
            return raw
        if known and (element := known.get(str(number))):
            return self._value(raw, element, segment[number - 1], segment, path)
        repetitions = []
        for repetition in raw.split(segment.marks.repeat):
            parts = ["", *repetition.split(segment.marks.component)]
            cleaned = [
                self._value(
                    parts[index],
                    (known or {}).get(f"{number}.{index}")
                    or Element("unknown" if known is None else "code", 0),
                    parts[index - 1],
                    segment,
                    path + f".{index}" * (index > 1),
                )
                for index in range(1, len(parts))
            ]
            repetitions.append(segment.marks.component.join(cleaned))
        return segment.marks.repeat.join(repetitions)

    def _value(self, raw: str, element: Element, qualifier: str, segment: Segment, path: str) -> str:
        value = self._read(raw).strip()
        if not any(map(str.isalnum, value)):
            return raw
        qualifier = qualifier.strip().upper()
        role = _settled(value, element.role, qualifier, segment)
        # A sender's id is the same in its ISA, its GS and its NM1.
        limit = max(15 if qualifier == "46" else element.longest, len(value))
        if (clean := self._answer(value, role, qualifier, segment, path)) == value:
            return raw
        clean = self._fitted(value, clean, role, limit)
        clean = "".join(" " if mark in segment.marks and mark not in raw else mark for mark in clean)
        return self._written(clean.ljust(len(raw)) if segment.name == "ISA" else clean)

    def _answer(self, value: str, role: str, qualifier: str, segment: Segment, path: str) -> str:
        values = self._values
        match role:
            case "date" | "birth":
                return "-".join(self._day(each, qualifier, path, role == "birth") for each in _days_in(value))
            case "text":
                hint = (
                    Hint(ROLE_PROSE, "note", path) if segment.name in _NOTES else Hint(ROLE_FIELD, "", path)
                )
                return values.text(value, hint)
            case "company":  # A `1` and a tax id.
                clean = values.declared(value[1:], path, "gov_id")
                return "1" + self._fitted(value[1:], clean, "gov_id", 9)
            case "control":
                return values.declared(value, path, "id")
            case _ if role in DECLARED:
                return values.declared(value, path, role)
        clean = values.code(value, path, "diagnosis" * (role == "diagnosis"))
        if role == "time" and self._is_cut_to_the_year:
            return "0" * len(clean)
        # Daylight time beside a shifted date would tell the true season.
        return re.sub(r"^([ACEHMNPT])[DS]$", r"\1T", clean) if role == "zone" else clean

    def _day(self, value: str, layout: str, path: str, is_a_birth: bool) -> str:
        """X12 has no shorter precision, so a year alone is written as 1 January."""
        is_turned = layout in ("DB", "RD") and len(value) == 8
        century = ("19" if value > "69" else "20") * (
            len(value) == 6 and layout != "CM" and value.isdecimal()
        )
        shown = value[4:] + value[:4] if is_turned else century + value
        clean = self._values.moment(shown, path, is_a_birth=is_a_birth)
        if not shown.isdecimal():
            return clean
        if not is_a_birth:
            self._is_cut_to_the_year = len(clean) == 4 < len(shown)
        clean = ((clean if clean.isdecimal() else UNKNOWN_DAY) + "0101").ljust(len(shown), "0")[: len(shown)]
        return clean[4:] + clean[:4] if is_turned else clean[len(century) :]

    def _fitted(self, value: str, clean: str, role: str, limit: int) -> str:
        if role == "postcode" and not has_stand_in(clean):
            zeros = "0" * (6 if digit_count(value) == 9 else 2)  # A billing provider's must keep all nine.
            return re.sub(r"(?<=^\d{3})XX$", zeros, clean).ljust(3, "0") if clean else ""
        if role in ("code", "term", "diagnosis", "time", "zone") and len(clean) > len(value):
            return self._number(clean, len(value))
        if has_stand_in(clean) and role != "text":
            if role == "npi":
                number = self._number(clean, 9)
                return number + _npi_check_digit(number)
            if role in ("ssn", "gov_id", "routing") and re.fullmatch(r"(?:\d-?){9}", value):
                return self._number(clean, 9)
            if role == "control" or not has_stand_in(shortened(clean, limit)):
                return self._number(clean, len(value) if role == "control" else limit)
        return in_capitals(shortened(clean, max(limit, _SHORTEST_TAG) if role == "date" else limit))

    def _number(self, stand_in: str, count: int) -> str:
        """So few digits can collide. Within a file, the later value draws again."""
        number = digits_of(stand_in, count)
        for attempt in range(8):
            if self._numbers.setdefault(number, stand_in) == stand_in:
                break
            number = digits_of(f"{stand_in}{attempt}", count)
        return number

    def _binary(self, segment: Segment) -> None:
        *_, length, raw = segment.elements
        is_encoded = segment[1] == "B64" or _BASE64.fullmatch(raw) is not None
        data = raw.encode("latin_1" if self._is_bytes else "utf_8")
        clean = clean_part(lenient_base64(data) if is_encoded else data, self._visitor)
        clean = HELD_NOTE.encode() if clean is None else clean
        clean = base64.b64encode(clean) if is_encoded else clean
        filters = [self._values.code(segment[1], "BDS.01")] if segment.name == "BDS" else []
        text = clean.decode("latin_1" if self._is_bytes else "utf_8")
        segment.elements[1:] = [*filters, str(len(clean)).zfill(len(length) * length.startswith("0")), text]

    def _written(self, text: str) -> str:
        return text.encode().decode("latin_1") if self._is_bytes else text

    def _read(self, raw: str) -> str:
        if "\0" in raw.strip("\0"):  # Raw bytes, which no detector could read.
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
        return field_text(raw.encode("latin_1")) if self._is_bytes else raw


def _days_in(value: str) -> list[str]:
    return value.split("-") if re.fullmatch(r"\d{6,14}-\d{6,14}", value) else [value]


def _npi_check_digit(number: str) -> str:
    """Luhn's, over the prefix 80840 too, which adds 24."""
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in number[::2])
    return str(-(24 + doubled + sum(map(int, number[1::2]))) % 10)


def _settled(value: str, role: str, qualifier: str, segment: Segment) -> str:
    """What to treat a value as. Real files have values that do not fit their place."""
    letters, digits = has_letters(value), digit_count(value)
    is_a_day = all(map(is_dated, _days_in(value)))
    match role := _by_its_neighbours(value, role, qualifier, segment):
        case "town" if digits and qualifier != "CY":
            role = "address" if letters else "postcode"
        case "affix":
            role = "id" if digits > 1 else "code" if _AFFIX.fullmatch(value) else "middle"
        case "control" if len(value.lstrip("0")) < 6:  # A longer one may be a date, or may be looked up.
            role = "code"
        case "company" if not re.fullmatch(r"1\d{9}", value):
            role = "id"
        case "unknown" if not is_a_day:
            role = "id" if is_like_an_id(value) else "text" if letters and len(value) > 3 else "code"
        case "code" if len(value) > 3 and not is_a_day and not _RACE.fullmatch(value):
            is_words = letters and (" " in value or not digits)
            role = "text" if is_words else "id" if segment.name in _PARTIES else role
    if role == "npi" and not re.fullmatch(r"\d{10}", value):
        return "id"
    if role in ("date", "birth") and letters and digits < 4:
        return "text"
    may_stay = role not in (*DECLARED, "birth", "control", "company") or role in ("org", "town")
    return "date" if is_a_day and may_stay else role


def _by_its_neighbours(value: str, role: str, qualifier: str, segment: Segment) -> str:
    match role:
        case "qualified":
            role = "code" if _TAXONOMY.fullmatch(value) else QUALIFIERS.get(qualifier, "id")
            role = "id" if role == "code" and segment.name in ("NM1", "N1", "ENT") else role
            role = (
                "term" if role == "id" and segment.name == "REF" and _NO_REFERENCE.fullmatch(value) else role
            )
        case "party" if segment.name == "N1" and segment[1] == "75":  # It names a reporting category.
            role = "text"
        case "party":
            is_a_person = segment[1] in _PEOPLE or (
                segment.name == "NM1" and (segment[2] == "1" or segment[4])
            )
            role = "org" if not is_a_person else "family" if segment.name == "NM1" else "full"
        case "contact":
            role = (
                "email" if "@" in value else "phone" if digit_count(value) and qualifier != "UR" else "text"
            )
        case "period":
            role = "code" if qualifier in ("TM", "TS", "RTM") else "birth" if segment[1] == "222" else "date"
        case "date" if segment.name == "DTM" and segment[1] == "222":
            role = "birth"
    return role
