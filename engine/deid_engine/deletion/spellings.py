"""The values under which an identifier may have been given a stand-in."""

import string
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

import phonenumbers

from deid_engine.deletion import names
from deid_engine.deletion.identifiers import KINDS_WITH_STAND_INS, Identifier, phone_without_extension
from deid_engine.identity.identifiers import canonical
from deid_engine.kinds import Kind
from deid_engine.lexicon import PARTICLES, fused, words_of
from deid_engine.normal import name_words, normalized

_OPAQUE_KINDS = (Kind.ID, Kind.ACCOUNT, Kind.MRN, Kind.GOV_ID)
_OTHER_KINDS = sorted(KINDS_WITH_STAND_INS - {Kind.MESSAGE_ID, Kind.DOMAIN})
_NINE_DIGITS = 9


class Form(StrEnum):
    GIVEN = "as_given"
    RESPELLED = "respelled"
    OTHER_KIND = "other_kind"  # A column's header or a policy may have called it something else.
    NUMBER = "number"  # In a field that must remain one.
    PART = "part_of_name"
    SHORT = "short_name"  # A login, an initial or a nickname.


SHARED_FORMS = frozenset({Form.PART, Form.SHORT})  # Other people may have the same stand-in.


class Spelling(NamedTuple):
    kind: Kind
    value: str
    form: Form
    is_likely: bool = True  # The others are many, and count only if something shows that they were used.

    def __repr__(self) -> str:
        return f"Spelling({self.kind}, {self.form})"


def spellings_of(identifier: Identifier) -> Iterator[Spelling]:
    _, kind, value, is_stated, _ = identifier
    if kind not in KINDS_WITH_STAND_INS:
        return
    is_a_part = kind is Kind.NAME and len(name_words(value)) < 2 and value.isascii()
    yield Spelling(kind, value, Form.PART if is_a_part else Form.GIVEN)
    match kind:
        case Kind.NAME:
            yield from _name(value)
        case Kind.EMAIL:
            yield from _email(value)
        case Kind.PHONE:
            yield from _phone(value)
        case Kind.USERNAME:
            yield Spelling(kind, value.removeprefix("@"), Form.RESPELLED)
            yield Spelling(Kind.NAME, value, Form.OTHER_KIND, is_likely=False)
        case Kind.ADDRESS:
            yield Spelling(kind, value.partition(",")[0], Form.RESPELLED)
    likely = () if is_stated else _other_likely_kinds(kind, value)
    for other in _OTHER_KINDS:
        # As a phone number, `14 Alder Row` would be anyone's 14.
        if other is not kind and normalized(other, value).isdecimal() <= fused(value).isdecimal():
            form = Form.PART if is_a_part else Form.OTHER_KIND
            yield Spelling(other, value, form, other in likely)
            yield Spelling(other, fused(value), form, is_likely=False)


def phone_numbers(typed: str) -> list[tuple[int, str]]:
    """Each as its country's code, or 0 if that is not known, and its national digits."""
    number = phone_without_extension(typed).replace("(0)", "")
    digits = normalized(Kind.CARD, number)
    if not digits.isdecimal():
        return []
    abroad = digits.removeprefix("00") if digits.startswith("00") else digits.removeprefix("011")
    is_marked = "+" in number or digits.startswith("00")
    numbers = [] if is_marked else [(0, digits.removeprefix("0"))]
    with suppress(phonenumbers.NumberParseException):
        parsed = phonenumbers.parse(f"+{abroad}")
        # Ten digits with no plus are a national number far more often than a short foreign one.
        if is_marked or (len(abroad) > 10 and phonenumbers.is_possible_number(parsed)):
            numbers.append((parsed.country_code or 0, phonenumbers.national_significant_number(parsed)))
    return numbers or [(0, abroad)]


def _other_likely_kinds(kind: Kind, value: str) -> tuple[Kind, ...]:
    """For a value whose shape does not say what it is."""
    if kind is Kind.PHONE and value.isdecimal():
        return (*_OPAQUE_KINDS, Kind.SSN) if len(value) == _NINE_DIGITS else _OPAQUE_KINDS
    is_one_word = " " not in value and kind in (Kind.ID, Kind.NAME) and not value.isdecimal()
    return (*(_OPAQUE_KINDS if kind is Kind.ID else ()), *([Kind.USERNAME] if is_one_word else []))


def _name(typed: str) -> Iterator[Spelling]:
    for number, words in enumerate(names.readings(typed)):
        for spelling in _forms_of_a_name(words):
            yield spelling._replace(is_likely=spelling.is_likely and not number)


def _forms_of_a_name(words: list[str]) -> Iterator[Spelling]:
    def spelled(*parts: str, form: Form = Form.RESPELLED, is_likely: bool = False) -> Spelling:
        return Spelling(Kind.NAME, " ".join(parts), form, is_likely)

    if not (name := names.name_of(words)):
        yield spelled(*words, form=Form.PART, is_likely=True)
        return
    yield spelled(*words, is_likely=True)
    given, middle, family = name
    yield spelled(given, family, is_likely=True)
    yield spelled(family, given, is_likely=True)
    yield spelled(given + family)
    yield spelled(family, *words[:-1])
    yield spelled(*words[1:], given)
    for initial in [word[0] for word in middle[:1]] or string.ascii_lowercase:
        yield spelled(
            given, initial, family, form=Form.RESPELLED if middle else Form.SHORT, is_likely=bool(middle)
        )
    for word in words:
        if len(word) > 1 and word not in PARTICLES:
            yield spelled(word, form=Form.PART, is_likely=True)
    if len(words) > 2:  # A double given name or surname, in a column of its own.
        yield from (spelled(*part, form=Form.PART) for part in (words[1:], words[:-1], words[-2:]))
    for left, right in ((given[0], family), (family, given[0]), (given, family[0])):
        is_usual = right == family
        yield spelled(left, right, form=Form.SHORT, is_likely=is_usual)
        yield spelled(left + right, form=Form.SHORT, is_likely=is_usual)
        yield Spelling(Kind.USERNAME, left + right, Form.SHORT, is_likely=False)
    yield from (Spelling(Kind.USERNAME, given + joint + family, Form.SHORT, False) for joint in ("", *"._-"))
    yield from (spelled(other, family, form=Form.SHORT) for other in names.variants_of(given)[1:])


def _email(address: str) -> Iterator[Spelling]:
    local = address.partition("@")[0].partition("+")[0]
    yield Spelling(Kind.EMAIL, f"{local}@{address.partition('@')[2]}", Form.RESPELLED)
    if plain := canonical(Kind.EMAIL, address, ()):
        yield Spelling(Kind.EMAIL, plain, Form.RESPELLED, is_likely=False)
        # The part before the @ is removed wherever else it stands.
        yield Spelling(Kind.USERNAME, local, Form.SHORT, is_likely=False)
        if (words := words_of(local)) and "".join(words).isalpha():
            yield Spelling(Kind.NAME, " ".join(words), Form.SHORT, is_likely=False)


def _phone(typed: str) -> Iterator[Spelling]:
    yield Spelling(Kind.PHONE, phone_without_extension(typed), Form.RESPELLED)
    for country, national in phone_numbers(typed):
        yield Spelling(Kind.PHONE, national, Form.RESPELLED)
        yield Spelling(Kind.PHONE, f"0{national}", Form.RESPELLED, is_likely=country > 1)
        for code in [country] if country else phonenumbers.COUNTRY_CODE_TO_REGION_CODE:
            yield Spelling(Kind.PHONE, f"{code}{national}", Form.RESPELLED, is_likely=bool(country))
            for spelling in (f"{code}0{national}", f"00{code}{national}", f"011{code}{national}"):
                yield Spelling(Kind.PHONE, spelling, Form.RESPELLED, is_likely=False)
