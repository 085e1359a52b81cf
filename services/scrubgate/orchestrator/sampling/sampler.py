"""Looks on while one item goes through the gates. What it draws counts only if the file ships."""

import random
import re

from scrubgate import file_formats
from scrubgate.desk.sample import WINDOW_CHARS, Entry, Queue
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.plans import Outcome
from scrubgate.orchestrator.sampling.draws import QUEUE_SIZES, Drawn, Draws
from scrubgate.orchestrator.sampling.sheet import Sheet, highlight, new_id
from scrubgate.spans import stretches_of
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.v1.recheck_pb2 import CheckResponse

_PICTURES = ("picture", "pdf")
_LARGEST_INNER_PICTURE = 1 << 20


class Sampler:
    def __init__(self, context: Context, item: Item, outcome: Outcome) -> None:
        self._context = context
        self._item = item
        self._outcome = outcome
        self._draws = Draws(context.claim.sample_windows)
        # A part is read again with the file around it, but for media.
        self._counts = not item.place or item.format in file_formats.MEDIA
        self._heading = "" if item.place else item.clean_path  # A path ships too.
        near_misses = {value for each in item.live_family() for value in each.near_misses}
        self._sought = {
            queue: random.sample(list(values), min(len(values), QUEUE_SIZES[queue]))
            for queue, values in ((Queue.NEAR_MISS, near_misses), (Queue.DISPUTED, outcome.disputed))
        }

    def read(self, untrusted: CheckResponse) -> None:
        if not self._counts:
            return
        sheet, self._heading = Sheet(untrusted.readings, self._heading), ""
        self._draw_windows(sheet)
        for queue, values in self._sought.items():
            values[:] = [value for value in values if not self._draw_value(sheet, queue, value)]
        # In a file that ships, each of these was excused as an ordinary word or by the policy.
        if untrusted.owner.segments:
            for index, start, end, _ in stretches_of(untrusted.owner, untrusted.readings.texts):
                self._draw_place(sheet, Queue.OWNER, sheet.starts[index] + start, sheet.starts[index] + end)

    def passed(self) -> None:
        if self._heading:
            self._draw_windows(Sheet(SegmentBatch(), self._heading))
        for entry in self._draws:
            highlight(entry, self._outcome.lookalikes)
        if self._item.format in _PICTURES and not self._item.is_page:
            self._draw_picture()
        self._outcome.draws.add(self._draws)
        if not self._item.place:
            for entry in self._outcome.draws:
                entry.path = self._item.clean_path

    def _bar(self, queue: Queue) -> float:
        return min(self._draws.bar(queue), self._context.draws.bar(queue))

    def _draw_windows(self, sheet: Sheet) -> None:
        starts, bar = range(0, sheet.length, WINDOW_CHARS), self._bar(Queue.SAMPLE)
        self._draws.population += len(starts)
        for priority, start in [(drawn, start) for start in starts if (drawn := random.random()) <= bar]:
            entry = sheet.window(start, start + WINDOW_CHARS)
            self._draws.put(entry.id, Drawn(priority, entry))

    def _draw_value(self, sheet: Sheet, queue: Queue, value: str) -> bool:
        found = value in sheet.text and re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", sheet.text)
        if found:
            self._draw_place(sheet, queue, *found.span())
        return bool(found)

    def _draw_place(self, sheet: Sheet, queue: Queue, start: int, end: int) -> None:
        key = sheet.text[start:end]
        if key not in self._draws.kept[queue] and (priority := random.random()) <= self._bar(queue):
            self._draws.put(key, Drawn(priority, sheet.around(queue, start, end)))

    def _draw_picture(self) -> None:
        """The desk takes a whole file from OUT. It has no parser to reach one that lies inside another."""
        if (priority := random.random()) > self._bar(Queue.PICTURE):
            return
        content = b""
        is_inner = bool(self._item.place)
        for chunk in self._context.store.read(self._item.stream("clean")) if is_inner else ():
            if len(content := content + chunk) > _LARGEST_INNER_PICTURE:
                return
        entry = Entry(id=new_id(), queue=Queue.PICTURE, format=self._item.format, content=content)
        self._draws.put(self._item.clean_digest.hex() or entry.id, Drawn(priority, entry))
