"""Counts the replacements that ship, each one once."""

from collections import Counter
from itertools import compress

from deid_engine.ensemble import Span, detectors_of
from deid_engine.kinds import Kind
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.tally import Tally
from scrubgate.overlaps import overlap_after

_HEALTH_NUMBERS = (Kind.MRN, Kind.NPI)


class Replacements:
    """Give it one item's batches in order, each after its holds are marked."""

    def __init__(self, item: Item, tally: Tally) -> None:
        self._item, self._tally = item, tally
        self._overlap = ""  # What the next window of a long text repeats,
        self._counted: list[tuple[int, int]] = []  # and where its replacements lie.
        self._waiting: list[tuple[int, Span]] = []  # The next batch may yet hold the last record.

    def add(self, texts: list[str], records: list[int], segments: list[int], spans: list[Span]) -> None:
        pairs = zip(map(records.__getitem__, segments), spans, strict=True)
        self._waiting += compress(pairs, self._are_new(texts, segments, spans))
        last = (records[-1] or None) if records else None
        self._count([pair for pair in self._waiting if pair[0] != last])
        self._waiting = [pair for pair in self._waiting if pair[0] == last]

    def finish(self) -> None:
        self._count(self._waiting)

    def _are_new(self, texts: list[str], segments: list[int], spans: list[Span]) -> list[bool]:
        are_new = [True] * len(spans)
        if not (self._overlap or overlap_after(max(texts, key=len, default=""))):
            return are_new
        places: list[list[int]] = [[] for _ in texts]
        for place, segment in enumerate(segments):
            places[segment].append(place)
        for text, own in zip(texts, places, strict=True):
            if self._overlap and text.startswith(self._overlap):
                taken = {at for start, end in self._counted for at in range(max(start, 0), end)}
                for place in own:
                    are_new[place] = taken.isdisjoint(range(spans[place].start, spans[place].end))
            self._overlap = overlap_after(text)
            cut = len(text) - len(self._overlap)
            self._counted = [(spans[at].start - cut, spans[at].end - cut) for at in own]
        return are_new

    def _count(self, pairs: list[tuple[int, Span]]) -> None:
        tally, held = self._tally, self._item.held_records
        # The signal is of the source, so a held record gives it too.
        tally.health_signs.update([span.kind for _, span in pairs if span.kind in _HEALTH_NUMBERS])
        spans = [span for record, span in pairs if record not in held]
        tally.removed.update([span.kind for span in spans])
        tally.figures["disputed"] += sum([span.disputed for span in spans])
        for sources, count in Counter([span.sources for span in spans]).items():
            tally.hits.update(dict.fromkeys(detectors_of(sources), count))
            tally.figures["evasions"] += count * all(source.endswith("+decoded") for source in sources)
