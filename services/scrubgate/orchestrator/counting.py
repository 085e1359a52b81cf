"""Counts the replacements that ship, each one once."""

from collections import Counter
from itertools import compress
from operator import attrgetter

from deid_engine.ensemble import Span, detectors_of
from deid_engine.kinds import Kind
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.tally import Tally
from scrubgate.overlaps import overlap_after

_HEALTH_NUMBERS = (Kind.MRN, Kind.NPI)
_Sort = tuple[Kind, tuple[str, ...], bool]
_sort_of = attrgetter("kind", "sources", "disputed")


class Replacements:
    """Give it one item's batches in order, each after its holds are marked."""

    def __init__(self, item: Item, tally: Tally) -> None:
        self._item, self._tally = item, tally
        self._overlap = ""  # What the next window of a long text repeats,
        self._counted: list[tuple[int, int]] = []  # and where its replacements lie.
        self._last_record: int | None = None  # The next batch may yet hold it,
        self._waiting: Counter[_Sort] = Counter()  # so its replacements wait.

    def add(self, texts: list[str], records: list[int], segments: list[int], spans: list[Span]) -> None:
        last, held = (records[-1] or None) if records else None, self._item.held_records
        if last != self._last_record:
            self.finish()
            self._last_record = last
        pairs = zip(map(records.__getitem__, segments), map(_sort_of, spans), strict=True)
        new = list(compress(pairs, self._are_new(texts, segments, spans)))
        # The signal is of the source, so a held record gives it too.
        self._tally.health_signs.update([kind for _, (kind, _, _) in new if kind in _HEALTH_NUMBERS])
        self._count(Counter([sort for record, sort in new if record != last and record not in held]))
        self._waiting.update([sort for record, sort in new if record == last])

    def finish(self) -> None:
        if self._last_record not in self._item.held_records:
            self._count(self._waiting)
        self._waiting.clear()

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

    def _count(self, sorts: Counter[_Sort]) -> None:
        tally = self._tally
        for (kind, sources, is_disputed), count in sorts.items():
            tally.removed[kind] += count
            tally.hits.update(dict.fromkeys(detectors_of(sources), count))
            tally.figures["disputed"] += count * is_disputed
            tally.figures["evasions"] += count * all(source.endswith("+decoded") for source in sources)
