"""Which stretches of a block the large models must read, judged by the small model's doubts."""

import re
from collections import Counter
from collections.abc import Iterable

from deid_engine import data
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import is_ordinary, words_of

_SETTINGS = data.load("thresholds")["cascade"]
_DOUBTS = {Kind(kind): least for kind, least in _SETTINGS["least_doubts"].items()}
_ASKED_ABOUT = {
    Detector(alias): frozenset(map(Kind, kinds)) for alias, kinds in _SETTINGS["asked_about"].items()
}
_MOST_TIMES: int = _SETTINGS["most_times"]
_CONTEXT, _LEAST_CONTEXT = _SETTINGS["context_chars"]
_BREAKS = (re.compile(r"(?<=[a-z]{2}[.!?])\s+(?=[A-Z])|\n\s*\n"), re.compile(r"\s+"))

LARGE_MODELS = tuple(_ASKED_ABOUT)


def is_worth_asking_about(hit: Hit) -> bool:
    return bool(hit.score >= _DOUBTS[hit.kind])


class Repeats:
    """A name that is found once goes everywhere, so asking about it a few times is enough."""

    def __init__(self, going: Iterable[Hit]) -> None:
        self._times = Counter({hit.value: _MOST_TIMES for hit in going if _spreads(hit)})

    def is_new(self, hit: Hit) -> bool:
        if not _spreads(hit):
            return True
        self._times[hit.value] += 1
        return self._times[hit.value] <= _MOST_TIMES


def _spreads(hit: Hit) -> bool:
    """Dictionary words, short ones and those in lower case spread only where the context agrees."""
    is_distinct = (
        len(hit.value) > 2 and not hit.value.islower() and not all(map(is_ordinary, words_of(hit.value)))
    )
    return hit.kind in (Kind.NAME, Kind.ORG) and is_distinct


def stretches_for(model: Detector, text: str, doubts: Iterable[Hit]) -> list[tuple[int, int]]:
    """In order and apart. Each holds a doubt that this model can settle, with the words around it."""
    stretches: list[tuple[int, int]] = []
    for start, end in sorted(_around(text, hit) for hit in doubts if hit.kind in _ASKED_ABOUT[model]):
        if stretches and start <= stretches[-1][1] + _LEAST_CONTEXT:
            start, earlier_end = stretches.pop()
            end = max(end, earlier_end)
        stretches.append((start, end))
    return stretches


def _around(text: str, hit: Hit) -> tuple[int, int]:
    """Out to a sentence's end where one is near, else to a word's."""
    start, end = max(0, hit.start - _CONTEXT), min(len(text), hit.end + _CONTEXT)
    before = (each.search(text, start, max(0, hit.start - _LEAST_CONTEXT)) for each in _BREAKS)
    after = (list(each.finditer(text, hit.end + _LEAST_CONTEXT, end)) for each in _BREAKS)
    return (
        start and next((found.end() for found in before if found), start),
        end if end == len(text) else next((found[-1].start() for found in after if found), end),
    )
