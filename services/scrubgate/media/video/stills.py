"""A film as a row of stills, each a run of frames that look the same, and the choice of those to read."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from scrubgate.media.shapes import Pixels
from scrubgate.media.video.film import Film, Picture, planes, resized
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_LENGTH
from scrubgate.wire import FileFailure

MAX_SAMPLES = 3600
MAX_BOXES = 1500
SHRINK = 4  # Frames are compared at this fraction of their size, which evens out a codec's noise.
NOISE = 10  # Grey levels.

_SCENE_CHANGE = 0.3
_HISTORY_BYTES, _HISTORY_STILLS = 512 << 20, 900
_CELL, _INK, _CELLS_OF_A_WORD = 4, 40, 4
_GLIMPSE_SECONDS = 0.15
_EXTRA_EACH_SECOND, _EXTRA_AT_ONCE = 2, 6


@dataclass(repr=False, eq=False)
class Still:
    i420: Pixels
    small: Pixels
    first: int  # Numbers of frames.
    last: int
    start: float
    end: float
    is_cut: bool

    @property
    def grey(self) -> Pixels:
        return planes(self.i420)[0]

    def rgb(self) -> Pixels:
        return np.asarray(cv2.cvtColor(self.i420, cv2.COLOR_YUV2RGB_I420))

    def changes(self, other: "Still") -> Pixels:
        return _difference(self.small, other.small)


def stills_of(film: Film, picture: Picture) -> Iterator[Still]:
    """Each is given when it has ended."""
    width, height = picture.size
    small_size = (math.ceil(width / SHRINK), math.ceil(height / SHRINK))
    still, motion = None, 0.0
    for number, (pixels, pts, duration) in enumerate(film.frames(picture)):
        small = np.dstack([resized(plane, small_size) for plane in planes(pixels)])
        start, end = float(pts * picture.time_base), float((pts + duration) * picture.time_base)
        if still and cv2.norm(small, still.small, cv2.NORM_INF) <= NOISE:
            still.last, still.end, motion = number, end, 0
            continue
        is_cut = True
        if still:
            # FFmpeg's scene score: a large change that the frame before did not have.
            before, motion = motion, cv2.mean(cv2.absdiff(small, still.small))[0] / 100
            is_cut = min(motion, abs(motion - before)) > _SCENE_CHANGE
            still.end = start
            yield still
        still = Still(pixels, small, number, number, start, end, is_cut)
    if still:
        yield still


def history_for(picture: Picture) -> deque[Still]:
    """Room for the latest stills, through which something new is followed back to where it came in."""
    return deque(maxlen=min(_HISTORY_STILLS, _HISTORY_BYTES // (2 * math.prod(picture.size))))


def sampled(stills: Iterable[Still], seconds: float, phase: float) -> Iterator[tuple[Still, bool]]:
    """With each, whether to read it: once a second, at a cut, and before unread writing goes away."""
    glimpses, count, credit = _Glimpses(), 0, float(_EXTRA_AT_ONCE)
    for still, following in itertools.pairwise(itertools.chain(stills, [None])):
        assert still
        credit = min(_EXTRA_AT_ONCE, credit + _EXTRA_EACH_SECOND * (still.end - still.start))
        is_read = still.is_cut or not following or math.ceil(still.start - phase) < still.end - phase
        has_room = credit >= 1 and count + seconds - still.start < MAX_SAMPLES / 2
        if following and glimpses.step(still, following, is_read=is_read, may_read=has_room):
            is_read, credit = True, credit - 1
        count += is_read
        if count > MAX_SAMPLES:
            raise FileFailure(FAILURE_LIMIT_LENGTH)
        yield still, is_read


class _Glimpses:
    """Notices a strip that came after the last sample, stood for a moment, and is about to change."""

    def __init__(self) -> None:
        self._since = np.zeros(1)  # When each cell changed. Infinity once it has been read.

    def step(self, still: Still, following: Still, *, is_read: bool, may_read: bool) -> bool:
        cell = np.ones((_CELL, _CELL), np.uint8)
        change = cv2.dilate(still.changes(following), cell)[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL]
        leaving = (change > _INK) & (following.start - self._since >= _GLIMPSE_SECONDS)
        is_extra = False
        if may_read and not is_read and leaving.any():
            edges = cv2.morphologyEx(still.small[..., 0], cv2.MORPH_GRADIENT, cell)
            leaving &= edges[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL] > _INK
            word = np.ones((1, _CELLS_OF_A_WORD), np.uint8)
            is_extra = bool(cv2.erode(leaving.astype(np.uint8), word, borderValue=(0,)).any())
        self._since = np.where(change > _INK, following.start, np.inf if is_read or is_extra else self._since)
        return is_extra


def _difference(one: Pixels, other: Pixels) -> Pixels:
    return np.asarray(np.maximum.reduce(cv2.split(cv2.absdiff(one, other))))
