"""The vocabulary of dates, and the folded view of a text that every pattern runs on."""

import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

import re2

from deid_engine import data

DATA = data.load("dates")

# Marks that patterns need to tell apart, as ASCII. An underscore must not count as part of a word.
_MARKS = {
    "\x01": "年년",
    "\x02": "月월",
    "\x03": "日일",
    "\x04": "§",
    "~": "_",
    "^": "º°",
    "-": "‐‑‒–—−",
    "'": "’‘",
    "$": "€£¥",
    "/": "⁄∕",
    "i": "ı",
}
# The letters of the Russian months become control codes, which no pattern takes for part of a word.
_CYRILLIC = dict(zip("абвгдеийклмнопрстуфьюя", map(chr, [*range(5, 9), *range(14, 32)]), strict=True))


def _folding_table() -> dict[int, str]:
    table = {}
    for code in [*range(0x250), *range(0x2000, 0x2030), 0x3000, *range(0xFF01, 0xFF5F)]:
        parts = unicodedata.normalize("NFKD", chr(code))
        if parts[0].isascii() and all(map(unicodedata.combining, parts[1:])):
            table[code] = parts[0].lower()
    for superscript in "¹²³":
        del table[ord(superscript)]
    table |= {ord(cased): code for letter, code in _CYRILLIC.items() for cased in letter + letter.upper()}
    return table | {ord(mark): plain for plain, marks in _MARKS.items() for mark in marks}


_FOLDING = _folding_table()
_ASCII_FOLDING = bytes(range(256)).decode("latin_1").translate(_FOLDING).encode("ascii", "replace")


def fold(text: str) -> bytes:
    """Lower-case ASCII with one byte a code point, so offsets carry over and RE2 never re-encodes."""
    if text.isascii():
        return text.encode().translate(_ASCII_FOLDING)
    return text.translate(_FOLDING).encode("ascii", "replace")


def options() -> Any:
    chosen = re2.Options()
    chosen.encoding = re2.Options.Encoding.LATIN1
    chosen.max_mem = 32 << 20  # A ceiling: lists of month names make large automata.
    chosen.log_errors = False
    return chosen


def compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), options())


def any_of(words: Iterable[str]) -> str:
    """A pattern for these words in folded text, the longest first."""
    folded = sorted({fold(word).decode() for word in words}, key=lambda word: (-len(word), word))
    return "(?:" + "|".join(re2.escape(word) for word in folded) + ")"


def listed(name: str) -> str:
    return any_of(DATA["words"][name])


def folded_set(words: Iterable[str]) -> frozenset[bytes]:
    return frozenset(map(fold, words))


def without_accents(word: str) -> str:
    return unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()


def in_case_of(model: str, word: str) -> str:
    if model.isupper():
        return word.upper()
    return word.lower() if model.islower() else word[0].upper() + word[1:]


class MonthName(NamedTuple):
    """One way to read a month's name: "mai" is German, French or short Portuguese."""

    number: int
    language: str
    short: bool
    spelling: str
    siblings: list[str]


def _month_names() -> dict[bytes, list[MonthName]]:
    names: dict[bytes, list[MonthName]] = {}
    for language, words in DATA["languages"].items():
        lists = words["months"]
        places = [(name, [row, at + 1]) for row, year in enumerate(lists) for at, name in enumerate(year)]
        for name, (row, number) in [*places, *words["variants"].items()]:
            names.setdefault(fold(name), []).append(MonthName(number, language, row > 0, name, lists[row]))
    return names


def _in_every_language(key: str) -> list[str]:
    return [word for words in DATA["languages"].values() for word in words[key]]


MONTH_NAMES = _month_names()
# Only these languages have them, and elsewhere many are words: "marca", "sie", "mart".
RARE_MONTHS = frozenset(
    name
    for name, names in MONTH_NAMES.items()
    if all(each.language in DATA["rare_languages"] for each in names)
)
ORDINALS: list[str] = DATA["ordinals"]
NUMBER_OF = {name: names[0].number for name, names in MONTH_NAMES.items()} | {
    fold(word.replace("-", joint)): at + 1 for at, word in enumerate(ORDINALS) for joint in "- "
}
WEEKDAYS = _in_every_language("weekdays")
SHORT_WEEKDAYS = _in_every_language("short_weekdays")
LANGUAGE_CLUES = {
    language: folded_set(words["weekdays"] + words["short_weekdays"] + words["clues"])
    for language, words in DATA["languages"].items()
}
