"""Dates that a path spreads over several names: no single name of `2024/03/15` is one."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from deid_engine import dates
from deid_engine.hits import Hit

_DIGIT_AT_A_SLASH = re.compile(r"\d/|/\d")
# Ways of filing by date that nobody writes in a sentence: `year=2024/month=03/day=15`, `2024-03/15`.
_FILED = re.compile(
    r"(?i)(?<!\d)(\d{4})(?:/month=(\d\d?)(?:/day=(\d\d?))?|-(\d\d)/(\d\d?)|/(\d\d)-(\d\d))(?=/|$)"
)


class Piece(NamedTuple):
    """A stretch of a path that lies within one name, and what is written in its place."""

    start: int
    end: int
    replacement: str


def shifted_pieces(path: str, shift: Callable[[Hit], str]) -> Iterator[list[Piece]]:
    """The pieces of each such date."""
    if not _DIGIT_AT_A_SLASH.search(path):
        return
    for filed in _FILED.finditer(path):
        fields = [filed.span(group) for group, text in enumerate(filed.groups(), 1) if text]
        spelled = "/".join(path[start:end] for start, end in fields)
        for hit in _dates_in(spelled):
            if hit.value == spelled:
                yield _paired(fields, shift(hit))
                path = path[: filed.start()] + "_" * len(filed[0]) + path[filed.end() :]
    for hit in _dates_in(path):
        if "/" in hit.value:
            names = re.compile("[^/]+").finditer(path, hit.start - 1, hit.end - 1)
            yield _paired([name.span() for name in names], shift(hit))


def _dates_in(path: str) -> list[Hit]:
    """Offsets count the slash that is put first, to show that these are folders."""
    return list(dates.find(f"/{path}/"))


def _paired(fields: list[tuple[int, int]], shifted: str) -> list[Piece]:
    texts = shifted.split("/") + ["_"] * len(fields)
    return [Piece(*field, text) for field, text in zip(fields, texts, strict=False)]
