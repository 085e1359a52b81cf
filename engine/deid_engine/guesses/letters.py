"""Names that only their place in a letter gives away: a greeting, or a sign-off in initials."""

import re
from collections.abc import Iterator

from deid_engine import companies
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import CALENDAR, LETTER_FRAME, is_ordinary, is_proper, is_region, words_of

_LINE_END = r"(?=[ \t]*+(?:\r?\n|\Z))"
_GREETED = re.compile(
    rf"(?:\A|\n[ \t>]*+\r?\n)[ \t>]*+([A-Z][a-z]++)(?:[,:]| ?--?)(?:{_LINE_END}|(?=  [A-Z]))"
)
_SIGNED = re.compile(
    r"\b(?i:thanks|thank you|thx|regards|sincerely|cheers|best wishes)[,.!]?[ \t]*+\r?\n[\s>]*+-{0,2} ?"
    rf"([A-Z][a-z]++(?: [A-Z][a-z]++)?)\.?{_LINE_END}"
)
_INITIALLED = re.compile(
    rf"(?:[a-z][.?!]|[Tt]hanks,?|later)(?:[ \t]*+\r?\n[\s>]*+|  )-? ?([A-Za-z]{{2,3}}|[A-Z])-?{_LINE_END}"
)
_SAID_LAST = frozenset({"ok", "ps", "ha", "lol", "eom", "pdf", "doc", "xls", "txt", "a", "i"})


def names_in_the_frame(text: str) -> Iterator[Hit]:
    if "\n" not in text:
        return
    for found in _GREETED.finditer(text):
        if is_proper(found[1].lower()) and _may_be_someone(found[1]):
            yield _hit(found)
    for found in _SIGNED.finditer(text):
        if _may_be_someone(found[1]) and not (
            " " in found[1] and all(map(_is_only_a_word, words_of(found[1])))
        ):
            yield _hit(found)
    for found in _INITIALLED.finditer(text):
        folded = found[1].lower()
        if folded not in _SAID_LAST and (
            len(folded) == 1 or not (is_ordinary(folded) or companies.is_generic(folded))
        ):
            yield _hit(found)


def _may_be_someone(name: str) -> bool:
    words = words_of(name)
    return (
        LETTER_FRAME.isdisjoint(words)
        and CALENDAR.isdisjoint(words)
        and not (companies.is_generic(name) or is_region(name))
    )


def _is_only_a_word(word: str) -> bool:
    return is_ordinary(word) and not is_proper(word)


def _hit(found: re.Match[str]) -> Hit:
    return Hit(*found.span(1), Kind.NAME, found[1], rule="name_in_a_letter")
