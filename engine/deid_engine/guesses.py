"""What the models are shown, and which of their hits are believed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from deid_engine import companies
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import (
    CALENDAR,
    LETTER_FRAME,
    TITLES,
    WORD,
    fold,
    is_ordinary,
    is_proper,
    is_region,
    words_of,
)
from deid_engine.passage import Passage, Role

_LETTERS = re.compile(r"[^\W\d_]{2}")
_DIGIT = re.compile(r"\d")
_IN_ONE_CASE = re.compile(r"(?<![\w.@/-])(?:[a-z]{3,}|[A-Z]{3,})(?![\w@]|\.\w)")
# No name or number runs over one of these.
_STRETCH = re.compile(r"(?:[^\r\n\t; ]| (?!  )|;(?! ))+")
_POSSESSIVE = re.compile(r"['’]s$", re.IGNORECASE)
_FILE_EXTENSION = re.compile(
    r"\.(?:docx?|xlsx?|pptx?|pdf|txt|csv|html?|jpe?g|png|gif|zip|rtf)$", re.IGNORECASE
)
_MID_SENTENCE = re.compile(r"[a-z,]\s$")
_PATH_SEPARATORS = str.maketrans("_-", "  ")
_LABEL_CHARS = 40
_NAME_KINDS = (Kind.NAME, Kind.ORG, Kind.LOCATION)
_MACHINE_ROLES = (Role.CODE, Role.LOG, Role.KEY, Role.IDENTIFIER)
# Asked of a hit that is made of dictionary words, or is a short acronym.
_SURE = 0.95


def is_worth_reading(passage: Passage) -> bool:
    return passage.role is not Role.NUMBER and _LETTERS.search(passage.text) is not None


def prompt_for(passage: Passage, *, english: bool) -> str:
    """Ends with a text as long as the passage's own."""
    text = passage.text.translate(_PATH_SEPARATORS) if passage.role is Role.PATH else passage.text
    if english and passage.role not in _MACHINE_ROLES:
        text = _IN_ONE_CASE.sub(_as_a_name_is_written, text)
    if passage.role is Role.FIELD and passage.label:
        return f"{passage.label[:_LABEL_CHARS]}: {text}"
    return text


def believed(passage: Passage, prompt: str, hits: Iterable[Hit], *, english: bool) -> Iterator[Hit]:
    """Hits on the prompt, as hits on the passage."""
    text, shift = passage.text, len(prompt) - len(passage.text)
    for hit in hits:
        stretches = list(_STRETCH.finditer(text, max(0, hit.start - shift), max(0, hit.end - shift)))
        for stretch in stretches:
            start, end = _trimmed(text, stretch.start(), stretch.end(), hit.kind)
            piece = replace(hit, start=start, end=end, value=text[start:end])
            if start < end and _is_plausible(piece, passage, english, is_wrapped=len(stretches) > 1):
                yield piece


def _as_a_name_is_written(word: re.Match[str]) -> str:
    """The models lean on capitals, and miss `thanks, holden` and `ATTN HARVEY`."""
    folded = word[0].lower()
    return word[0].title() if is_proper(folded) and not is_ordinary(folded) else word[0]


def _trimmed(text: str, start: int, end: int, kind: Kind) -> tuple[int, int]:
    if kind is Kind.SECRET:  # Its punctuation is part of it, but not the quotes around it.
        value = text[start:end]
        return end - len(value.lstrip(" \"'`=:")), start + len(value.rstrip(" \"'`,;"))
    if kind in _NAME_KINDS:
        for ending in filter(
            None, (tail.search(text, start, end) for tail in (_POSSESSIVE, _FILE_EXTENSION))
        ):
            end = ending.start()
    words = list(WORD.finditer(text, start, end))
    while kind is Kind.NAME and words and (fold(words[0][0]) in TITLES or fold(words[0][0]) in LETTER_FRAME):
        del words[0]
    if not words:
        return start, start
    first, last = words[0].start(), words[-1].end()
    if kind is Kind.PHONE:
        first = start + len(text[start:first].rstrip("(+"))
    return first, last


def _is_plausible(hit: Hit, passage: Passage, english: bool, *, is_wrapped: bool) -> bool:
    words = words_of(hit.value)
    if hit.kind not in _NAME_KINDS:
        return passage.role not in (Role.KEY, Role.IDENTIFIER) and _has_the_shape(hit, words, passage.role)
    if not _LETTERS.search(hit.value) or LETTER_FRAME.issuperset(words):
        return False
    # The name model has read only English, and takes other languages' nouns for names.
    if hit.detector is Detector.NAME_MODEL and not english and len(words) < 2:
        return False
    if hit.kind is Kind.NAME:
        return _may_be_a_person(hit, words, passage.role, is_wrapped)
    return passage.role not in _MACHINE_ROLES and _may_be_a_company_or_town(hit, words, passage, is_wrapped)


def _may_be_a_person(hit: Hit, words: list[str], role: Role, is_wrapped: bool) -> bool:
    if not all(map(is_ordinary, words)):
        return True
    if hit.value.islower():
        return hit.detector is Detector.SPAN_MODEL and all(map(is_proper, words))
    if len(words) > 1:
        return hit.score >= _SURE or any(map(is_proper, words))
    if role in _MACHINE_ROLES or (
        words[0] in CALENDAR and len(words[0]) == 3 and words[0] not in ("jan", "may")
    ):
        return False
    return is_proper(words[0]) or is_wrapped or (hit.score >= _SURE and hit.value.istitle())


def _may_be_a_company_or_town(hit: Hit, words: list[str], passage: Passage, is_wrapped: bool) -> bool:
    if is_region(hit.value) or CALENDAR.issuperset(words):
        return False
    if hit.kind is Kind.ORG and companies.is_generic(hit.value):
        return False
    if not all(map(is_ordinary, words)):
        return hit.score >= _SURE or not (hit.value.isupper() and len(hit.value) <= 4)
    if hit.value.islower() or hit.score < _SURE:
        return False
    if len(words) > 1 or is_wrapped:
        return True
    # One dictionary word: its capital has to mean something.
    is_mid_sentence = _MID_SENTENCE.search(passage.text, max(0, hit.start - 2), hit.start) is not None
    return hit.value.istitle() and (is_mid_sentence or is_proper(words[0]))


def _has_the_shape(hit: Hit, words: list[str], role: Role) -> bool:
    digits = len(_DIGIT.findall(hit.value))
    match hit.kind:
        case Kind.EMAIL:
            return "@" in hit.value
        case Kind.PHONE | Kind.ACCOUNT:
            # Files are numbered, and a name alone is too little context to tell a counter from an account.
            return digits >= (7 if role is Role.PATH else 4)
        case Kind.SECRET:
            return len(hit.value) >= 4 and not all(map(is_ordinary, words))
        case Kind.ADDRESS if role is Role.PATH:
            return len(words) > 2
        case Kind.ADDRESS:
            return not is_region(hit.value) and (len(hit.value) > digits or digits >= 5)
    return True
