"""Reads the words and codes on sampled stills, and finds the way back from an edit to its frames."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image

from scrubgate.media import codes, shapes
from scrubgate.media.medium import Edit
from scrubgate.media.ocr import Line
from scrubgate.media.page import Page
from scrubgate.media.picture.frame import Painted, Seen, look, look_again
from scrubgate.media.shapes import Pixels, Quad
from scrubgate.media.video.stills import NOISE, SHRINK, Still
from scrubgate.wire import Segment

_MARGIN = 48  # Pixels around what has changed.
_STEADY_SECONDS = 0.5


class Screen:
    """Only the part of a still that differs from the sample before it is read."""

    def __init__(self, *, is_original: bool) -> None:
        self._is_original = is_original
        self._lines: list[Line] = []  # Most stay for many samples, and are stored once.
        self._samples: list[tuple[int, list[int], list[Quad]]] = []
        self._shown: dict[int, int] = {}  # The last sample's lines: from the id of each to its number.
        self._codes: list[Quad] = []
        self._as_read: Pixels | None = None
        self.code_count = 0

    @property
    def layout(self) -> Any:
        return [self._is_original, self._lines, self._samples]

    @property
    def lines(self) -> list[Line]:
        """Those of the last sample."""
        return [self._lines[number] for number in self._shown.values()]

    def read(self, still: Still, painted: Sequence[Painted] = ()) -> None:
        changed = self._changed(still)
        before = self.lines
        # A line that is being typed grows at its ends.
        kept = [line for line in before if not _touches(changed, _lengthened(line.quad))]
        kept_codes = [quad for quad in self._codes if not _touches(changed, quad)]
        lines, new_codes = kept, list[Quad]()
        if changed.any():
            stale = [line.quad for line in before if not any(line is each for each in kept)]
            stale += [quad for quad in self._codes if quad not in kept_codes]
            lines, new_codes = self._look(still, _around(changed, stale), kept, painted)
        self.code_count += sum(
            not any(shapes.shared_area(new, old) for old in self._codes) for new in new_codes
        )
        self._codes = kept_codes + new_codes
        numbers = [self._number_of(line) for line in lines]
        self._shown = {id(self._lines[number]): number for number in numbers}
        # Writing in motion is blurred for a moment. What stands still and cannot be read is covered.
        steady = lines if still.end - still.start >= _STEADY_SECONDS else kept
        unread = codes.illegible(steady) if self._is_original else []
        self._samples.append((still.first, numbers, self._codes + unread))

    def _number_of(self, line: Line) -> int:
        if id(line) not in self._shown:
            self._lines.append(line)
        return self._shown.get(id(line), len(self._lines) - 1)

    def _changed(self, still: Still) -> Pixels:
        if self._as_read is None:
            self._as_read = still.small.copy()
            return np.ones(still.small.shape[:2], np.uint8)
        changed = cv2.absdiff(still.small, self._as_read).max(2) > NOISE
        # The rest is left, so that a slow fade adds up.
        self._as_read[changed] = still.small[changed]
        return np.asarray(changed, np.uint8)

    def _look(
        self, still: Still, area: tuple[int, int, int, int], kept: list[Line], painted: Sequence[Painted]
    ) -> tuple[list[Line], list[Quad]]:
        left, top, right, bottom = area
        part = Image.fromarray(still.rgb()[top:bottom, left:right])
        known = [line._replace(quad=_moved(line.quad, -left, -top)) for line in kept]
        if self._is_original:
            seen = look(part, for_faces=False, unchanged=known)
        else:
            boxes = [box._replace(quad=_moved(box.quad, -left, -top)) for box in painted]
            seen = look_again(part, Seen(known, [], []), boxes)
        new = [line._replace(quad=_moved(line.quad, left, top)) for line in seen.lines if line not in known]
        return [*kept, *new], [_moved(quad, left, top) for quad in seen.codes]


def segments_of(layout: Any) -> dict[Segment, list[tuple[int, int]]]:
    """Each text once, with every sample that shows it and its number on that sample's page."""
    places: dict[Segment, list[tuple[int, int]]] = {}
    for sample in range(len(layout[2])):
        for number, segment in enumerate(_page(layout, sample).segments):
            places.setdefault(segment, []).append((sample, number))
    return places


def marks_of(layout: Any, edits: Sequence[Edit]) -> Iterator[tuple[int, Painted]]:
    """What must be covered, each after the number of a frame that shows it."""
    places = list(segments_of(layout).items())
    by_sample: dict[int, list[tuple[int, Edit]]] = {}
    for edit in edits:
        segment, shown = places[edit.segment]
        for sample, number in shown if edit.replacement != segment.text[edit.start : edit.end] else ():
            by_sample.setdefault(sample, []).append((number, edit))
    for sample, (frame, _, always) in enumerate(layout[2]):
        yield from ((frame, Painted(quad)) for quad in always)
        if sample in by_sample:
            page = _page(layout, sample)
            for number, (_, start, end, stand_in) in by_sample[sample]:
                for line, quad in enumerate(page.quads(number, start, end)):
                    yield frame, Painted(quad, "" if line else stand_in)


def frames_of(layout: Any) -> set[int]:
    """The numbers of the frames that were read."""
    return {frame for frame, _, _ in layout[2]}


def _page(layout: Any, sample: int) -> Page:
    is_original, lines, samples = layout
    return Page([lines[number] for number in samples[sample][1]], with_fields=is_original)


def _touches(changed: Pixels, quad: Quad) -> bool:
    corners = (shapes.points(quad) / SHRINK).clip(0)
    (left, top), (right, bottom) = corners.min(0).astype(int), corners.max(0).astype(int) + 1
    return bool(changed[top:bottom, left:right].any())


def _lengthened(quad: Quad) -> Quad:
    return shapes.stored(shapes.grown(quad, 1.5 * shapes.size(quad)[1], 0))


def _around(changed: Pixels, quads: list[Quad]) -> tuple[int, int, int, int]:
    x, y, width, height = cv2.boundingRect(changed)
    corners = np.vstack([np.array([(x, y), (x + width, y + height)]) * SHRINK, *quads])
    left, top = (corners.min(0) - _MARGIN).clip(0).astype(int).tolist()
    right, bottom = (corners.max(0) + _MARGIN).astype(int).tolist()
    return left, top, right, bottom


def _moved(quad: Quad, x: float, y: float) -> Quad:
    return shapes.stored(shapes.points(quad) + shapes.points([[x, y]]))
