"""Which stretches of a block the large models must read, judged by the small model's doubts."""

import re
from collections.abc import Iterable

from deid_engine import data
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind

_SETTINGS = data.load("thresholds")["cascade"]
_DOUBTS = {Kind(kind): least for kind, least in _SETTINGS["least_doubts"].items()}
_ASKED_ABOUT = {
    Detector(alias): frozenset(map(Kind, kinds)) for alias, kinds in _SETTINGS["asked_about"].items()
}
_CONTEXT, _LEAST_CONTEXT = _SETTINGS["context_chars"]
_BREAKS = (re.compile(r"(?<=[a-z]{2}[.!?])\s+(?=[A-Z])|\n\s*\n"), re.compile(r"\s+"))

LARGE_MODELS = tuple(_ASKED_ABOUT)


def is_worth_asking_about(hit: Hit) -> bool:
    return bool(hit.score >= _DOUBTS[hit.kind])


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
