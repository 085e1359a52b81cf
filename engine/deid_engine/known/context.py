"""Whether a dictionary word or a short number is, at this place, the value that was found elsewhere."""

import re

from deid_engine import columns
from deid_engine.kinds import Kind
from deid_engine.passage import Passage, Role

_WINDOW = 40
_ADDRESSED = re.compile(
    r"\b(?:dear|hi|hello|hey|thanks|thank you|regards|cheers|sincerely|mr|mrs|ms|dr|attn|cc)\b[.,:]?\s*$",
    re.I,
)
_MID_SENTENCE = re.compile(r"\b([a-z]+),? +$")
# After these, a capitalised word is a thing or a place.
_NOT_BEFORE_A_NAME = re.compile("an?|the|this|that|each|any|y?our|their|its|his|her|my|no|in|of|at|on")
_STARTS_A_LINE = re.compile(r"(?:^|\n)[> \t-]*$")
_ENDS_A_GREETING = re.compile(r" ?[,:-]{0,2}[ \t]*(?:\r?\n|$)|, | --? ")
_ACTS = re.compile(r"['’]s\b| (?:said|says|wrote|asked|told|called|sent|thinks|wants|and I)\b")
_UNDERTAKES = re.compile(r" (?:shall|agrees|hereby|represents|warrants|grants|acknowledges)\b")
_GOES_ON_IN_CAPITALS = re.compile(r"[ -][A-Z][a-z]|['’]t\b")
_NAMES_A_NUMBER = re.compile(
    r"(?:#|\b(?:no|nr|num|number|id|ref|acct?|account|mrn|patient|member|pin|code|ext|phone|tel))\W{0,4}$",
    re.I,
)
_CURRENCY = re.compile(r"[$€£] ?$")


def agrees(kind: Kind, text: str, start: int, end: int, passage: Passage) -> bool:
    value, before, after = text[start:end], text[max(0, start - _WINDOW) : start], text[end : end + _WINDOW]
    if value[0].isdecimal():
        return _number_agrees(value, before, passage)
    if passage.role is Role.FIELD and value == text.strip():
        return kind is Kind.NAME and columns.suggests_person(passage.label)
    if not value[0].isupper() or passage.role not in (Role.PROSE, Role.FIELD):
        return False
    if kind is Kind.NAME and value.isupper():
        return False
    if _GOES_ON_IN_CAPITALS.match(after):
        return False
    if kind is Kind.NAME and _ADDRESSED.search(before):
        return True
    if previous := _MID_SENTENCE.search(before):
        is_a_place_of_work = kind is not Kind.NAME and previous[1] in ("at", "of")
        return is_a_place_of_work or not _NOT_BEFORE_A_NAME.fullmatch(previous[1])
    if _ACTS.match(after) or (kind is Kind.ORG and _UNDERTAKES.match(after)):
        return True
    on_its_own = _STARTS_A_LINE.search(before) and _ENDS_A_GREETING.match(after)
    return bool(on_its_own) and kind is Kind.NAME and (not passage.label or "\n" in text)


def _number_agrees(value: str, before: str, passage: Passage) -> bool:
    if _NAMES_A_NUMBER.search(before or passage.label.replace("_", " ")):
        return True
    is_long = sum(map(str.isdecimal, value)) >= 7
    return is_long and passage.role is not Role.NUMBER and not _CURRENCY.search(before)
