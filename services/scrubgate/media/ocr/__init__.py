"""Reads the lines of a picture, whichever way they are turned or mirrored."""

import math
from collections.abc import Sequence

from scrubgate.media import shapes
from scrubgate.media.ocr import networks
from scrubgate.media.ocr.finding import IS_A_LINE, Found, find_lines, main_angle
from scrubgate.media.ocr.spelling import Line, spell
from scrubgate.media.shapes import Pixels, Points

__all__ = ["Line", "read_lines", "warm"]

# Orders of the corners: as found, upside down, and each of these in a mirror.
_WAYS = ([0, 1, 2, 3], [2, 3, 0, 1], [1, 0, 3, 2], [3, 2, 1, 0])
_SURE, _LEGIBLE = 0.9, 0.6
_SAMPLES, _SAMPLE_HEIGHTS = 3, 8
_SMALLEST_SIDE = 6


def warm() -> None:
    networks.load()


def read_lines(rgb: Pixels, unchanged: Sequence[Line] = ()) -> list[Line]:
    """`unchanged` are lines of an earlier reading whose pixels are the same. They are not spelled again."""
    if min(rgb.shape[:2]) < _SMALLEST_SIDE:
        return []
    found = find_lines(rgb)
    direction = main_angle([each.corners for each in found])
    found = [each._replace(corners=_towards(each.corners, direction)) for each in found]
    found.sort(key=lambda each: -shapes.size(each.corners)[0])
    samples = [each.corners for each in found[:_SAMPLES]]
    if unchanged:
        known = shapes.mask(rgb.shape, (line.quad for line in unchanged))
        found = [each for each in found if shapes.share_inside(known, each.corners) < 0.85]
    way = _best_way(rgb, samples) if found else _WAYS[0]
    lines = networks.in_parallel(lambda each: _read(rgb, each, way), found)
    # A dashed rule is barely a line, and spells faint nonsense that a model would take for a name.
    return [*unchanged, *(each for each in lines if each.certainty > IS_A_LINE or each.confidence > _LEGIBLE)]


def _towards(corners: Points, direction: float) -> Points:
    length, height = shapes.size(corners)
    off = shapes.angle(corners) - direction
    if length < 2 * height and abs(math.sin(off)) > abs(math.cos(off)):  # A word of a letter or two.
        corners = corners[[1, 2, 3, 0]]
        off = shapes.angle(corners) - direction
    return corners if math.cos(off) >= 0 else corners[_WAYS[1]]


def _read(rgb: Pixels, found: Found, way: list[int]) -> Line:
    line = spell(rgb, found.corners[way])
    if _quality(line) < _SURE and (other := _best_way(rgb, [found.corners])) != way:
        turned = spell(rgb, found.corners[other])
        line = turned if _quality(turned) > _quality(line) + 0.1 else line
    return line._replace(certainty=round(found.certainty, 2))


def _best_way(rgb: Pixels, lines: list[Points]) -> list[int]:
    starts = [shapes.stretch(each, 0, min(1, _SAMPLE_HEIGHTS / _heights(each))) for each in lines]
    best, best_quality = _WAYS[0], 0.0
    for way in _WAYS:
        quality = sum(_quality(spell(rgb, each[way])) for each in starts) / len(starts)
        if quality > best_quality + 0.03:
            best, best_quality = way, quality
        if best_quality > 0.97:
            break
    return best


def _heights(corners: Points | shapes.Quad) -> float:
    length, height = shapes.size(corners)
    return length / height


def _quality(line: Line) -> float:
    """Of text that it cannot read, the network may give a few characters with great confidence."""
    return line.confidence * min(1, (len(line.text) + 1) / _heights(line.quad))
