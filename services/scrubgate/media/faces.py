"""Finds faces with MediaPipe's BlazeFace, and blurs them.

The model sees 128 pixels square, so a picture is searched in tiles at several scales. What a tile proposes
is cut out, turned upright by its eyes and mouth, and shown to the model again: a face then scores higher,
and a chance pattern lower.
"""

import functools
import hashlib
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from scrubgate.v1.common_pb2 import FAILURE_MISSING_MODEL
from scrubgate.wire import FileFailure

MODEL_SHA256 = "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8"
_MODEL = Path(__file__).with_name("face_detection_short_range.tflite")

Pixels = NDArray[Any]

_SIDE = 128
_STRIDE = 96
SMALLEST = 18  # Pixels of a face in a tile.
_SMALLEST_SHARE = 0.01  # Of the picture's side, were it square.
_PROPOSED, _FOLLOWED, _CONFIRMED, CERTAIN = 0.45, 0.5, 0.71, 0.85
_CROP = 3.0  # The side of a second look, in faces.
_PADDING = 0.15
_FLAT = 24  # Grey levels.
_CELLS = 3


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


class Face(NamedTuple):
    """The square from brows to chin."""

    x: float
    y: float
    size: float
    angle: float  # Radians, clockwise from upright.
    score: float

    def box(self, width: int, height: int) -> Box:
        # The forehead lies above the model's square.
        x = self.x + 0.12 * self.size * math.sin(self.angle)
        y = self.y - 0.12 * self.size * math.cos(self.angle)
        along, across = 0.65 * self.size, 0.5 * self.size
        sin, cos = math.sin(self.angle), math.cos(self.angle)
        half_width = math.hypot(along * sin, across * cos) * (1 + 2 * _PADDING)
        half_height = math.hypot(along * cos, across * sin) * (1 + 2 * _PADDING)
        return Box(
            max(0, math.floor(x - half_width)),
            max(0, math.floor(y - half_height)),
            min(width, math.ceil(x + half_width)),
            min(height, math.ceil(y + half_height)),
        )

    def is_at(self, other: "Face") -> bool:
        small, large = sorted((self.size, other.size))
        return large < 2 * small and math.hypot(self.x - other.x, self.y - other.y) < 0.4 * large


class Tile(NamedTuple):
    pixels: Pixels
    left: int  # In its own scale.
    top: int
    scale: float


def warm() -> None:
    _model()


def find(rgb: Pixels) -> list[Box]:
    height, width = rgb.shape[:2]
    found = search(rgb, tiles(rgb, (height * width) ** 0.5 * _SMALLEST_SHARE))
    return [face.box(width, height) for face in found]


def blur(pixels: Pixels, boxes: Iterable[Box]) -> None:
    """Leave nine colours of each box. Unlike a Gaussian blur, that cannot be undone."""
    for left, top, right, bottom in boxes:
        region = pixels[max(0, top) : max(0, bottom), max(0, left) : max(0, right)]
        if region.size:
            cells = cv2.resize(region, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA).astype(np.uint8)
            smooth = cv2.resize(cells & 0xF8 | 4, region.shape[1::-1], interpolation=cv2.INTER_LINEAR)
            region[...] = smooth.reshape(region.shape)


def tiles(rgb: Pixels, smallest: float) -> Iterator[Tile]:
    """The tiles in which a face of at least `smallest` pixels could be, the finest first."""
    scale = min(1.0, SMALLEST / smallest)
    level = _scaled(rgb, scale)
    # Dark strokes narrower than half a face are taken out, so that a tile of print on paper is flat.
    solid = cv2.dilate(level, np.ones((9, 9), np.uint8))
    while True:
        height, width = level.shape[:2]
        is_coarse = max(height, width) <= 3 * _SIDE
        for top in _starts(height):
            for left in _starts(width):
                window = np.s_[top : top + _SIDE, left : left + _SIDE]
                if not _is_flat((level if is_coarse else solid)[window]):
                    yield Tile(level[window], left, top, scale)
        # The last level has room around a face that fills the picture.
        if max(height, width) <= _SIDE * 0.75 or min(height, width) < 2 * SMALLEST:
            return
        level, solid, scale = _scaled(level, 0.5), _scaled(solid, 0.5), scale / 2


def search(rgb: Pixels, among: Iterable[Tile], known: Iterable[Face] = ()) -> list[Face]:
    """The known faces, and those that the tiles add."""
    found = list(known)
    proposals = [face for tile in among for face in _proposals(tile)]
    for proposal in sorted(proposals, key=lambda face: -face.score):
        if not any(map(proposal.is_at, found)):
            face = _confirmed(rgb, proposal)
            if face and not any(map(face.is_at, found)):
                found.append(face)
    return found


def follow(rgb: Pixels, face: Face) -> Face | None:
    """Where a face of a neighbouring frame is in this one. Being expected, it needs less proof."""
    return next((seen for seen in _look(rgb, face) if seen.score >= _FOLLOWED), None)


def _confirmed(rgb: Pixels, proposal: Face) -> Face | None:
    upright = _settled(rgb, proposal)
    if upright.score < CERTAIN:
        # The model takes a face that is upside down for a poor upright one.
        turned = _settled(rgb, proposal._replace(angle=proposal.angle + math.pi))
        upright = max(upright, turned, key=lambda face: face.score)
    return upright if upright.score >= _CONFIRMED else None


def _settled(rgb: Pixels, face: Face) -> Face:
    """The first look straightens it. Its score is the mean of the rest, since chance seldom lasts."""
    looks = []
    for crop in (_CROP, _CROP, 2, _CROP, 4.5):
        seen = _look(rgb, face, crop)
        if not seen or seen[0].score < _FOLLOWED:
            return face._replace(score=0)
        looks.append(seen[0])
        if len(looks) <= 2:
            face = seen[0]
    del looks[0]
    return face._replace(size=max(look.size for look in looks), score=fmean(look.score for look in looks))


def _proposals(tile: Tile) -> Iterator[Face]:
    height, width = tile.pixels.shape[:2]
    top, left = (_SIDE - height) // 2, (_SIDE - width) // 2
    square = np.zeros((_SIDE, _SIDE, 3), np.uint8)
    square[top : top + height, left : left + width] = tile.pixels
    for face in _detect(square):
        x, y = face.x - left + tile.left, face.y - top + tile.top
        yield face._replace(x=x / tile.scale, y=y / tile.scale, size=face.size / tile.scale)


def _look(rgb: Pixels, face: Face, crop: float = _CROP) -> list[Face]:
    """What the model sees at a face's place, with that face upright and in the middle."""
    reach = face.size * crop * 0.71
    left, top = max(0, int(face.x - reach)), max(0, int(face.y - reach))
    region = rgb[top : max(0, int(face.y + reach)), left : max(0, int(face.x + reach))]
    if not region.size:
        return []
    zoom = _SIDE / (face.size * crop)
    # Shrinking comes first, since a warp does not average.
    shrink = min(1.0, zoom)
    middle = ((face.x - left) * shrink, (face.y - top) * shrink)
    matrix = cv2.getRotationMatrix2D(middle, math.degrees(face.angle), zoom / shrink)
    matrix[:, 2] += _SIDE / 2 - np.array(middle)
    back = cv2.invertAffineTransform(matrix)
    seen = []
    for other in _detect(cv2.warpAffine(_scaled(region, shrink), matrix, (_SIDE, _SIDE))):
        x, y = (back @ (other.x, other.y, 1) / shrink + (left, top)).tolist()
        size = other.size / zoom
        if 0.5 < size / face.size < 2 and math.hypot(x - face.x, y - face.y) < face.size:
            seen.append(Face(x, y, size, face.angle + other.angle, other.score))
    return seen


def _detect(square: Pixels) -> list[Face]:
    """The best first."""
    model = _model()
    model.set_tensor(model.get_input_details()[0]["index"], square[None].astype(np.float32) / 127.5 - 1)
    model.invoke()
    rows, logits = (model.get_tensor(output["index"])[0] for output in model.get_output_details())
    scores = 1 / (1 + np.exp(-logits[:, 0].clip(-30, 30)))
    likely = np.flatnonzero(scores >= _PROPOSED)
    faces: list[Face] = []
    for index in likely[np.argsort(-scores[likely])]:
        # A row is the box's offset and size, then the eyes, the nose, the mouth and the ears.
        row = rows[index]
        x, y = (_anchors()[index] + row[:2]).tolist()
        across, down = row[6:8] - row[4:6], row[10:12] - (row[4:6] + row[6:8]) / 2
        angle = math.atan2(across[1] - down[0], across[0] + down[1])
        face = Face(x, y, max(float(row[2]), 4), angle, float(scores[index]))
        if not any(map(face.is_at, faces)):
            faces.append(face)
    return faces


@functools.cache
def _model() -> Interpreter:
    content = _MODEL.read_bytes() if _MODEL.is_file() else b""
    if hashlib.sha256(content).hexdigest() != MODEL_SHA256:
        raise FileFailure(FAILURE_MISSING_MODEL)
    model = Interpreter(model_content=content, num_threads=1)
    model.allocate_tensors()
    return model


@functools.cache
def _anchors() -> Pixels:
    return np.array(
        [
            ((column + 0.5) * _SIDE / cells, (row + 0.5) * _SIDE / cells)
            for cells, each in ((16, 2), (8, 6))
            for row, column, _ in np.ndindex(cells, cells, each)
        ]
    )


def _scaled(pixels: Pixels, scale: float) -> Pixels:
    if scale == 1:
        return pixels
    height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def _is_flat(pixels: Pixels) -> bool:
    return all(np.ptp(channel) < _FLAT for channel in cv2.split(pixels))


def _starts(length: int) -> list[int]:
    spare = max(0, length - _SIDE)
    return [round(start) for start in np.linspace(0, spare, math.ceil(spare / _STRIDE) + 1)]
