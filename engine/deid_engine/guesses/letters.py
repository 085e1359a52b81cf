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
_INITIALS = r"-? ?([A-Z][A-Za-z]?|[A-Z]{3}|[a-z]{2,3})-?"
_INITIALLED = (
    re.compile(
        rf"\b(?i:thanks|regards|cheers|later|good luck)[,.!]?[ \t]*+\r?\n[\s>]*+{_INITIALS}{_LINE_END}"
    ),
    # Set off from the last sentence, and before the message that it answers.
    re.compile(rf"[a-z][.?!] *+\r?\n[ >]*+\r?\n[\s>]*+{_INITIALS}(?=\s*\n[\s>]*+(?:-{{3}}|From:))"),
    # Over the name that they shorten.
    re.compile(r"(?m)^[ >]*+(([A-Z])([A-Za-z]))\s*\n[ >]*+\2[a-z]++ (?=[A-Z])(?i:\3)"),
)
_SAID_LAST = frozenset({"ok", "ps", "ha", "lol", "eom", "pdf", "doc", "xls", "txt", "a", "i"})


def names_in_the_frame(text: str) -> Iterator[Hit]:
    if "\n" not in text:
        return
    for found in _GREETED.finditer(text):
        is_a_label = ":" in found[0] and is_ordinary(found[1].lower())
        if is_proper(found[1].lower()) and not is_a_label and _may_be_someone(found[1]):
            yield _hit(found)
    for found in _SIGNED.finditer(text):
        if _may_be_someone(found[1]) and not (
            " " in found[1] and all(map(_is_only_a_word, words_of(found[1])))
        ):
            yield _hit(found)
    for found in (each for pattern in _INITIALLED for each in pattern.finditer(text)):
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
