"""Single values: each is handed over in a form that the detectors know, and written back as its VR allows."""

import re
import uuid
from datetime import date

from scrubgate.file_formats import FIXED_TERM
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_IDENTIFIER, ROLE_NUMBER
from scrubgate.wire import Hint

_LONGEST = {"AE": 16, "CS": 16, "SH": 16, "LO": 64, "PN": 64, "ST": 1024, "LT": 10240}
_REGISTERED = re.compile(r"1\.2\.840\.10008(?:\.\d{1,6}){1,12}")
_MOMENT = re.compile(r"(\d{4})(?:[-./]?(\d\d)(?:[-./]?(\d\d)(\d{2,6}(?:\.\d{1,6})?)?)?)?(?:[-+]\d{4})?")
_TAG = re.compile(r"\[?([A-Z_]+)_([0-9a-f]{16}|[0-9a-f]{10})\]?")
_DIGITS_OF_AN_ID = 5
_UID = Hint(ROLE_IDENTIFIER, "id", "id", "id")


class Values:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._answers: dict[tuple[str, Hint], str] = {}
        self.dates_moved = self.dates_cut = self.dates_kept = False

    def text(self, text: str, hint: Hint) -> str:
        """An image of many frames says the same in each, and is asked about once."""
        if hint.kind not in ("", "date", "id"):  # Each person needs their own.
            return self._visitor.text(text, hint)
        if (text, hint) not in self._answers:
            self._answers[text, hint] = self._visitor.text(text, hint)
        return self._answers[text, hint]

    def term(self, text: str, keyword: str) -> str:
        return self.text(text, VOCABULARY._replace(path=keyword))

    def fixed(self, text: str, keyword: str) -> str:
        """The job takes only a long number from it, or what someone may have typed into a code's meaning."""
        if keyword != "CodeMeaning" and sum(map(str.isdecimal, text)) < _DIGITS_OF_AN_ID:
            return text
        return self.text(text, VOCABULARY._replace(label=FIXED_TERM, path=keyword))

    def declared(self, text: str, keyword: str, kind: str) -> str:
        if not any(map(str.isalnum, text)):
            return ""
        return self.text(text.strip(), Hint(ROLE_FIELD, label_of(keyword), keyword, kind))

    def uid(self, text: str) -> str:
        if not (text := text.strip()) or _REGISTERED.fullmatch(text):
            return text
        stand_in = self.text(text, _UID)
        return text if stand_in == text else f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, stand_in).int}"

    def person(self, text: str, keyword: str) -> str:
        """A name may be written in up to three scripts. All become known, and the first is replaced."""
        spellings = [self._name(each, keyword) for each in text.split("=") if any(map(str.isalnum, each))]
        return next(filter(None, spellings), "")

    def _name(self, spelling: str, keyword: str) -> str:
        family, given, middle, *_ = (part.strip() for part in f"{spelling}^^".split("^"))

        def answer(name: str, label: str) -> str:
            clean = self.text(name, Hint(ROLE_FIELD, label, keyword, "name")) if name else ""
            return re.sub(r"[\\^=]", " ", clean)

        if not given:
            answer(middle if len(middle) > 2 else "", "middle name")
            return answer(family, "name")
        # Only together are two dictionary words a name.
        answer(f"{given} {family}" if family else "", "name")
        answer(middle if len(middle) > 2 else "", "middle name")
        return f"{answer(family, 'last name')}^{answer(given, 'first name')}"

    def moment(self, text: str, vr: str, keyword: str, kind: str) -> str:
        """Its offset from UTC goes. What is no date is written as unknown."""
        if not (found := _MOMENT.fullmatch(text.strip())):
            return ""
        year, month, day, time = found.groups("")
        if not month and kind == "date":
            return year if vr == "DT" else f"{year}0101"
        try:
            real = date(int(year), int(month or 7), int(day or 15)).isoformat()
        except ValueError:
            return ""
        clean = self.text(real, Hint(ROLE_FIELD, "date of birth" if kind == "dob" else "date", keyword, kind))
        if re.fullmatch(r"\d{4}", clean):
            self.dates_cut |= kind == "date"
            return f"{clean}0101" + (time if kind == "date" and vr == "DT" else "")
        if not re.fullmatch(r"\d{4}-\d\d-\d\d", clean):
            return ""
        self.dates_moved |= clean != real
        self.dates_kept |= clean == real
        digits = clean.replace("-", "")
        return digits if vr == "DA" else digits[: 8 if day else 6] + time

    def years(self, years: int, keyword: str) -> int:
        """An age, capped. 0 if the policy drops it."""
        clean = self.text(str(years), Hint(ROLE_NUMBER, "age", keyword, "age"))
        return int(clean) if clean.isdecimal() and len(clean) <= 3 else 0


def label_of(keyword: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", keyword)


def fitted(text: str, vr: str) -> str:
    """A value with stand-ins in it, within its VR's length and characters."""
    longest = _LONGEST.get(vr, len(text))
    if vr == "CS":
        return re.sub(r"[^A-Z\d _]", "", text.upper())[:longest]
    if len(text) <= longest:
        return text
    if whole := _TAG.fullmatch(text):
        # Sixteen digits with no letter could pass for a card.
        digits = f"a{whole[2][1:]}" if whole[2].isdecimal() else whole[2]
        return digits if len(digits) == longest else f"ID_{whole[2]}"
    text = _TAG.sub(r"[\1]", text)
    if len(text) > longest and " " in text[: longest + 1]:
        return text[: longest + 1].rpartition(" ")[0].rstrip()  # Half a date would be another date.
    return text[:longest]
