"""The kinds of value that FHIR and CDA share. Each method gives an empty text for a value that is to go."""

import hashlib
import math
import re
import uuid
from functools import lru_cache

from scrubgate.parser.formats import health
from scrubgate.parser.formats.fhir import vocabulary
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.walk import Edit, Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Hint

DATE = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?)?)?")
EMAIL = re.compile(r"[^\s@]+@[^\s@]+\.\w+")
# The label of a field that is meant for the name of a drug, a test or a condition.
CONCEPT = "test or drug"

_REMEMBERED = 1 << 14
_LONGEST_ARC = 30
_LABELS = {"postcode": "postal code", "location": "city", "org": "organization", "dob": "date of birth"}
_WORD = re.compile(r"[^\W\d_]{2,}")
_YEARS = re.compile(r"(?i)a|a_[jgt]|y|yrs?|years?")
_PER_YEAR = {"mo": 12, "wk": 52.18, "d": 365.25}


class Values:
    def __init__(self, visitor: Visitor) -> None:
        self.visitor = visitor
        self._words_of_terms: set[str] = set()
        # These repeat, and none says anything of the record that it is in.
        self.code = lru_cache(_REMEMBERED)(self.display)
        self.name_of_a_field = lru_cache(_REMEMBERED)(self.term)

    def know_terms(self, terms: list[str]) -> None:
        """A text made only of these terms' words is clinical, however much it looks like a name."""
        self._words_of_terms = set(_WORD.findall(" ".join(terms).lower()))

    def is_a_term(self, text: str) -> bool:
        words = _WORD.findall(text.lower()) if len(text) < 300 else []
        return bool(words) and self._words_of_terms.issuperset(words)

    def edits(self, text: str, hint: Hint, *, is_a_concept: bool = False) -> list[Edit]:
        if self.is_a_term(text) or ((is_a_concept or hint.label == CONCEPT) and health.is_a_bare_term(text)):
            hint = Hint(ROLE_NUMBER, "" if hint.label.lower() == "name" else hint.label, hint.path)
        edits = edits_with_blobs(text, hint, self.visitor)
        return [edit._replace(replacement="") if edit.replacement == "null" else edit for edit in edits]

    def text(self, text: str, path: str, label: str) -> str:
        text = health.without_rtf(text, self.visitor)
        return edited(text, self.edits(text, Hint(ROLE_FIELD, label, path)))

    def declared(self, text: str, path: str, kind: str, label: str = "") -> str:
        if health.names_nothing(text, kind):
            return self.display(text, path)
        return self.visitor.text(text, Hint(ROLE_FIELD, label or _LABELS.get(kind, kind), path, kind))

    def fixed(self, text: str, path: str) -> str:
        """For what no detector may touch. A neutral text asks whether a policy's rule takes the field."""
        return text if self.code("0", path) == "0" else ""

    def display(self, text: str, path: str = "") -> str:
        return health.vocabulary(self.visitor, text, path)

    def term(self, text: str, path: str = "") -> str:
        """Read in lower case, in which `Urgent Care` or a drug that a model took for a company is neither."""
        return health.vocabulary(self.visitor, text, path, is_a_term=True)

    def equipment(self, text: str, path: str) -> str:
        return health.equipment(self.visitor, text, path)

    def coded(self, code: str, path: str, *, is_public: bool) -> str:
        """The rules would take some concepts for dates or cards, so not every public code is read."""
        if not (is_public and vocabulary.CODE.fullmatch(code)):
            return self.code(code, path)
        if vocabulary.WORDY.search(code):
            return self.name_of_a_field(code, path)
        return self._amount(code, path)

    def number(self, text: str, path: str, label: str = "") -> str:
        if not label and len(text.partition(".")[0]) < 9:
            return self.fixed(text, path)
        clean = self.visitor.text(text, Hint(ROLE_NUMBER, label, path))
        # A stand-in does not fit in HL7's integers.
        return clean if clean == text or (vocabulary.NUMBER.fullmatch(clean) and len(clean) < 10) else ""

    def measurement(self, text: str, path: str, unit: str, *, is_an_age: bool = False) -> str:
        """Ninety years of anything imply the age, so every count of years is one."""
        per_year = 1 if _YEARS.fullmatch(unit) else _PER_YEAR.get(unit, 0) * is_an_age
        if not (per_year and 1 <= float(text) / per_year < 1000):
            return text if self._amount(text, path) == text else ""
        years = str(math.ceil(float(text) / per_year))
        clean = self.number(years, path, "age")
        return text if clean == years else clean and str(math.floor(float(clean) * per_year))

    def date(self, iso: str, path: str, *, is_birth: bool) -> str:
        if not is_birth:
            clean = self.visitor.text(iso, Hint(ROLE_FIELD, "date", path))
        else:
            shown = f"{iso}-01-01" if len(iso) == 4 else iso  # A year alone may still need its cap.
            clean = iso if (clean := self.declared(shown, path, "dob")) == shown else clean
        return clean if DATE.fullmatch(clean) else ""

    def contact(self, text: str, path: str) -> str:
        is_a_number = sum(map(str.isdecimal, text)) > 3
        return self.declared(text, path, "email" if "@" in text else "phone" if is_a_number else "username")

    def id(self, text: str, path: str) -> str:
        """Within the letters, digits, dots and hyphens of a FHIR id."""
        clean = self._stand_in(text, path, "id", spreads=sum(map(str.isdecimal, text)) > 2)
        return text if clean == text else re.sub(r"[^A-Za-z0-9.]", "-", clean)

    def identifier(self, text: str, path: str, kind: str) -> str:
        if EMAIL.fullmatch(text):
            return self.declared(text, path, "email")
        kind = "id" if vocabulary.UUID.fullmatch(text) else kind
        return self._stand_in(text, path, kind, spreads=kind != "id" or any(map(str.isdecimal, text)))

    def oid(self, text: str, path: str) -> str:
        """As a DICOM file's UID is written. A short one is a facility's, and opens its code systems' too."""
        clean = self._stand_in(text, path, "id", spreads=len(text) > _LONGEST_ARC)
        return clean if clean in (text, "") else f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, clean).int}"

    def host(self, text: str, path: str) -> str:
        if vocabulary.PUBLIC_HOST.fullmatch(text):
            return text
        clean = self._stand_in(text.lower(), path, "id", spreads=False)
        return text if clean == text.lower() else f"{_digits(clean)}.invalid"

    def _amount(self, text: str, path: str) -> str:
        if vocabulary.PERSONAL_NUMBER.fullmatch(text):
            return health.vocabulary(self.visitor, text, path, health.MEASURE)
        return self.fixed(text, path)

    def _stand_in(self, text: str, path: str, kind: str, *, spreads: bool) -> str:
        """An id such as `glucose` is shown in hex, or the word would be removed from the whole job."""
        shown = text if spreads else f"x{text.encode(errors='replace').hex()}"
        clean = self.visitor.text(shown, Hint(ROLE_FIELD, kind, path, kind))
        if clean == shown:
            return text
        if clean and vocabulary.UUID.fullmatch(text):
            # The constant part tells it from a real one.
            digits = _digits(clean)
            return f"{digits[:8]}-{digits[8:12]}-4de1-8de1-de1dde1d{digits[12:]}"
        return clean.strip().strip("[]")


def _digits(stand_in: str) -> str:
    found = re.search(r"_([0-9a-f]{10,16})\]?\Z", stand_in)
    return found[1].zfill(16) if found else hashlib.sha256(stand_in.encode()).hexdigest()[:16]
