"""Where a picture has lines of text, at whatever size and angle. Which way up they are is left open."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scrubgate.media import shapes
from scrubgate.media.ocr import networks
from scrubgate.media.shapes import Pixels, Points

# The network sees this many pixels, unless that would shrink or enlarge the picture too far.
_FEWEST_PIXELS, _MOST_PIXELS = 500_000, 2_200_000
_SMALLEST_SCALE, _LARGEST_SCALE = 0.5, 3.0
# Heights of a line, as the network sees it.
_SMALL_PRINT, _LARGE_PRINT = 11, 20
_TILE, _OVERLAP, _STRIDE = 960, 64, 32
_IS_TEXT, IS_A_LINE = 0.25, 0.5
_MARGIN = 1.5  # The network marks only a line's core.
_STEEPEST = math.radians(10)
_PLAIN_RANGE = 8
_CELL, _SHARP, _SHARP_SHARE = 12, 48, 0.1


class Found(NamedTuple):
    corners: Points
    certainty: float


def find_lines(rgb: Pixels) -> list[Found]:
    area = rgb.shape[0] * rgb.shape[1]
    wanted = math.sqrt(min(max(area, _FEWEST_PIXELS), _MOST_PIXELS) / area)
    scale = min(max(wanted, _SMALLEST_SCALE), _LARGEST_SCALE)
    found = _at(rgb, scale, 0)
    # Lines that run uphill or on end melt into one another, so the picture is straightened.
    turn = main_angle([each.corners for each in found])
    turn = turn if abs(turn) > _STEEPEST else 0
    small = [each for each in _long(found) if shapes.size(each.corners)[1] * scale < _SMALL_PRINT]
    closer = min(2 * scale, max(scale, 1.5)) if small else scale
    if turn or closer > scale:
        found = _joined(_at(rgb, closer, turn), found, rgb.shape)
    if closer < 1:
        found = _joined(found, _in_fine_detail(rgb, found), rgb.shape)
    if wanted < scale / 1.5:
        # Seen from so near, a poster's letters are not text.
        large = [
            each for each in _at(rgb, wanted, turn) if shapes.size(each.corners)[1] * wanted > _LARGE_PRINT
        ]
        found = _joined(large, found, rgb.shape)
    return found


def main_angle(lines: Sequence[Points]) -> float:
    """Between -90 and 90 degrees: the direction that most of the lines' length has."""
    long = [(shapes.angle(each), shapes.size(each)[0]) for each in lines if _is_long(each)]
    if not long:
        return 0
    angles, lengths = np.array(long).T
    apart = (angles[:, None] - angles + math.pi / 2) % math.pi - math.pi / 2
    agreeing = (abs(apart) < _STEEPEST) * lengths
    best = agreeing.sum(1).argmax()
    middle = angles[best] - np.average(apart[best], weights=agreeing[best])
    return float((middle + math.pi / 2) % math.pi - math.pi / 2)


def _in_fine_detail(rgb: Pixels, found: list[Found]) -> list[Found]:
    """Print that vanishes when the picture is shrunk. It has sharp edges both ways, as no rule or box has."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    cells = [max(1, side // _CELL) for side in grey.shape[::-1]]
    is_sharp = np.ones(cells[::-1], np.uint8)
    for axis in (0, 1):
        edges = cv2.threshold(cv2.absdiff(grey, np.roll(grey, 1, axis)), _SHARP, 255, cv2.THRESH_BINARY)[1]
        is_sharp &= cv2.resize(edges, cells, interpolation=cv2.INTER_AREA) > 255 * _SHARP_SHARE
    cell = np.array(grey.shape[::-1]) / cells
    shapes.fill(is_sharp, (shapes.grown(each.corners, _CELL, _CELL) / cell for each in found), [0])
    patches = cv2.connectedComponentsWithStats(cv2.dilate(is_sharp, np.ones((5, 5), np.uint8)))[2][1:]
    more: list[Found] = []
    for patch in patches[patches[:, 2:4].max(1) > 6]:
        (left, top), (right, bottom) = (np.array([patch[:2], patch[:2] + patch[2:4]]) * cell).astype(int)
        inside = _at(rgb[top:bottom, left:right], 1.25, 0)
        # From so near, a dashed rule passes for a line too.
        more += (Found(each.corners + shapes.points([left, top]), IS_A_LINE) for each in _long(inside))
    return more


def _is_long(corners: Points) -> bool:
    length, height = shapes.size(corners)
    return length > 2.5 * height


def _long(found: list[Found]) -> list[Found]:
    return [each for each in found if _is_long(each.corners)]


def _joined(better: list[Found], others: list[Found], shape: Sequence[int]) -> list[Found]:
    taken = shapes.mask(shape, (each.corners for each in better))
    return better + [each for each in others if shapes.share_inside(taken, each.corners) < 0.3]


def _at(rgb: Pixels, scale: float, turn: float) -> list[Found]:
    height, width = rgb.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    seen = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
    # With a border, since text that touches the edge is missed.
    canvas = [
        math.ceil((side + _STRIDE / 2) / _STRIDE) * _STRIDE
        for side in (size[0] * cos + size[1] * sin, size[0] * sin + size[1] * cos)
    ]
    placing = cv2.getRotationMatrix2D((size[0] // 2, size[1] // 2), math.degrees(turn), 1)
    placing[:, 2] += canvas[0] // 2 - size[0] // 2, canvas[1] // 2 - size[1] // 2
    edge = np.median(np.concatenate([seen[0], seen[-1], seen[:, 0], seen[:, -1]]), 0).tolist()
    likelihood = _likelihood(np.asarray(cv2.warpAffine(seen, placing, canvas, borderValue=edge)))
    back = cv2.invertAffineTransform(placing) * [[width / size[0]], [height / size[1]]]
    return [
        Found(shapes.points(cv2.transform(corners[None], back)[0]), certainty)
        for corners, certainty in _lines_in(likelihood)
    ]


def _likelihood(rgb: Pixels) -> Pixels:
    """For each pixel, out of 255."""
    likelihood = np.zeros(rgb.shape[:2], np.uint8)

    def fill(tile: tuple[slice, slice]) -> None:
        top, left = (max(0, side.start - _OVERLAP) for side in tile)
        seen = rgb[top : tile[0].stop + _OVERLAP, left : tile[1].stop + _OVERLAP]
        if any(np.ptp(seen[..., channel]) > _PLAIN_RANGE for channel in range(3)):
            marked = networks.run(networks.load().finder, seen)[0]
            height, width = likelihood[tile].shape
            likelihood[tile] = marked[tile[0].start - top :, tile[1].start - left :][:height, :width] * 255

    networks.in_parallel(
        fill, [(rows, columns) for rows in _cuts(len(rgb)) for columns in _cuts(len(rgb[0]))]
    )
    return likelihood


def _cuts(length: int) -> list[slice]:
    step = math.ceil(length / math.ceil(length / _TILE) / _STRIDE) * _STRIDE
    return [slice(start, start + step) for start in range(0, length, step)]


def _lines_in(likelihood: Pixels) -> list[Found]:
    cores = (likelihood > 255 * _IS_TEXT).astype(np.uint8)
    found = []
    for outline in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (length, height), degrees = cv2.minAreaRect(outline)
        left, top, width, depth = cv2.boundingRect(outline)
        around = likelihood[top : top + depth, left : left + width]
        inside = cv2.fillPoly(np.zeros_like(around), [outline], (1,), offset=(-left, -top))
        certainty = cv2.mean(around, inside)[0] / 255
        if min(length, height) < 1.5 or certainty < IS_A_LINE:
            continue
        length, height = length + 1, height + 1
        degrees = (degrees + 45) % 180 - 45
        if degrees > 45:
            length, height, degrees = height, length, degrees - 90
        if height > 2 * length:
            length, height, degrees = height, length, degrees + 90
        margin = _MARGIN * length * height / (length + height) / 2
        along = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
        right, down = along * (length / 2 + margin), along[::-1] * (-1, 1) * (height / 2 + margin)
        corners = np.array([-right - down, right - down, right + down, down - right]) + np.array([x, y]) + 0.5
        found.append(Found(shapes.points(corners), certainty))
    return found
