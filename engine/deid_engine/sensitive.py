"""Mentions of a person's health, beliefs, record and the like (GDPR articles 9 and 10), and of minors."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

import re2

from deid_engine import data
from deid_engine.columns import is_placeholder, label_words

_Span = tuple[int, int]

_TABLES = data.load("sensitive")
_CUE_WINDOW: int = _TABLES["cue_window"]
_SUPPORT_WINDOW: int = _TABLES["support_window"]
_BOILERPLATE_REACH: int = _TABLES["boilerplate_reach"]
_LONGEST_LABELLED_NOTE = 200
_ACCENT = "\x01"  # What a combining mark is folded to.


class Category(StrEnum):
    HEALTH = "health"
    RACIAL_ETHNIC = "racial_ethnic"
    POLITICAL = "political"
    RELIGION = "religion"
    TRADE_UNION = "trade_union"
    GENETIC = "genetic"
    BIOMETRIC = "biometric"
    SEX_LIFE = "sex_life"
    CRIMINAL = "criminal"
    MINOR = "minor"
    SEXUAL_MINOR = "sexual_minor"


class Mention(NamedTuple):
    start: int
    end: int
    category: Category


class _Tier(StrEnum):
    STRONG = "strong"  # Counts alone.
    MEDIUM = "medium"  # Counts beside a person.
    WEAK = "weak"  # Counts beside a person and a second, different term.


class _Term(NamedTuple):
    start: int
    end: int
    tier: _Tier


class _Spans:
    """Says whether any of many spans touches a stretch, without looking at each."""

    def __init__(self, spans: Iterable[_Span]) -> None:
        ordered = sorted(spans)
        self._starts = [start for start, _ in ordered]
        self._furthest_ends = list(accumulate((end for _, end in ordered), max))

    def touch(self, start: int, end: int) -> bool:
        count = bisect_left(self._starts, end)
        return count > 0 and self._furthest_ends[count - 1] > start


def find(text: str, label: str = "", people: Sequence[_Span] = ()) -> list[Mention]:
    """The mentions in a text, in order. `label` is a field's header or key; `people` are spans of names."""
    is_note = False
    mentions: list[Mention] = []
    if label and (categories := _under_label(label)):
        is_note = len(Category) in categories and len(text) <= _LONGEST_LABELLED_NOTE
        if not _denies(text):
            mentions = [Mention(0, len(text), name) for at, name in enumerate(Category) if at in categories]
    folded = _folded(text)
    if present := _any_terms().Match(folded):
        labelled = {mention.category for mention in mentions}
        candidates = [name for at, name in enumerate(Category) if at in present and name not in labelled]
        mentions += _in_text(folded, candidates, [(0, len(text))] if is_note else people)
    return sorted(mentions)


def may_find(texts: Sequence[str], label: str) -> bool:
    """A quick test of a column. If it says no, `find` finds nothing in any of its cells."""
    return bool((label and _under_label(label)) or _any_terms().Match(_folded("\0".join(texts))))


def _folded(text: str) -> bytes:
    return (text.replace("_", " ") if text.isascii() else text.translate(_FOLDING)).encode("ascii", "replace")


@lru_cache(4096)
def _under_label(label: str) -> Sequence[int]:
    return _labels().Match(" ".join(label_words(label))) or ()


def _denies(value: str) -> bool:
    """Whether a labelled cell is empty or says no. `yes` under `pregnant` is a value."""
    bare = value.strip().lower()
    return bare in _TABLES["denials"] or (is_placeholder(value) and bare not in _TABLES["affirmations"])


def _in_text(folded: bytes, categories: list[Category], people: Sequence[_Span]) -> list[Mention]:
    cues = _Spans([*people, *_spans(_shared("person_cues"), folded)])
    cancelled = _Spans([*_spans(_shared("not"), folded), *_boilerplate(folded)])
    mentions: list[Mention] = []
    for category in categories:
        excused = _Spans(_spans(_pattern(category, "not"), folded))
        terms = [
            term
            for term in _terms(category, folded)
            if not cancelled.touch(term.start, term.end) and not excused.touch(term.start, term.end)
        ]
        if category is Category.SEXUAL_MINOR:
            # A sexual term is about a minor only if one is mentioned beside it.
            minors = _Spans(
                (found.start, found.end) for found in mentions if found.category is Category.MINOR
            )
            supported = {
                term for term in terms if minors.touch(term.start - _CUE_WINDOW, term.end + _CUE_WINDOW)
            }
        else:
            supported = _supported(terms, folded)
        mentions += (
            Mention(term.start, term.end, category)
            for term in terms
            if term.tier is _Tier.STRONG
            or (
                (term.tier is _Tier.MEDIUM or term in supported)
                and cues.touch(term.start - _CUE_WINDOW, term.end + _CUE_WINDOW)
            )
        )
    return mentions


def _terms(category: Category, folded: bytes) -> list[_Term]:
    """A category's terms in order. Where two overlap, the stronger stands."""
    terms: list[_Term] = []
    for tier in _Tier:
        stronger = _Spans((term.start, term.end) for term in terms)
        spans = _spans(_pattern(category, tier), folded)
        terms += (_Term(start, end, tier) for start, end in spans if not stronger.touch(start, end))
    return sorted(terms)


def _supported(terms: list[_Term], folded: bytes) -> set[_Term]:
    """The terms near a different one. Those that start alike, as `doctor` and `doctors` do, are the same."""
    runs = [
        list(run) for _, run in groupby(terms, key=lambda term: folded[term.start : term.end][:5].lower())
    ]
    supported: set[_Term] = set()
    for before, after in pairwise(runs):
        supported.update(term for term in before if after[0].start - term.end <= _SUPPORT_WINDOW)
        supported.update(term for term in after if term.start - before[-1].end <= _SUPPORT_WINDOW)
    return supported


def _boilerplate(folded: bytes) -> list[_Span]:
    """From each opening of a stock clause to the end of its sentence."""
    openings = _spans(_shared("boilerplate"), folded)
    if not openings:
        return []
    stops = [*(start for start, _ in _spans(_SENTENCE_END, folded)), len(folded)]
    return [
        (start, min(stops[bisect_right(stops, end - 1)], end + _BOILERPLATE_REACH)) for start, end in openings
    ]


def _spans(pattern: Any, folded: bytes) -> list[_Span]:
    return [match.span() for match in pattern.finditer(folded)]


def _fold(char: str) -> str:
    if unicodedata.combining(char):
        return _ACCENT
    return " " if char.isspace() else unicodedata.normalize("NFD", char)[0]


# One byte for each character, so offsets carry over and RE2's ASCII word boundary holds for every language.
_FOLDING = {code: _fold(chr(code)) for code in (*range(0xA0, 0x370), *range(0x2000, 0x200B), 0x202F)}
_FOLDING |= dict(zip(map(ord, "ß’‘‐‑–_"), "s''--- ", strict=True))
_SENTENCE_END = re2.compile(rb"[.!?]\s|\n\r?\n")


@cache
def _spellings(char: str) -> str:
    """How a character of a table may be written in folded text."""
    if char in " -":
        return r"[\s>-]+"  # Also a wrapped line of quoted mail.
    if char == "ß":
        return "ss?"
    if char.isascii():
        return char
    return f"(?:{_fold(char)}[{_ACCENT}{'e' if char in 'äöü' else ''}]?)"


def _alternatives(entries: Iterable[str]) -> str:
    """Table entries as one RE2 pattern. `<name>` stands for any entry under `words`."""
    pieces = []
    for token in re.findall(r"<\w+>|\[[^\]]*\]|\(\?-i:|[ -]\?|.", "|".join(entries)):
        if token.startswith("<"):
            pieces.append(_alternatives(_TABLES["words"][token[1:-1]]))
        elif token in (" ?", "-?"):
            pieces.append(r"[\s>-]*")
        else:
            pieces.append(_spellings(token) if len(token) == 1 else token)
    return f"(?:{''.join(pieces)})"


def _whole_words(entries: Iterable[str]) -> bytes:
    return rf"(?i)\b{_alternatives(entries)}\b".encode()


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.longest_match = True
    options.never_capture = True
    options.max_mem = 64 << 20
    return options


@cache
def _shared(table: str) -> Any:
    return re2.compile(_whole_words(_TABLES[table]), _options())


@cache
def _pattern(category: Category, tier: str) -> Any:
    return re2.compile(_whole_words(_TABLES["categories"][category][tier]), _options())


@cache
def _any_terms() -> Any:
    """Tells in one pass which categories a text has terms of. Most texts have none."""
    patterns = re2.Set.SearchSet(_options())
    for category in Category:
        patterns.Add(_whole_words(entry for tier in _Tier for entry in _TABLES["categories"][category][tier]))
    patterns.Compile()
    return patterns


@cache
def _labels() -> Any:
    """A pattern for each category's labels, then one for the labels of notes about a person."""
    before, after = ("|".join(_TABLES[table]) for table in ("label_prefixes", "label_suffixes"))
    patterns = re2.Set.FullMatchSet()
    for category in Category:
        patterns.Add(f"(({before}) )*({'|'.join(_TABLES['categories'][category]['labels'])})( ({after}))*")
    patterns.Add("|".join(_TABLES["cue_labels"]))
    patterns.Compile()
    return patterns
