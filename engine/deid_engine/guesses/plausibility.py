"""The models take headers for people and order numbers for accounts. A false hit would spread, too."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from deid_engine import clinical, columns, companies
from deid_engine.guesses.languages import Language
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import (
    BUSINESS_OBJECTS,
    CALENDAR,
    LETTER_FRAME,
    THING_LABELS,
    TITLES,
    fold,
    is_ordinary,
    is_proper,
    is_region,
    words_of,
)
from deid_engine.passage import MACHINE_ROLES, Passage, Role

NAME_KINDS = (Kind.NAME, Kind.ORG, Kind.LOCATION)

_SURE = 0.95  # Asked of a hit that is made of dictionary words, or is a short acronym.
_CUE_CHARS = 24
_LETTERS = re.compile(r"[^\W\d_]{2}")
_MID_SENTENCE = re.compile(r"[a-z,]\s$")
_JARGON = re.compile(r"[A-Z]{2,4}|[a-z]{2,4}\d+")  # `UID`, `web01`
_SHORT_CODE = re.compile(r"(?i)[a-z][a-z\d]{3,4}|r\d+c\d+")
_OPENS_SOMETHING = re.compile(r"(?i)code|pin|pass|pw|key|secret|token|otp|login|access")
_CHAT = re.compile(r"(?i)l+o+l+|lmf?ao+|omf?g+|wtf|rofl|smh|tbh|idk|[ah]*haha[ah]*|c['’]mon|nope|kudos|god")
_MEASURE = re.compile(
    r"[\d.,]+ ?(?:[mµn]s|sec(?:onds?)?|min|[kKMG](?:bps|i?B|Hz)|mg|ml|kg|km|mm|cm|%)(?!\w)"
    r"|[a-z]+=\d{1,3}\b|255\.255[\d.]+"
)
_AGE = re.compile(r"(?i)\d{1,3} ?y/?o[mf]?")
_EXTENSION = re.compile(r"\.[a-z\d]{1,4}")
_HUMP = re.compile(r"[A-Z][a-z]+")
_WRITTEN_NAME = re.compile(r"(?:[^\W\d_a-z][^\W\d_A-Z]*+[ .,'-]{0,2}){2,}+")
_ROLE = re.compile(
    r"(?i)(?:user|owner|author|actor|customer|name|login|\bby|\bas|\btodo\()[ :=\"'(\[<]{0,4}$"
)
_NUMBER_WORDS = frozenset({"id", "no", "nr", "num", "number", "ref", "code", "name", "s"})
_ENDS_OF_HEADERS = frozenset(["amt", "cd", "dt", "dte", "dttm", "flg", "ind", "nbr", "qty", "ts", "yyyymm"])
_ALSO_FIRST_NAMES = frozenset({"jan", "april", "may", "june", "august"})


@dataclass(frozen=True)
class Guess:
    hit: Hit
    passage: Passage
    role: Role  # Code, where prose quotes some.
    language: Language
    is_wrapped: bool  # One line's share of a longer hit.

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.hit.value)

    @cached_property
    def is_all_ordinary(self) -> bool:
        return all(map(is_ordinary, self.words))

    @cached_property
    def subject(self) -> str:
        """What the field is about: `order`, for `Order No.`"""
        return _last_noun(columns.label_words(self.passage.label))


def is_plausible(guess: Guess) -> bool:
    hit = guess.hit
    if guess.role is Role.PATH and hit.start and _EXTENSION.fullmatch(guess.passage.text, hit.start - 1):
        return hit.kind is Kind.NAME and is_proper(hit.value) and not is_ordinary(hit.value)  # `anna.kim`
    if _AGE.fullmatch(hit.value):
        return False
    if clinical.is_in_a_phrase(guess.passage.text, hit.start, hit.end) and not _is_addressed(guess):
        return False
    if hit.kind not in NAME_KINDS:
        return guess.role not in (Role.KEY, Role.IDENTIFIER) and _has_the_shape(guess)
    if not _LETTERS.search(hit.value):
        return hit.kind is Kind.NAME and _are_initials(guess)
    if LETTER_FRAME.issuperset(guess.words) or _CHAT.fullmatch(hit.value):
        return False
    if all(map(clinical.is_term, guess.words)) and not _is_addressed(guess):
        return False
    if not guess.language.is_english and _is_out_of_its_depth(hit, guess.words):
        return False
    return _may_be_a_person(guess) if hit.kind is Kind.NAME else _may_be_a_company_or_town(guess)


def _is_addressed(guess: Guess) -> bool:
    """`Mr. Lupus`, or the same word under `surname`."""
    before = words_of(guess.passage.text[max(0, guess.hit.start - _CUE_CHARS) : guess.hit.start])
    return before[-1] in TITLES if before else columns.suggests_person(guess.passage.label)


def _is_out_of_its_depth(hit: Hit, words: list[str]) -> bool:
    """Two of the models have read little but English, and take other languages' words for names."""
    is_weak = hit.value.islower() or (hit.kind is not Kind.NAME and len(words) < 2)
    return hit.detector is not Detector.SPAN_MODEL and is_weak and not any(map(is_proper, words))


def _are_initials(guess: Guess) -> bool:
    """A court calls a witness `W.`"""
    hit, text = guess.hit, guess.passage.text
    is_dotted = text.startswith(".", hit.end) or "." in hit.value
    return guess.role not in MACHINE_ROLES and hit.value.isupper() and is_dotted and hit.score >= _SURE


def _may_be_a_person(guess: Guess) -> bool:
    hit, words = guess.hit, guess.words
    if len(words) == 1 and sum(map(str.isdecimal, words[0])) > 4:
        return False  # A hash.
    if guess.subject in THING_LABELS and any(is_ordinary(word) and not is_proper(word) for word in words):
        return False
    is_known_as_a_name = any(is_proper(word) and not is_ordinary(word) for word in words)
    if guess.passage.label.lower() == "name" and hit.value.islower() and len(words) == 1:
        return is_known_as_a_name  # Programs keep the names of tags, emoji and packages there.
    is_a_header = guess.role is Role.KEY and "_" in hit.value and words[-1] in _ENDS_OF_HEADERS
    if guess.role is Role.IDENTIFIER or is_a_header or _is_a_stab_in_the_dark(guess):
        return is_known_as_a_name
    if guess.role in MACHINE_ROLES:
        if hit.value.islower() and any(map(is_ordinary, words)):
            return False
        if len(words) == 1 and not is_known_as_a_name:
            is_jargon = guess.role is Role.KEY or guess.is_all_ordinary or _JARGON.fullmatch(hit.value)
            return (hit.detector is Detector.SPAN_MODEL or _follows_a_role(guess)) and not is_jargon
        if hit.detector is Detector.SMALL_MODEL and not (
            is_known_as_a_name or _WRITTEN_NAME.fullmatch(hit.value)
        ):
            return _follows_a_role(guess)
    if _is_an_identifier(hit.value) or (
        hit.value.islower() and len(words) > 2 and not any(map(is_proper, words))
    ):
        return hit.detector is Detector.SPAN_MODEL
    return not guess.is_all_ordinary or _ordinary_words_may_be_a_person(guess)


def _is_a_stab_in_the_dark(guess: Guess) -> bool:
    """With nothing around it, the small model takes any strange word in lower case for a login."""
    hit, passage = guess.hit, guess.passage
    is_alone = guess.role is Role.PATH or (
        hit.value == passage.text and not columns.suggests_person(passage.label)
    )
    return hit.detector is Detector.SMALL_MODEL and hit.value.islower() and len(guess.words) == 1 and is_alone


def _follows_a_role(guess: Guess) -> bool:
    start = guess.hit.start
    return _ROLE.search(guess.passage.text, max(0, start - _CUE_CHARS), start) is not None


def _is_an_identifier(value: str) -> bool:
    """`DataExplorer`, but not `MarkOkonkwo`."""
    humps = [hump.lower() for hump in _HUMP.findall(value)]
    is_in_humps = len(humps) > 1 and sum(map(len, humps)) == len(value)
    return is_in_humps and all(map(is_ordinary, humps)) and not all(map(is_proper, humps))


def _ordinary_words_may_be_a_person(guess: Guess) -> bool:
    hit, words = guess.hit, guess.words
    if hit.value.islower():
        return hit.detector is not Detector.NAME_MODEL and all(map(is_proper, words))
    if len(words) > 1:
        return hit.score >= _SURE or any(map(is_proper, words))
    if words[0] in CALENDAR:
        return words[0] in _ALSO_FIRST_NAMES
    return is_proper(words[0]) or guess.is_wrapped or (hit.score >= _SURE and hit.value.istitle())


def _may_be_a_company_or_town(guess: Guess) -> bool:
    hit, words = guess.hit, guess.words
    if (
        guess.role in MACHINE_ROLES
        or _is_a_stab_in_the_dark(guess)
        or is_region(hit.value)
        or CALENDAR.issuperset(words)
    ):
        return False
    if len(words) < 3 and hit.kind is Kind.ORG and clinical.is_dosed(guess.passage.text, hit.end):
        return False
    if hit.kind is Kind.ORG and (companies.is_generic(hit.value) or _is_a_public_body(guess)):
        return False
    if len(words) == 2 and columns.kind_of_label(hit.value) in (Kind.SSN, Kind.UK_NINO):
        return False  # `National Insurance` is a number's label.
    if guess.subject in THING_LABELS and any(map(is_ordinary, words)):
        return False
    if not guess.is_all_ordinary:
        return hit.score >= _SURE or not (hit.value.isupper() and len(hit.value) <= 4)
    if hit.value.islower() or hit.score < _SURE:
        return False
    if len(words) > 1 or guess.is_wrapped:
        return True
    # One dictionary word: its capital has to mean something.
    is_mid_sentence = _MID_SENTENCE.search(guess.passage.text, max(0, hit.start - 2), hit.start) is not None
    return hit.value.istitle() and (is_mid_sentence or is_proper(words[0]))


def _is_a_public_body(guess: Guess) -> bool:
    """A court, a ministry or a law is no party's name, unless a town or a person is part of it."""
    words = [word for word in guess.words if word != "the"]
    heads = (
        {words[-1], *(word for word, following in pairwise(words) if following in ("of", "for", "on"))}
        if words
        else set()
    )
    is_plain = not any(_may_be_a_name(word) for word in words if word not in guess.language.public_bodies)
    return is_plain and not heads.isdisjoint(guess.language.public_bodies)


def _may_be_a_name(word: str) -> bool:
    is_a_nationality = word.endswith(("ean", "can", "ish"))
    return (
        len(word) > 2
        and not (is_region(word) or is_a_nationality)
        and (is_proper(word) or not is_ordinary(word))
    )


def _has_the_shape(guess: Guess) -> bool:
    value = guess.hit.value
    digits = sum(map(str.isdecimal, value))
    if digits and (_numbers_a_business_object(guess) or _is_a_measure(guess)):
        return False
    match guess.hit.kind:
        case Kind.EMAIL:
            return "@" in value
        case Kind.URL_PARAM:
            return "/" in value
        case Kind.PHONE | Kind.ACCOUNT:
            # Files are numbered, and a name alone is too little context to tell a counter from an account.
            return digits >= (7 if guess.role is Role.PATH else 4)
        case Kind.SECRET:
            is_torn = value.count("[") != value.count("]") and guess.role is Role.LOG  # As in `sshd[2188`.
            return len(value) >= (16 if guess.role is Role.PATH else 4) and not (
                guess.is_all_ordinary or is_torn or _is_a_short_code_in_a_cell(guess)
            )
        case Kind.ADDRESS if guess.role is Role.PATH:
            return len(guess.words) > 2
        case Kind.ADDRESS:
            small = [word for word in value.split() if word.islower() and guess.language.has_word(fold(word))]
            is_a_phrase = (value.islower() and guess.is_all_ordinary) or (
                not digits and 3 * len(small) > len(guess.words)
            )
            return not (is_a_phrase or is_region(value)) and (len(value) > digits or digits >= 5)
    return True


def _is_a_measure(guess: Guess) -> bool:
    hit = guess.hit
    if (
        hit.kind is Kind.SECRET
        and guess.role is Role.LOG
        and _JARGON.fullmatch(hit.value)
        and len(hit.value) < 6
    ):
        return True
    measure = _MEASURE.match(guess.passage.text, hit.start)
    return measure is not None and measure.end() >= hit.end


def _is_a_short_code_in_a_cell(guess: Guess) -> bool:
    """`R1c1` or `A12b` names a place in a grid or a size, unless its header says that it opens something."""
    value, passage = guess.hit.value, guess.passage
    is_short = value == passage.text.strip() and _SHORT_CODE.fullmatch(value) is not None
    return is_short and not _OPENS_SOMETHING.search(passage.label)


def _numbers_a_business_object(guess: Guess) -> bool:
    if guess.hit.kind is Kind.EMAIL:
        return False
    before = guess.passage.text[max(0, guess.hit.start - _CUE_CHARS) : guess.hit.start]
    cue = _last_noun(words_of(before.rpartition("\n")[2])) if before else guess.subject
    # In a sentence, `so`, `part` and `deal` are just words.
    is_cued = cue in BUSINESS_OBJECTS and (
        not before or cue in ("inv", "invoice", "order", "po", "sku", "ticket")
    )
    has_the_prefix = guess.words[0] in BUSINESS_OBJECTS and "box" not in guess.words
    return is_cued or (has_the_prefix and guess.hit.kind is not Kind.SECRET)


def _last_noun(words: list[str]) -> str:
    return next((word for word in reversed(words) if word not in _NUMBER_WORDS), "")
