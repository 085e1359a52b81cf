"""Follows faces from still to still, forwards and back."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2

from scrubgate.media import faces
from scrubgate.media.faces import Box, Face, Tile
from scrubgate.media.shapes import Pixels
from scrubgate.media.video.stills import MAX_BOXES, NOISE, Still
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_LENGTH
from scrubgate.wire import FileFailure

_SMALLEST_SHARE = 0.02  # Of the frame's longer side.
# Between two searches. The finest scale has three quarters of the tiles, so it waits longer.
_SEARCH_SECONDS, _FINE_SEARCH_SECONDS = 0.1, 0.3
# A face that is lost may have turned away, or be half out of the frame.
_LINGER_SECONDS = 0.6


class Blurred(NamedTuple):
    first: int  # Numbers of frames.
    last: int
    box: Box


@dataclass(repr=False)
class _Track:
    face: Face
    speed: tuple[float, float] = (0, 0)  # Pixels a frame, in the direction that it is followed.
    missed_frames: int = 0
    missed_seconds: float = 0

    def step(self, rgb: Pixels, still: Still) -> Box | None:
        """What to blur in the next still. None ends the track."""
        face, frames = self.face, self.missed_frames + 1
        expected = face._replace(x=face.x + self.speed[0] * frames, y=face.y + self.speed[1] * frames)
        seen = faces.follow(rgb, expected) or (faces.follow(rgb, face) if not expected.is_at(face) else None)
        height, width = rgb.shape[:2]
        if seen:
            self.face, self.speed = seen, ((seen.x - face.x) / frames, (seen.y - face.y) / frames)
            self.missed_frames, self.missed_seconds = 0, 0
            # One look may take a face for smaller than it is.
            return seen._replace(size=max(seen.size, face.size)).box(width, height)
        if self.missed_seconds >= _LINGER_SECONDS:
            return None
        self.missed_frames += 1
        self.missed_seconds += still.end - still.start
        left, top, right, bottom = zip(face.box(width, height), expected.box(width, height), strict=True)
        return Box(min(left), min(top), max(right), max(bottom))


class People:
    def __init__(self, history: deque[Still], least_score: float = 0) -> None:
        self.blurred: list[Blurred] = []
        self.count = 0
        self._history = history
        self._least_score = least_score
        self._tracks: list[_Track] = []
        self._seen: deque[list[Face]] = deque(maxlen=history.maxlen)
        self._searched: dict[tuple[float, int, int], Pixels] = {}
        self._last_search = self._last_fine_search = -math.inf

    def watch(self, still: Still, *, search: bool = True) -> None:
        rgb = still.rgb()
        tracks, self._tracks = self._tracks, []
        for track in tracks:
            box = track.step(rgb, still)
            if track.missed_frames == 1:
                # It may have jumped, so all is searched afresh.
                self._searched.clear()
                self._last_search = -math.inf
            if box and not (track.missed_frames and (still.is_cut or _is_long(still))):
                self.blurred.append(Blurred(still.first, still.last, box))
                if not any(track.face.is_at(each) for each in self._present()):
                    self._tracks.append(track)
        known = self._present()
        for face in faces.search(rgb, self._tiles(rgb, still), known)[len(known) :] if search else ():
            if face.score >= self._least_score:
                self._start(face, still)
        self._history.append(still)
        self._seen.append(self._present())

    def _present(self) -> list[Face]:
        return [track.face for track in self._tracks if not track.missed_frames]

    def _start(self, face: Face, still: Still) -> None:
        height, width = still.grey.shape
        self.blurred.append(Blurred(still.first, still.last, face.box(width, height)))
        self._tracks.append(_Track(face))
        back, later = _Track(face), still
        for earlier, seen in zip(reversed(self._history), reversed(self._seen), strict=True):
            box = back.step(earlier.rgb(), earlier)
            if not box or (back.missed_frames and (later.is_cut or _is_long(earlier))):
                break
            if not back.missed_frames and any(map(back.face.is_at, seen)):
                return
            self.blurred.append(Blurred(earlier.first, earlier.last, box))
            later = earlier
        self.count += 1
        if self.count > MAX_BOXES:
            raise FileFailure(FAILURE_LIMIT_LENGTH)

    def _tiles(self, rgb: Pixels, still: Still) -> Iterator[Tile]:
        """Those that are due, and have changed since they were searched."""
        smallest = max(faces.SMALLEST, max(rgb.shape) * _SMALLEST_SHARE)
        due = still.end + 1e-3
        if still.is_cut or due - self._last_fine_search >= _FINE_SEARCH_SECONDS:
            self._last_fine_search = still.end
        elif due - self._last_search >= _SEARCH_SECONDS:
            smallest = max(faces.SMALLEST, 2 * max(rgb.shape) * _SMALLEST_SHARE)
        else:
            return
        self._last_search = still.end
        for tile in faces.tiles(rgb, smallest):
            key = (round(tile.scale, 4), tile.left, tile.top)
            before = self._searched.get(key)
            is_same_size = before is not None and before.shape == tile.pixels.shape
            if before is None or not is_same_size or cv2.norm(before, tile.pixels, cv2.NORM_INF) > 2 * NOISE:
                self._searched[key] = tile.pixels.copy()
                yield tile


def _is_long(still: Still) -> bool:
    return still.end - still.start > 2 * _LINGER_SECONDS
