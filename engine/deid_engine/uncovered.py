"""What the rules see only once its neighbour has gone: the date in `NorthforkMay2024.xls`."""

import re
from collections.abc import Sequence

from deid_engine.ensemble import Span
from deid_engine.evidence import Evidence
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.passage import Passage

_STAND_IN = f"[ID_{'a' * 16}]"
_REACH = 256
_WORD_AFTER, _WORD_BEFORE = re.compile(r"\S*"), re.compile(r"(?<!\S)\S*+\Z")


def uncovered_by(spans: Sequence[Span], passage: Passage, evidence: Evidence) -> list[Hit]:
    """Hits in the rest of each word that these disjoint spans cut. The residual gate would find them."""
    text, hits = passage.text, []

    def add(piece: str, offset: int) -> None:
        for hit in evidence.of_rules(Passage(piece, passage.role)):
            start, end = hit.start + offset, hit.end + offset
            if start >= 0 and text[start:end] == piece[hit.start : hit.end]:  # No part of the stand-in.
                hits.append(hit._replace(start=start, end=end))

    for number, (start, end, kind, *_) in enumerate(spans):
        if text[end : end + 1].isalnum() or (kind is Kind.DOMAIN and text.startswith("/", end)):
            limit = spans[number + 1].start if number + 1 < len(spans) else len(text)
            if rest := _WORD_AFTER.match(text, end, min(limit, end + _REACH)):
                add(_STAND_IN + rest[0], end - len(_STAND_IN))
        if start and text[start - 1].isalnum():
            before = text[max(spans[number - 1].end if number else 0, start - _REACH) : start]
            if rest := _WORD_BEFORE.search(before):
                add(rest[0] + _STAND_IN, start - len(rest[0]))
    return hits
