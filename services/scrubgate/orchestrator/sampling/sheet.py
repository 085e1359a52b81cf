"""A batch of the re-check's readings as one text, from which entries are cut."""

import functools
import re
import secrets
from bisect import bisect_right
from itertools import accumulate

from deid_engine import stand_ins
from scrubgate.desk.sample import Entry, Queue, Stretch
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.v1.common_pb2 import SegmentBatch

_CONTEXT_CHARS = 60
_MARGIN_CHARS = _CONTEXT_CHARS + 64  # So that a replacement at the end of the context is still whole.
_MOST_COLUMNS = 12
_SPACES = re.compile(r"\s+")
_KEPT_BY_SQUEEZING = re.compile(r"\S|\s+")
_START = re.compile(r"(?<![^\W_])\S")


class Sheet:
    """A tab parts the fields of a record, and a line break all else. It is joined only if it is cut."""

    def __init__(self, batch: SegmentBatch, heading: str = "") -> None:
        self._batch = batch
        self._heading = heading and f"{heading}\n"
        self._texts = batch.texts[:]
        self.length = len(self._heading) + sum(map(len, self._texts)) + len(self._texts) - 1

    @functools.cached_property
    def text(self) -> str:
        records = self._batch.records[:]
        gaps = [
            "\t" if one and one == other else "\n"
            for one, other in zip(records, [*records[1:], 0], strict=False)
        ]
        return (self._heading + "".join(map(str.__add__, self._texts, gaps)))[:-1]

    @functools.cached_property
    def starts(self) -> list[int]:
        return list(accumulate((len(text) + 1 for text in self._texts), initial=len(self._heading)))

    def window(self, start: int, end: int) -> Entry:
        text = self.text
        first, last = (bisect_right(self.starts, at) for at in (start, end - 1))
        table = self._batch.hint_table
        labels = dict.fromkeys(table[hint].label for hint in self._batch.hints[max(0, first - 1) : last])
        return Entry(
            id=new_id(),
            queue=Queue.SAMPLE,
            before=text[max(0, start - _MARGIN_CHARS) : start],
            text=text[start:end],
            after=text[end : end + _MARGIN_CHARS],
            columns=list(filter(None, labels))[:_MOST_COLUMNS],
        )

    def around(self, queue: Queue, start: int, end: int) -> Entry:
        entry = self.window(first := max(0, start - _CONTEXT_CHARS), end + _CONTEXT_CHARS)
        entry.queue, shift = queue, len(entry.before) - first
        entry.doubted = (start + shift, end + shift)
        return entry


def new_id() -> str:
    return f"w{secrets.token_hex(6)}"  # The letter keeps a spreadsheet from taking it for a number.


def highlight(entry: Entry, lookalikes: Lookalikes) -> None:
    """And cuts its margins down to the context."""
    found = replacements_in(entry.whole, lookalikes)
    cut = max(0, len(entry.before) - _CONTEXT_CHARS)
    entry.before, entry.after = entry.before[cut:], entry.after[:_CONTEXT_CHARS]
    moved = ((max(0, start - cut), min(len(entry.whole), end - cut)) for start, end in found)
    entry.replaced = [(start, end) for start, end in moved if start < end]
    if entry.doubted:
        entry.doubted = (entry.doubted[0] - cut, entry.doubted[1] - cut)


def replacements_in(text: str, lookalikes: Lookalikes) -> list[Stretch]:
    """Stand-ins, and what would pass for real: shifted dates, reserved addresses and surrogates."""
    found = [match.span() for match in stand_ins.SHAPE.finditer(text)]
    squeezed = _SPACES.sub(" ", text)  # As the lookalikes are.
    alike = [
        (start, start + length)
        for start in (map(re.Match.start, _START.finditer(squeezed)) if lookalikes.lengths else ())
        for length in lookalikes.lengths
        if squeezed[start : start + length] in lookalikes
        and 0 < length <= len(squeezed) - start
        and not squeezed[start + length : start + length + 1].isalnum()
    ]
    if alike and len(squeezed) < len(text):
        places = [*map(re.Match.start, _KEPT_BY_SQUEEZING.finditer(text)), len(text)]
        alike = [(places[start], places[end]) for start, end in alike]
    disjoint: list[Stretch] = []
    for start, end in sorted(found + alike, key=lambda stretch: (stretch[0], -stretch[1])):
        if not disjoint or start >= disjoint[-1][1]:
            disjoint.append((start, end))
    return disjoint
