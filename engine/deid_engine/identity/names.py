"""A person's name as keyed digests, which still tell whether two names may be one person's."""

import re
from collections.abc import Collection
from functools import lru_cache

from deid_engine import data
from deid_engine.identity.digests import digester
from deid_engine.lexicon import PARTICLES, words_of
from deid_engine.normal import name_words

SIGNATURE_BYTES = 15
NAMELESS = bytes(SIGNATURE_BYTES)
GIVEN, FAMILY, INITIAL, _IS_LOOSE = slice(0, 6), slice(6, 12), slice(12, 14), 14

_APOSTROPHE = re.compile(r"['\u2019](?<=\b\w.)(?=\w\w)")
_TABLES = data.load("people")
_FORMAL: dict[str, str] = {
    short: formal for formal, shorts in _TABLES["nicknames"].items() for short in shorts.split()
}
_SHORT_FOR_SEVERAL = frozenset(_TABLES["short_for_several"].split())
_GENERATIONS = frozenset(_TABLES["generations"].split())
_SUFFIXES = _GENERATIONS.union(_TABLES["degrees"].split())


def has_a_prefix(written: str) -> bool:
    """A known value has lost its apostrophe, so only the text tells O'Brien from O. Brien."""
    return _APOSTROPHE.search(written) is not None


def whole_words(name: str) -> list[str]:
    """As `name_words`, but the O of O'Brien is no initial."""
    return name_words(_APOSTROPHE.sub("", name))


def parts_of(name: str) -> list[str]:
    """Given name first, with no title, degree or middle name. A `Jr` stays with the family name."""
    head, _, tail = name.rpartition(",")
    if head and _SUFFIXES.issuperset(words_of(tail.replace(".", ""))):
        name = f"{head} {tail.replace('.', '')}"
    generations = [word for word in words_of(name)[1:] if word in _GENERATIONS]
    words = whole_words(name)
    words[1:] = [word for word in words[1:] if word not in _SUFFIXES]
    if len(words) < 2:
        return words
    given = words[1] if len(words) > 2 and words[0] in PARTICLES else words[0]
    return [given, " ".join((words[-1], *generations))]


class Names:
    def __init__(self, salt: bytes) -> None:
        self._digest = digester(salt, "names")
        self.word = lru_cache(1 << 16)(self._word)

    def _word(self, word: str) -> bytes:
        return self._digest(_FORMAL.get(word, word))[:6]

    def signature(self, parts: list[str]) -> bytes:
        if len(parts) < 2 or len(parts[1]) < 2:
            return NAMELESS
        given, family = parts
        is_loose = len(given) == 1 or given in _SHORT_FOR_SEVERAL
        initial = self.word(_FORMAL.get(given, given)[0])[:2]
        return self.word(given) + self.word(family) + initial + bytes([is_loose])


def may_be_one(left: Collection[bytes], right: Collection[bytes], *, may_have_married: bool) -> bool:
    """Each is all that someone was called. John and Jane Smith may both be J. Smith, so full names decide."""
    ours, theirs = ([name for name in side if not name[_IS_LOOSE]] or side for side in (left, right))
    return any(_agree(one, other, may_have_married) for one in ours for other in theirs)


def _agree(left: bytes, right: bytes, may_have_married: bool) -> bool:
    if left[GIVEN] == right[FAMILY] and left[FAMILY] == right[GIVEN]:
        return True
    is_loose = left[_IS_LOOSE] or right[_IS_LOOSE]
    if left[FAMILY] != right[FAMILY]:
        return may_have_married and not is_loose and left[GIVEN] == right[GIVEN]
    return left[GIVEN] == right[GIVEN] or bool(is_loose and left[INITIAL] == right[INITIAL])
