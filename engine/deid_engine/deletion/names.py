"""The parts of a name that was typed, and of one that is spread over columns."""

import re
from functools import lru_cache
from typing import NamedTuple

from deid_engine import columns, data
from deid_engine.identity.names import whole_words
from deid_engine.lexicon import PARTICLES, words_of
from deid_engine.normal import name_words

_PEOPLE = data.load("people")
_LABEL_WORDS = {part: frozenset(words.split()) for part, words in _PEOPLE["label_words"].items()}
_OF_ANY_NAME = frozenset().union(*(_LABEL_WORDS[part] for part in ("neutral", "given", "family")))
_SUFFIXES = frozenset(f"{_PEOPLE['generations']} {_PEOPLE['degrees']}".split())
_AFTER_A_COMMA = re.compile(r",([^,]*)$")
_FORMAL = {short: formal for formal, shorts in _PEOPLE["nicknames"].items() for short in shorts.split()}
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Name(NamedTuple):
    given: str
    middle: list[str]
    family: str

    def __repr__(self) -> str:
        return "Name()"


def readings(typed: str) -> list[list[str]]:
    """Its words, given name first. O'Brien is also OBrien, and Müller also Mueller."""
    while (tail := _AFTER_A_COMMA.search(typed)) and _SUFFIXES.issuperset(words_of(tail[1].replace(".", ""))):
        typed = typed[: tail.start()]
    spellings = (typed, typed.lower().translate(_UMLAUTS))
    found = (split(spelling) for spelling in spellings for split in (name_words, whole_words))
    plain = ((*words[:1], *(word for word in words[1:] if word not in _SUFFIXES)) for words in found)
    return [list(words) for words in dict.fromkeys(plain) if words]


def name_of(words: list[str]) -> Name | None:
    if len(words) < 2:
        return None
    return Name(words[0], [word for word in words[1:-1] if word not in PARTICLES], words[-1])


def variants_of(given: str) -> list[str]:
    """The name itself, and then its formal and short forms."""
    formal = _FORMAL.get(given, given)
    return list(dict.fromkeys((given, formal, *_PEOPLE["nicknames"].get(formal, "").split())))


def part_of_a_name(label: str) -> str:
    """`given`, `family`, or nothing."""
    words = columns.words_in_label(label)
    return next((part for part in ("given", "family") if not _LABEL_WORDS[part].isdisjoint(words)), "")


@lru_cache(1024)
def whose(label: str) -> frozenset[str] | None:
    """`manager` in `manager_last_name`. None if the label is not that of a part of a name."""
    return frozenset(columns.words_in_label(label)) - _OF_ANY_NAME if part_of_a_name(label) else None
