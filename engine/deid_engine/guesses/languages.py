"""Which language a block is in, and what tells a name from a word there."""

import re
from functools import cache, lru_cache

from deid_engine import data
from deid_engine.lexicon import ABROAD, fold, is_ordinary, words_in

_TABLES = data.load("languages")
OTHER = "other"
_SHORTEST_STEM = 4
_SAMPLE_CHARS = 2000
_FEWEST_WORDS, _ENOUGH_WORDS = 2, 6
_PLAINLY_ENGLISH, _KNOWN_SHARE = 0.8, 0.4
_SHORT_ENGLISH = frozenset(
    [
        "am",
        "an",
        "as",
        "at",
        "be",
        "by",
        "do",
        "go",
        "he",
        "if",
        "in",
        "is",
        "it",
        "me",
        "my",
        "no",
        "of",
        "oh",
        "ok",
        "on",
        "or",
        "so",
        "to",
        "up",
        "us",
        "we",
    ]
)
_PLAIN_WORD = re.compile(r"(?<![\w./@:=\\-])[^\W\d_]{2,}+(?![\w/@=(]|[.:-]\w)")
_ANOTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u02ff\u1e00-\u1eff]{2}")
_INITIAL = r"[^\W\d_a-zß-ÿ]\."
_CAPITALISED = r"[^\W\d_a-zß-ÿ][^\W\d_]*+(?:(?:['’]| ?- ?)[^\W\d_a-zß-ÿ][^\W\d_]++|(?!))*+"
_PARTICLE = r"(?:d[aeiu]|d[ao]s|del|della|de[nr]|la|las|los|van|von|y)"


class Language:
    """One that has no tables knows no words."""

    def __init__(self, code: str) -> None:
        self._code = code
        tables = _TABLES.get(code, {})
        self.is_english = code == "en"
        self.has_a_short_list = code in ABROAD
        self.capitalises_nouns = code == "de"
        self.articles = frozenset(tables.get("articles", "").split())
        self.public_bodies = frozenset(tables.get("public_bodies", "").split())
        self._endings = tuple(tables.get("endings", "").split())
        titles = tables.get("titles", "(?!)")
        words = rf"(?:{_PARTICLE} ){{0,2}}{_CAPITALISED}(?: (?:{_INITIAL} )?{_CAPITALISED}){{0,3}}"
        name = rf"(?:{_INITIAL} ?)*+(?:{words})?"
        self.titled_name = re.compile(rf"(?<![\w.])(?:{titles})\s(?:(?:Dra?|Prof)\. |(?!))*+({name})")

    def has_word(self, folded_word: str) -> bool:
        if self.is_english:
            return is_ordinary(folded_word)
        is_listed = self.has_a_short_list and folded_word in words_in(self._code)
        return (
            is_listed
            or folded_word in self.public_bodies
            or folded_word[_SHORTEST_STEM:].endswith(self._endings)
        )


language = cache(Language)


def language_of(text: str) -> str | None:
    """By whose dictionary has most of its words. None where they are too few to tell."""
    return _language_of_latin(text[:_SAMPLE_CHARS]) or (OTHER if has_another_script(text) else None)


def has_another_script(text: str) -> bool:
    return not text.isascii() and _ANOTHER_SCRIPT.search(text) is not None


@lru_cache(256)
def _language_of_latin(text: str) -> str | None:
    written = _PLAIN_WORD.findall(text)
    small = [word for word in written if word.islower()]
    # A capitalised word may be a name, which says nothing of the language around it.
    words = list(map(fold, small if len(small) >= _ENOUGH_WORDS else written))
    english = sum((len(word) > 2 and is_ordinary(word)) or word in _SHORT_ENGLISH for word in words)
    if english >= _PLAINLY_ENGLISH * len(words):
        return "en" if english >= _FEWEST_WORDS else None
    count, best = max((sum(map(words_in(code).__contains__, words)), code) for code in ABROAD)
    if len(small) >= _ENOUGH_WORDS and max(count, english) < _KNOWN_SHARE * len(words):
        return OTHER
    if count > english + (len(words) > 2) and count >= _FEWEST_WORDS and 2 * count >= len(words):
        return best
    return "en" if english > count and english >= _FEWEST_WORDS else None
