"""How surely a text's stand-ins are spelled as in one delivery."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from deid_engine.watermark.marks import Finder

MOST_FALSE_MATCH = 1e-6


class Evidence(NamedTuple):
    compared: int  # Pairs of a stand-in of the text and a marked one that start alike.
    matching: int  # Those that end alike too.
    log10_chance: float  # Of as many matches for any delivery, in a text made without them. An upper bound.

    @property
    def is_enough(self) -> bool:
        return self.log10_chance <= math.log10(MOST_FALSE_MATCH)


class Leak:
    def __init__(self, finder: Finder, stand_ins: Collection[str]) -> None:
        self._kept = finder.kept
        # Twice the plain chance, since a few endings are never drawn.
        self._chance = 2 / 16 ** (finder.digits - finder.kept)
        self._stand_ins = stand_ins
        self._starts = Counter(each[: finder.kept] for each in stand_ins)

    def against(self, marked: Iterable[str], deliveries: int) -> Evidence:
        compared = matching = 0
        for spelling in marked:
            compared += self._starts[spelling[: self._kept]]
            matching += spelling in self._stand_ins
        # Some `matching` of the pairs must all agree: C(n, k) ways, each with a chance of p^k.
        ways = math.lgamma(compared + 1) - math.lgamma(matching + 1) - math.lgamma(compared - matching + 1)
        chance = math.log(deliveries) + ways + matching * math.log(self._chance)
        return Evidence(compared, matching, min(0.0, chance / math.log(10)))
