"""Carries the box over a value or a code from the frame where it was read to every frame that shows it.

The value's own pixels are looked for in each still, forwards and back. Where they are not found, all the
places where it could be stay covered up to the next sample.
"""

from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scrubgate.media import shapes
from scrubgate.media.picture.frame import Painted
from scrubgate.media.shapes import Pixels, Points
from scrubgate.media.video.stills import MAX_BOXES, Still
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_LENGTH
from scrubgate.wire import FileFailure

# Correlations. Another number in the same type reaches 0.8.
_SAME, _ALIKE, _FAINT = 0.93, 0.8, 0.5
_PART_SECONDS = 10  # How long a part of a value keeps it covered: while it is typed, or slides out.
_BRIEF_SECONDS = 0.2
_SEARCH_EVERY, _LEAST_MISSES = 5, 6
_FLAT = 6


class Covered(NamedTuple):
    first: int  # Numbers of frames.
    last: int
    boxes: list[Painted]


class _Match(NamedTuple):
    score: float
    shift: Points  # From where the value was read.


class _Track:
    def __init__(self, mark: Painted, still: Still) -> None:
        self.stand_in = mark.stand_in
        self._quad = self._drift = shapes.points(mark.quad)
        self._corner = self._quad.min(0).clip(0).astype(int)
        (left, top), (right, bottom) = self._corner, self._quad.max(0).clip(0).astype(int) + 1
        self._patch = _soft(still.grey[top:bottom, left:right])
        self._shift = self.speed = np.zeros(2, np.float32)
        self._previous = still
        self._part_seconds = 0.0
        self._score = 1.0
        self.misses = 0
        self.is_read_since = False  # Whether a sample has come since it was lost.

    @property
    def quad(self) -> Points:
        return self._quad + self._shift

    def step(self, still: Still, speeds: Sequence[Points]) -> list[Points]:
        """Where it may be in the next still. `speeds` are its neighbours': a page moves as one."""
        previous, self._previous = self._previous, still
        expected = self._shift + self.speed * (self.misses + 1)
        whole = self._whole(still.grey, [self._shift, expected, *(self._shift + each for each in speeds)])
        if whole.score >= _SAME:
            self._move(whole.shift)
            self._drift, self._part_seconds, self._score = self.quad, 0, whole.score
            return [self._padded(self.quad, 0)]
        flowed = _flowed(self._drift, previous.grey, still.grey)
        self._drift = self._drift if flowed is None else flowed
        places = [self._drift, *([self._quad + whole.shift] if whole.score >= _ALIKE else [])]
        self._part_seconds += still.end - still.start
        if self._part_seconds < _PART_SECONDS and (part := self._part(still.grey, expected)):
            self._move(part.shift)
            places.append(self.quad)
        else:
            self.misses += 1
            if flowed is None:
                places += [self.quad, self._quad + expected]
            # The flow may be that of a scene behind the value.
            elif (faint := _match(still.grey, self._patch, self._corner, expected, 4)).score > _FAINT:
                places.append(self._quad + faint.shift)
        return [self._padded(quad, 1) for quad in places]

    def is_leaving(self, still: Still) -> bool:
        """Whether it is sliding over the frame's edge, where too little of it shows to be matched or read."""
        quad = self.quad + self.speed * self.misses
        is_inside = ((quad >= 0) & (quad < still.grey.shape[::-1])).all(1)
        return bool(self.speed.any() and is_inside.any() and not is_inside.all())

    def _move(self, shift: Points) -> None:
        self.speed, self._shift, self.misses = (shift - self._shift) / (self.misses + 1), shift, 0

    def _padded(self, quad: Points, doubt: float) -> Points:
        length, height = shapes.size(quad)
        smear = min(float(np.hypot(*self.speed)) / 2, height / 4)
        return shapes.grown(quad, smear + doubt * (0.03 * length + 2), smear + doubt * 0.1 * height)

    def _whole(self, grey: Pixels, guesses: list[Points]) -> _Match:
        near = (_match(grey, self._patch, self._corner, guess, 4) for guess in guesses)
        best = max(near, key=lambda match: match.score)
        # After a scroll, the row that takes its place may differ by a digit or two.
        if best.score < self._score - 0.02 and self.misses % _SEARCH_EVERY == 0 and self._patch.size:
            if min(self._patch.shape) < 20:
                anywhere = _match(grey, self._patch, self._corner, self._shift, max(grey.shape))
            else:
                half, patch = (np.asarray(cv2.pyrDown(each), np.uint8) for each in (grey, self._patch))
                rough = _match(
                    half,
                    patch,
                    self._corner // 2,
                    np.divide(self._shift, 2, dtype=np.float32),
                    max(half.shape),
                )
                anywhere = _match(grey, self._patch, self._corner, 2 * rough.shift, 4)
            return anywhere if anywhere.score > best.score + 0.02 else best
        return best

    def _part(self, grey: Pixels, expected: Points) -> _Match | None:
        """Either end of it, or its upper or lower half."""
        height, width = self._patch.shape
        end, half = min(width // 2, round(1.5 * height)), round(0.55 * height)
        parts = [(0, 0, end, height), (width - end, 0, end, height)]
        parts += [(0, 0, width, half), (0, height - half, width, half)]
        matches = (
            _match(
                grey, self._patch[y : y + rows, x : x + columns], np.add(self._corner, (x, y)), expected, half
            )
            for x, y, columns, rows in parts
        )
        return next((match for match in matches if match.score >= _SAME), None)


class _Covers:
    def __init__(self, history: deque[Still], samples: Collection[int]) -> None:
        self.covered: list[Covered] = []
        self._history = history
        self._samples = samples
        self._found: deque[list[Points]] = deque(maxlen=history.maxlen)
        self._tracks: list[_Track] = []
        self._count = 0

    def add(self, still: Still, marks: Iterable[Painted]) -> None:
        self.covered.append(covered := Covered(still.first, still.last, []))
        tracks, self._tracks, speeds = self._tracks, [], list[Points]()
        for track in tracks:
            if self._step(track, still, covered, speeds, is_cut=still.is_cut):
                self._tracks.append(track)
            if not track.misses and track.speed.any():
                speeds = [track.speed]
        fresh: list[_Track] = []
        # A value may be found both in its line and under its label.
        for mark in sorted(marks, key=lambda each: -shapes.shared_area(each.quad, each.quad)):
            _paint(covered, [shapes.points(mark.quad)], mark.stand_in)
            if not any(_share(shapes.points(mark.quad), each.quad) > 0.97 for each in fresh):
                fresh.append(self._start(mark, still))
        self._tracks += fresh
        self._history.append(still)
        self._found.append([track.quad for track in self._tracks if not track.misses])

    def _start(self, mark: Painted, still: Still) -> _Track:
        track = _Track(mark, still)
        same = [each for each in self._tracks if _share(each.quad, track.quad) > 0.8]
        self._count += not (same or any(_share(track.quad, each.quad) > 0.5 for each in self._tracks))
        if self._count > MAX_BOXES:
            raise FileFailure(FAILURE_LIMIT_LENGTH)
        self._tracks = [each for each in self._tracks if each not in same]
        back, later = _Track(mark, still), still
        earlier_covers = reversed(self.covered[-len(self._history) - 1 : -1])
        for earlier, found, covered in zip(
            reversed(self._history), reversed(self._found), earlier_covers, strict=True
        ):
            goes_on = self._step(back, earlier, covered, (), is_cut=later.is_cut)
            if later is still and not back.misses:
                track.speed = -back.speed
            if not goes_on or (not back.misses and any(_share(back.quad, each) > 0.95 for each in found)):
                break
            later = earlier
        return track

    def _step(
        self, track: _Track, still: Still, covered: Covered, speeds: Sequence[Points], *, is_cut: bool
    ) -> bool:
        """Whether the track goes on. A lost one ends at a sample, whose own reading takes over."""
        quads = track.step(still, speeds)
        is_brief = still.end - still.start < _BRIEF_SECONDS
        track.is_read_since = bool(track.misses) and (track.is_read_since or still.first in self._samples)
        has_time = is_brief and (track.misses < _LEAST_MISSES or track.is_leaving(still))
        ends = bool(track.misses) and (is_cut or (track.is_read_since and not has_time))
        if not ends or (is_brief and not is_cut):
            _paint(covered, quads, "" if track.misses else track.stand_in)
        return not ends


def covers_of(
    stills: Iterable[Still],
    marks: Mapping[int, list[Painted]],
    samples: Collection[int],
    history: deque[Still],
) -> list[Covered]:
    """`marks` and `samples` are by the number of a frame."""
    covers = _Covers(history, samples)
    for still in stills:
        frames = range(still.first, still.last + 1)
        covers.add(still, [mark for frame in frames for mark in marks.get(frame, ())])
    return [each for each in covers.covered if each.boxes]


def _paint(covered: Covered, quads: Iterable[Points], stand_in: str) -> None:
    for quad in quads:
        shares = [_share(quad, shapes.points(box.quad)) for box in covered.boxes]
        if max(shares, default=0) < 0.999:
            covered.boxes.append(
                Painted(shapes.stored(quad), "" if max(shares, default=0) > 0.5 else stand_in)
            )
        stand_in = ""


def _share(quad: Points, other: Points) -> float:
    """How much of the first lies in the second."""
    return shapes.shared_area(quad, other) / max(1, cv2.contourArea(quad))


def _soft(grey: Pixels) -> Pixels:
    """So that a move by half a pixel still matches."""
    return np.asarray(cv2.GaussianBlur(grey, (3, 3), 0)) if grey.size else grey


def _match(grey: Pixels, patch: Pixels, corner: Points, shift: Points, reach: int) -> _Match:
    x, y = np.rint(corner + shift).astype(int).tolist()
    height, width = patch.shape
    left, top = max(0, x - reach), max(0, y - reach)
    window = grey[top : max(0, y + height + reach), left : max(0, x + width + reach)]
    if not patch.size or patch.std() < _FLAT or window.shape[0] < height or window.shape[1] < width:
        return _Match(0, shift)
    _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(_soft(window), patch, cv2.TM_CCOEFF_NORMED))
    return _Match(score, (np.array((left + x, top + y)) - corner).astype(np.float32))


def _flowed(quad: Points, before: Pixels, after: Pixels) -> Points | None:
    """The quad as its corners of ink have moved. Unlike a match, that follows a zoom or a turn."""
    reach = 64
    origin = (quad.min(0) - reach).clip(0).astype(int)
    (left, top), (right, bottom) = origin, (quad.max(0) + reach).clip(0).astype(int)
    before, after = before[top:bottom, left:right], after[top:bottom, left:right]
    if min(before.shape) < 8:
        return None
    inside = shapes.mask(before.shape, [shapes.points(quad - origin)])
    points = cv2.goodFeaturesToTrack(before, 40, 0.05, 4, mask=inside)
    if points is None or len(points) < 6:
        return None
    moved, _, _ = cv2.calcOpticalFlowPyrLK(before, after, points, points.copy())
    motion, agree = cv2.estimateAffinePartial2D(points, moved, ransacReprojThreshold=1.5)
    if motion is None or agree.mean() < 0.6 or not 0.8 < np.hypot(*motion[0, :2]) < 1.25:
        return None
    pair = [cv2.warpAffine(_soft(before), motion, before.shape[::-1]), _soft(after)]
    is_inside = cv2.warpAffine(inside, motion, before.shape[::-1]) > 0
    carried, there = (each[is_inside][np.newaxis] for each in pair)
    if not there.size or cv2.matchTemplate(there, carried, cv2.TM_CCOEFF_NORMED)[0, 0] < _SAME:
        return None
    return shapes.points((quad - origin) @ motion[:, :2].T + motion[:, 2] + origin)
