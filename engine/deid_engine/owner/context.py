"""Whether a spelling that is also a word, an acronym or a pair of initials means the owner at this place."""

import re

from deid_engine import columns
from deid_engine.kinds import Kind
from deid_engine.known.context import agrees
from deid_engine.lexicon import LOWER_CASE_IN_A_NAME, WORD, fold, fused, is_ordinary, is_proper
from deid_engine.owner.spellings import TABLES, Spelling, Where, is_common
from deid_engine.passage import Passage, Role

_WINDOW = 30
_NEVER_BY_CHANCE = 14  # So many letters do not turn up as other words.
_NAMES_A_THING = (Role.KEY, Role.IDENTIFIER, Role.PATH)
_ENDS_A_CLAUSE = re.compile(r"[.,;:!?]\s")
_SYNTAX = re.compile(r"\w\w(?:[(\[]| = )\w\w")  # `mark(price)` and `mark = price` are code.
_JOINED_BEFORE = re.compile(r"(?:\w[_./\\:]|[_@#\d]|://)\Z")
_JOINED_AFTER = re.compile(
    r"[_\d@]|[./\\]\w|[A-Z]|-(?:\d|(?:prod|dev|staging|test|internal|api|app|db|web|corp|team|inc)\b)"
)
_NAMED_BEFORE = re.compile(r"(?i)\b(?:at|from|with|by|join|joins|joined|joining|left|per|cc|ask|asked) \Z")
_NAMED_AFTER = re.compile(r"(?i),? (?:inc|corp|llc|ltd|gmbh|plc|hq|team|staff|employees?)\b")
# An article and perhaps an adjective come before a noun, and a subject or an auxiliary before a verb.
_BEFORE_A_WORD = re.compile(
    r"(?i)\b(?:(?:an?|the|this|that|these|those|each|every|any|some|no|one|my|y?our|his|her|its|their)"
    r"(?:\s+(?!(?:at|from|with|by|for|to|of|in|on|is|was|and|or)\b)[a-z-]+)?"
    r"|i|we|you|they|will|would|shall|should|can|could|may|must|not|please)\s+\Z"
)
_GOES_ON = re.compile(
    r" (?!(?:and|or|in|on|at|for|to|as|is|was|has|will|last|next|this|about|before|after)\b)[a-z]"
)
_SIGNS = re.compile(
    r"(?i)(?:(?:^|\s)[-–—~/]{1,2} ?|\b(?:thanks|regards|cheers|best|signed|initials|cc)[,:]?\s+)\Z"
)
_ACTS = re.compile(r"['’]s\b| (?:said|says|wrote|asked|approved|signed|to (?:review|approve|sign|send))\b")
_TOP_LEVEL = re.compile(r"(?i)\.(?:com?|net|org|edu|io|ca|de)\b")
_HAS_LOWER_CASE = re.compile(r"[a-z]")


def means_the_owner(spelling: Spelling, text: str, start: int, end: int, passage: Passage) -> bool:
    value = text[start:end]
    before, after = text[max(0, start - _WINDOW) : start], text[end : end + _WINDOW]
    pieces = WORD.findall(value)
    folded = tuple(map(fold, pieces))
    is_worded = all(is_common(piece) or len(piece) < 3 for piece in folded)
    is_code = value.islower() and _SYNTAX.search(value) and all(map(is_ordinary, folded))
    if is_code or (is_worded and _ENDS_A_CLAUSE.search(value) and _is_two_clauses(spelling, folded)):
        return False
    capitalised = not any(piece[0].islower() and piece not in LOWER_CASE_IN_A_NAME for piece in pieces)
    is_spaced = any(map(str.isspace, value))
    match spelling.where:
        case Where.NAMED | Where.UPPER if spelling.kind is Kind.ORG and _is_a_host(before, after):
            return True
        case Where.SIGNED:
            return _are_initials(value, before, after, passage)
        case Where.UPPER:
            return _is_an_acronym(value, before, after)
        case Where.JOINED:
            if not is_spaced:
                return not (is_common(fused(value)) or is_proper(fused(value)))
            is_an_initial = "." in value or after[:1] == "." or {"a", "i"}.isdisjoint(folded)
            return folded == spelling.words and capitalised and is_an_initial
        case Where.NAMED:
            return len(pieces) == 1 and (
                (capitalised and bool(_NAMED_AFTER.match(after)))
                or agrees(spelling.kind, text, start, end, passage)
            )
        case Where.ANYWHERE if (
            not is_worded or folded == spelling.words or len(fused(value)) >= _NEVER_BY_CHANCE
        ):
            return True
    if len(pieces) > 1 and (not is_spaced or max(map(len, pieces)) == 1):  # Joined, or spaced out.
        return True
    return capitalised or _is_a_name_in_lower_case(spelling, value, before, after, passage)


def _is_a_host(before: str, after: str) -> bool:
    return not before[-1:].isalnum() and bool(_TOP_LEVEL.match(after))


def _is_two_clauses(spelling: Spelling, pieces: tuple[str, ...]) -> bool:
    """`…at thunder. Coal fell`, but not `Price, Dana`, `T. C. F.` or `Acme, Inc`."""
    return (
        spelling.kind is not Kind.NAME
        and min(map(len, pieces)) > 1
        and not _NAMED_AFTER.match(f" {pieces[-1]}")
    )


def _is_a_name_in_lower_case(
    spelling: Spelling, value: str, before: str, after: str, passage: Passage
) -> bool:
    if len(spelling.words) > 1 and not any(map(str.isspace, value)):
        return True
    if passage.role in _NAMES_A_THING or passage.text.strip() == value:
        return True
    if _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after) or _NAMED_AFTER.match(after):
        return True
    if " " in value or passage.role is Role.CODE:
        return bool(_NAMED_BEFORE.search(before)) and not _GOES_ON.match(after)
    return not (_BEFORE_A_WORD.search(before) or after.startswith(" of "))


def _is_an_acronym(value: str, before: str, after: str) -> bool:
    letters = fused(value)
    if before[-1:].isalnum() or (after[:1].isalpha() and not after[1:2].islower()):
        return False
    if not is_ordinary(letters):
        return value.isupper() or (value.isalnum() and _is_joined(before, after))
    is_shouted = not _HAS_LOWER_CASE.search(before + after) and bool(WORD.search(before + after))
    return value.isupper() and not is_shouted


def _is_joined(before: str, after: str) -> bool:
    return bool(_JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after))


def _are_initials(value: str, before: str, after: str, passage: Passage) -> bool:
    if not value.isupper() or before[-1:].isalnum() or after[:1].isalnum():
        return False
    if "." in value:  # But not two of a longer row, as in `U.S.A.`
        return not re.search(r"\b[A-Z]\.\Z", before) and not re.match(r"\.[A-Z]\b", after)
    if len(value) != 2:
        return False
    if passage.text.strip() == value:
        return columns.suggests_person(passage.label) or "initial" in passage.label.lower()
    if _SIGNS.search(before) and after[:1] in ("", "\r", "\n"):
        return True
    is_named = _NAMED_BEFORE.search(before) or _NAMED_AFTER.match(after) or _ACTS.match(after)
    return bool(is_named) and not is_common(value.lower()) and value.lower() not in TABLES["common_initials"]
