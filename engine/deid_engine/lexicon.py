"""Words and places that name nobody, and the folding that makes two spellings one."""

import re
import unicodedata
from functools import cache

from deid_engine import data

_LISTS = data.load("lexicon")
CALENDAR = frozenset(_LISTS["calendar"])
LETTER_FRAME = frozenset(_LISTS["letter_frame"])  # Greetings, sign-offs and quoted headers.
TITLES = frozenset(_LISTS["titles"])
PARTICLES = frozenset(_LISTS["particles"])
LOWER_CASE_IN_A_NAME = PARTICLES | {"of", "and", "the", "for", "s"}
BUSINESS_OBJECTS = frozenset(_LISTS["business_objects"])  # Their numbers identify nobody, and join tables.
THING_LABELS = frozenset(_LISTS["thing_labels"])  # Headers of columns that hold no company or person.

ABROAD = ("de", "es", "fr", "it", "nl", "pt")  # The languages with a word list, beside English.

LONGEST_KEY = 128  # A value with more letters and digits is not sought again.
WORD = re.compile(r"[^\W_]+")


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def words_of(text: str) -> list[str]:
    return WORD.findall(fold(text))


def fused(text: str) -> str:
    return "".join(words_of(text))


def is_ordinary(folded_word: str) -> bool:
    return folded_word in _ordinary_words()


def is_proper(folded_word: str) -> bool:
    """Some person, place or brand is called this. It may be an ordinary word too."""
    return folded_word in _proper_nouns()


def is_a_given_name(folded_word: str) -> bool:
    """And no ordinary word."""
    return folded_word in _given_names()


def is_region(name: str) -> bool:
    """A state, a country or anything larger."""
    return fused(name).removeprefix("the") in _regions() or fused(name) in _regions()


def is_ordinary_abroad(folded_word: str) -> bool:
    return folded_word in _words_abroad()


@cache
def words_in(language: str) -> frozenset[str]:
    return frozenset(data.read(f"words_{language}.txt").decode().split())


@cache
def _words_abroad() -> frozenset[str]:
    return frozenset().union(*map(words_in, ABROAD))


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(
        [*data.read("words.txt").decode().split(), *_LISTS["technical_words"], *CALENDAR, *LETTER_FRAME]
    )


@cache
def _proper_nouns() -> frozenset[str]:
    return frozenset(data.read("proper_nouns.txt").decode().split()) - CALENDAR - LETTER_FRAME


@cache
def _given_names() -> frozenset[str]:
    return frozenset(data.read("given_names.txt").decode().split())


@cache
def _regions() -> frozenset[str]:
    return frozenset(map(fused, _LISTS["regions"]))
