"""Draws plausible words: from published lists at first, and from syllables when those are used up."""

from functools import cache
from random import Random

from deid_engine import data
from deid_engine.lexicon import fold

FEMALE, MALE, FAMILY = "female", "male", "family"
_TRIES_OF_EACH_LENGTH = 12


@cache
def listed(name: str) -> list[str]:
    return " ".join(data.load("surrogates")[name]).split()


@cache
def sorts_of_listed_names() -> dict[str, str]:
    return {fold(word): sort for sort in (FAMILY, MALE, FEMALE) for word in listed(sort)}


def name_word(sort: str, random: Random, attempt: int) -> str:
    if attempt < _TRIES_OF_EACH_LENGTH:
        return random.choice(listed(sort))
    attempt -= _TRIES_OF_EACH_LENGTH
    return (
        coined(random, attempt)
        if sort == FAMILY
        else _joined("given_stems", f"{sort}_endings", random, attempt)
    )


def coined(random: Random, attempt: int) -> str:
    """It would do for a family, a firm or a village."""
    return _joined("stems", "endings", random, attempt)


def fictional_phone(random: Random) -> str:
    """555-0100 to 555-0199 are kept for fiction in every North American area."""
    return f"{random.choice(_areas())}-555-01{random.randrange(100):02}"


@cache
def _areas() -> list[int]:
    return [code for code in range(201, 990) if code // 10 % 10 != 9 and code % 100 != 11]


def _joined(stems: str, endings: str, random: Random, attempt: int) -> str:
    middles = random.choices(listed("middles"), k=attempt // _TRIES_OF_EACH_LENGTH)
    return "".join((random.choice(listed(stems)), *middles, random.choice(listed(endings))))
