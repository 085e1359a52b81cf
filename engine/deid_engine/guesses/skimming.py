"""Spares the small model the middle of a long run of words about which no guess of its own would count."""

import re
from functools import lru_cache

from deid_engine import companies
from deid_engine.lexicon import is_ordinary, is_proper

_SHORTEST_SKIMMED = 200  # In a shorter text, every word is needed as context.
_CONTEXT_WORDS, _FEWEST_SKIPPED = 2, 3
_DULL_RUN = re.compile(rb"\x01{%d,}" % (_CONTEXT_WORDS + _FEWEST_SKIPPED))
_CHUNK = re.compile(r"(\S+)")
_PUNCTUATION = """()<>"“”'‘’.,;:!?"""
# Marks, the numbers of clauses, and what the rules take anyway: dates, times and email addresses.
_NO_WORD = re.compile(
    r"[-–—*•=_]*|\d\d?(?:\.\d\d?)?|\d\d?/\d\d?/\d\d(?:\d\d)?|\d\d?:\d\d(?::\d\d)?|[AP]M|[\w.-]+@[\w.-]+\.[a-z]{2,3}"
)
_LIST_MARK = re.compile(r"\([ivx]*[a-z]\)")
_WORDS = re.compile(r"([A-Za-z]+)(?:[-/]([a-z]+))?(?:['’](?:s|ll|re|ve|d|m))?|[a-z]+n['’]t")
_SMALL_WORDS = frozenset({"I", "a", "can", "may", "more", "will"})  # Some are names too, in capitals.


def skimmed(text: str) -> str:
    """English prose at the same length, with spaces for what is skipped."""
    if len(text) < _SHORTEST_SKIMMED:
        return text
    pieces = _CHUNK.split(text)
    chunks = pieces[1::2]
    marks = bytes(map(_is_dull, chunks, (before[-1] in ".!?:" for before in (".", *chunks))))
    for run in _DULL_RUN.finditer(marks):
        first = run.start() + _CONTEXT_WORDS * (run.start() > 0)
        end = run.end() - _CONTEXT_WORDS * (run.end() < len(marks))
        if end - first >= _FEWEST_SKIPPED:
            for at in range(2 * first + 1, 2 * end):
                pieces[at] = " " * len(pieces[at])
    return "".join(pieces)


@lru_cache(1 << 16)
def _is_dull(chunk: str, opens_a_sentence: bool) -> bool:
    bare = chunk.strip(_PUNCTUATION)
    if _NO_WORD.fullmatch(bare) or _LIST_MARK.fullmatch(chunk):
        return True
    found = _WORDS.fullmatch(bare)
    return found is not None and all(_is_plain(word, opens_a_sentence) for word in found.groups() if word)


def _is_plain(word: str, opens_a_sentence: bool) -> bool:
    folded = word.lower()
    if word in _SMALL_WORDS:
        return True
    if not is_ordinary(folded) or is_proper(folded):
        return False
    return word == folded or opens_a_sentence or companies.is_generic(word)
