"""Four-cornered shapes on a picture."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.uint8]
Points = NDArray[np.float32]
# Four points as x, y. Of text: top left, top right, bottom right and bottom left, as it is read.
Quad = Sequence[Sequence[float]]

_FRACTION_BITS = 2


def points(quad: ArrayLike) -> Points:
    return np.asarray(quad, np.float32)


def stored(corners: Points) -> Quad:
    return [[round(float(x), 1), round(float(y), 1)] for x, y in corners]


def size(quad: Quad | Points) -> tuple[float, float]:
    """Along the text, and across it."""
    return math.dist(quad[0], quad[1]), math.dist(quad[0], quad[3])


def angle(quad: Quad | Points) -> float:
    return math.atan2(quad[1][1] - quad[0][1], quad[1][0] - quad[0][0])


def stretch(quad: Quad | Points, start: float, end: float) -> Points:
    """The part between two shares of its length."""
    first, second, third, last = points(quad)
    top, bottom = second - first, third - last
    return points([first + start * top, first + end * top, last + end * bottom, last + start * bottom])


def grown(quad: Quad | Points, along: float, across: float) -> Points:
    corners = points(quad)
    length, height = size(corners)
    right = (corners[1] - corners[0]) * along / max(length, 1e-3)
    down = (corners[3] - corners[0]) * across / max(height, 1e-3)
    return points(corners + np.array([-right - down, right - down, right + down, down - right]))


def shared_area(one: Quad | Points, other: Quad | Points) -> float:
    first, second = points(one), points(other)
    if (first.min(0) >= second.max(0)).any() or (second.min(0) >= first.max(0)).any():
        return 0
    return float(cv2.intersectConvexConvex(first, second)[0])


def fill(pixels: Pixels, quads: Iterable[Quad | Points], colour: Sequence[int]) -> None:
    for quad in quads:
        corners = np.rint(points(quad) * (1 << _FRACTION_BITS)).astype(np.int32)
        cv2.fillConvexPoly(pixels, corners, tuple(colour), shift=_FRACTION_BITS)


def mask(shape: Sequence[int], quads: Iterable[Quad | Points]) -> Pixels:
    inside = np.zeros(shape[:2], np.uint8)
    fill(inside, quads, [1])
    return inside


def share_inside(inside: Pixels, quad: Quad | Points) -> float:
    """How much of the quad's middle line lies on the mask."""
    return float(along_middle(inside, quad, np.linspace(0.02, 0.98, 49)).mean())


def along_middle(
    inside: Pixels, quad: Quad | Points, shares: Sequence[float] | NDArray[np.float64]
) -> Pixels:
    corners = points(quad)
    start, end = (corners[0] + corners[3]) / 2, (corners[1] + corners[2]) / 2
    x, y = (start + np.outer(shares, end - start)).astype(int).T
    found: Pixels = inside[y.clip(0, inside.shape[0] - 1), x.clip(0, inside.shape[1] - 1)]
    return found
