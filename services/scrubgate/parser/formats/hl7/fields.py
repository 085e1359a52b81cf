"""A field's value, taken apart by its type and handed over piece by piece."""

import re
from collections.abc import Sequence
from itertools import groupby

from scrubgate.file_formats import ECHO
from scrubgate.parser.formats import health
from scrubgate.parser.formats.hl7.narrative import rewritten_together
from scrubgate.parser.formats.hl7.roles import roles_of, settled, type_by_shape
from scrubgate.parser.formats.hl7.syntax import Syntax
from scrubgate.parser.formats.hl7.types import COMPONENTS, Field
from scrubgate.parser.formats.positional import (
    DECLARED,
    Values,
    digit_count,
    digits_of,
    has_letters,
    has_stand_in,
    is_like_an_id,
    shortened,
)
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Hint

Place = tuple[int, ...]  # A component's number, then a subcomponent's.

LONGEST_STRING = 199
_LONGEST_CODE = 20
_SHORT = ("authority", "facility", "county", "control", "doubt")


class Fields:
    """For one message."""

    def __init__(self, values: Values, syntax: Syntax, version: str) -> None:
        self._values, self._syntax = values, syntax
        self._has_numeric_ids = version[:3] in ("2.1", "2.2")

    def cleaned(self, raw: str, field: Field) -> str:
        """One repetition."""
        if field.subject != "religion" or health.names_nothing(raw):
            return self._value(raw, field.type, field, ())
        is_kept = health.keeps_religion(self._values.visitor, _path(field, ()))
        clean = self._value(raw, field.type, field._replace(subject=""), ())
        return clean if is_kept else ""

    def _value(self, raw: str, name: str, field: Field, place: Place) -> str:
        if not any(map(str.isalnum, raw)):
            return raw
        if len(place) == 2:
            return self.leaf(raw, name, field, _path(field, place))
        mark = self._syntax.subcomponent if place else self._syntax.component
        parts = raw.split(mark)
        name = name if place else type_by_shape(parts, name)
        roles = roles_of(parts, name, field)
        cleaned: list[str] = []
        if name in ("XTN", "TN") and (dialled := self._dialled(parts, field, place)) is not None:
            parts[4:7], roles[4:7] = dialled, ["done"] * len(dialled)
        for is_text, run in groupby(enumerate(parts), lambda each: self._is_text(each[1], roles[each[0]])):
            indexes = [index for index, _ in run]
            if is_text:
                cleaned += self._words(
                    [parts[each] for each in indexes], name, field, (*place, indexes[0] + 1)
                )
                continue
            for index in indexes:
                if roles[index] == "check":  # A check digit belongs to the number that has gone.
                    clean = self._value(parts[index], "unknown", field, (*place, index + 1))
                    cleaned.append("" if cleaned[0] != parts[0] and len(clean) <= 3 else clean)
                elif roles[index] == "done":
                    cleaned.append(parts[index])
                else:
                    cleaned.append(self._value(parts[index], roles[index], field, (*place, index + 1)))
        if "family" in roles[:2] and "given" in roles[:3] and name in COMPONENTS:
            family = parts[roles.index("family")].partition(self._syntax.subcomponent)[0]
            given, family = map(self._syntax.decoded, (parts[roles.index("given")], family))
            path = _path(field, (*place, roles.index("family") + 1))
            health.teach_name(self._values.visitor, given, family, path)
        return mark.join(cleaned)

    def _is_text(self, raw: str, role: str) -> bool:
        is_divided = self._syntax.subcomponent in raw and " " not in raw
        is_words = has_letters(raw) and not is_divided and not (role == "unknown" and is_like_an_id(raw))
        return role in ("text", "unknown") and is_words

    def _words(self, raws: list[str], name: str, field: Field, place: Place) -> list[str]:
        """Neighbours are read together. In a field of no known type, `DOE^JANE` may well be a name."""
        may_be_a_name = name != "text" and len(raws) > 1 and digit_count("".join(raws)) == 0
        label = "name" if may_be_a_name else field.label or field.subject
        hint = Hint(ROLE_FIELD, label, _path(field, place))
        cleaned = rewritten_together(raws, " ", hint, self._syntax, self._values.visitor)
        return [within(raw, clean, LONGEST_STRING) for raw, clean in zip(raws, cleaned, strict=True)]

    def _dialled(self, parts: Sequence[str], field: Field, place: Place) -> list[str] | None:
        """The country code, the area code and the local number are one value."""
        pieces = [self._syntax.decoded(part) for part in parts[4:7]]
        number = "".join(pieces)
        if has_letters(number) or digit_count(number) < 7:
            return None
        last = max(index for index, piece in enumerate(pieces) if piece)
        path = _path(field, (*place, 5 + last))
        clean = self._values.declared(number, path, "phone", in_digits=True)
        if pieces[last] != number:  # A note may give it without its area code.
            self._values.number(pieces[last], Hint(ROLE_NUMBER, ECHO, path, "phone"))
        written = [self._syntax.escape(clean) * (index == last) for index in range(len(pieces))]
        return list(parts[4:7]) if clean == number else written

    def leaf(self, raw: str, role: str, field: Field, path: str) -> str:
        value = self._syntax.decoded(raw).strip()
        if not value:
            return raw
        while role in COMPONENTS:  # No delimiter is left for its other components.
            role = COMPONENTS[role][0]
        role = ("code" if field.is_clinical else "doubt") if role == "CWE" else role
        # These are typed as numbers, in some versions at least.
        is_numeric = role == "serial" or self._has_numeric_ids or field.place == "BLG.3"
        clean = self._answer(value, settled(value, role, field), field, path, is_numeric)
        if clean == value:
            return raw
        if role == "universal" and re.fullmatch(r"[\d.]+\.\d+", value) and has_stand_in(clean):
            return f"2.25.{digits_of(clean, 24)}"
        return self._syntax.escape(within(value, clean, _LONGEST_CODE if role in _SHORT else LONGEST_STRING))

    def _answer(self, value: str, role: str, field: Field, path: str, is_numeric: bool) -> str:
        values = self._values
        if role in DECLARED:
            in_digits = role in ("phone", "age") or (is_numeric and value.isdecimal() and role != "postcode")
            return values.declared(value, path, role, in_digits=in_digits)
        if role in ("date", "birth"):
            return values.moment(value, path, is_a_birth=role == "birth")
        if role == "text":
            return values.text(value, Hint(ROLE_FIELD, field.label or field.subject, path))
        if role == "wording":
            return health.vocabulary(values.visitor, value, path, field.subject, is_a_term=True)
        if role == "maker":
            return health.equipment(values.visitor, value, path)
        if role == "labelled":
            return values.number(value, Hint(ROLE_NUMBER, field.label, path))
        return values.code(value, path, field.subject)


def within(old: str, new: str, limit: int) -> str:
    return shortened(new, limit) if len(old) <= limit < len(new) else new


def _path(field: Field, place: Place) -> str:
    """`PID.5.1`, also for its first subcomponent and for a field that has no components."""
    component, subcomponent = (*place, 1, 1)[:2]
    return f"{field.place}.{component}" + f".{subcomponent}" * (subcomponent > 1)
