"""What the models are shown, and which of their hits are believed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from deid_engine import companies
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import CALENDAR, TITLES, WORD, fold, is_ordinary, is_region, words_of
from deid_engine.passage import Passage, Role

_LETTERS = re.compile(r"[^\W\d_]{2}")
_DIGIT = re.compile(r"\d")
_LINE = re.compile(r"[^\r\n\t]+")
_POSSESSIVE = re.compile(r"['’]s$", re.IGNORECASE)
_PATH_SEPARATORS = str.maketrans("_-", "  ")
_LABEL_CHARS = 40
_NAME_KINDS = (Kind.NAME, Kind.ORG, Kind.LOCATION)


def prompt_for(passage: Passage) -> str | None:
    """Ends with a text as long as the passage's own. None if a model has nothing to add."""
    if passage.role is Role.NUMBER or not _LETTERS.search(passage.text):
        return None
    if passage.role is Role.PATH:
        return passage.text.translate(_PATH_SEPARATORS)
    if passage.role is Role.FIELD and passage.label:
        return f"{passage.label[:_LABEL_CHARS]}: {passage.text}"
    return passage.text


def believed(passage: Passage, prompt: str, hits: Iterable[Hit], *, english: bool) -> Iterator[Hit]:
    """Hits on the prompt, as hits on the passage."""
    shift = len(prompt) - len(passage.text)
    for hit in hits:
        for line in _LINE.finditer(passage.text, max(0, hit.start - shift), max(0, hit.end - shift)):
            start, end = _trimmed(passage.text, line.start(), line.end(), hit.kind)
            piece = replace(hit, start=start, end=end, value=passage.text[start:end])
            if start < end and _is_plausible(piece, passage.role, english):
                yield piece


def _trimmed(text: str, start: int, end: int, kind: Kind) -> tuple[int, int]:
    if kind in _NAME_KINDS and (possessive := _POSSESSIVE.search(text, start, end)):
        end = possessive.start()
    words = list(WORD.finditer(text, start, end))
    while kind is Kind.NAME and words and fold(words[0][0]) in TITLES:
        del words[0]
    if not words:
        return start, start
    first, last = words[0].start(), words[-1].end()
    if kind is Kind.SECRET:  # Its punctuation is part of it, but not the quotes around it.
        value = text[start:end]
        return end - len(value.lstrip(" \"'`")), start + len(value.rstrip(" \"'`,;"))
    if kind is Kind.PHONE and text[start:first].strip() in ("(", "+", "+("):
        return start + text[start:first].index(text[start:first].strip()), last
    return first, last


def _is_plausible(hit: Hit, role: Role, english: bool) -> bool:
    words = words_of(hit.value)
    if hit.kind not in _NAME_KINDS:
        return role not in (Role.KEY, Role.IDENTIFIER) and _has_the_shape(hit, words)
    if not _LETTERS.search(hit.value) or (hit.kind is not Kind.NAME and CALENDAR.issuperset(words)):
        return False
    # The name model has read only English, and takes other languages' nouns for names.
    if hit.detector is Detector.NAME_MODEL and not english and len(words) < 2:
        return False
    ordinary = all(map(is_ordinary, words))
    if ordinary and role in (Role.KEY, Role.IDENTIFIER, Role.CODE, Role.LOG) and len(words) < 2:
        return False
    if hit.kind is Kind.NAME:
        return not (ordinary and hit.value.islower() and hit.detector is Detector.NAME_MODEL)
    if role in (Role.CODE, Role.LOG, Role.KEY, Role.IDENTIFIER) or is_region(hit.value):
        return False
    if ordinary and hit.value.islower():
        return False
    return hit.kind is Kind.LOCATION or not companies.is_generic(hit.value)


def _has_the_shape(hit: Hit, words: list[str]) -> bool:
    digits = len(_DIGIT.findall(hit.value))
    match hit.kind:
        case Kind.EMAIL:
            return "@" in hit.value
        case Kind.PHONE | Kind.ACCOUNT:
            return digits >= 4
        case Kind.SECRET:
            return len(hit.value) >= 4 and not all(map(is_ordinary, words))
        case Kind.ADDRESS:
            return not is_region(hit.value)
    return True
