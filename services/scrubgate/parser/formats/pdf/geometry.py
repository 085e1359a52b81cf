"""Matrices and outlines, in a page's default coordinates."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import product
from typing import Generic, NamedTuple, TypeVar

Point = tuple[float, float]
Matrix = Sequence[float]
IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)
SQUARE = (0, 0, 1, 1)

_Item = TypeVar("_Item")
_BAND_HEIGHT = 16
_OUTERMOST_BAND = 200


def times(first: Matrix, then: Matrix) -> Matrix:
    a, b, c, d, e, f = first
    g, h, i, j, k, m = then
    return (a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + m)


def is_flat(matrix: Matrix) -> bool:
    """Whether it leaves what it places no area."""
    return abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]) < 1e-12


def inverse(matrix: Matrix) -> Matrix:
    a, b, c, d, e, f = matrix
    area = a * d - b * c or 1
    return d / area, -b / area, -c / area, a / area, (c * f - d * e) / area, (b * e - a * f) / area


def moved(x: float, y: float, matrix: Matrix) -> Point:
    return x * matrix[0] + y * matrix[2] + matrix[4], x * matrix[1] + y * matrix[3] + matrix[5]


def corners(box: Sequence[float], matrix: Matrix = IDENTITY) -> list[Point]:
    left, bottom, right, top = box
    return [moved(x, y, matrix) for x, y in ((left, bottom), (right, bottom), (right, top), (left, top))]


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, points: Iterable[Point]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @classmethod
    def joined(cls, boxes: Iterable["Box"]) -> "Box":
        return cls.around(corner for box in boxes for corner in (box[:2], box[2:]))

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.bottom - by, self.right + by, self.top + by)

    def within(self, other: "Box") -> "Box | None":
        box = Box(
            max(self[0], other[0]), max(self[1], other[1]), min(self[2], other[2]), min(self[3], other[3])
        )
        return box if box.width > 0 and box.height > 0 else None

    def meets(self, other: "Box") -> bool:
        return self[0] <= other[2] and other[0] <= self[2] and self[1] <= other[3] and other[1] <= self[3]

    def encloses(self, other: "Box") -> bool:
        return self[0] <= other[0] and other[2] <= self[2] and self[1] <= other[1] and other[3] <= self[3]

    def contains(self, point: Point) -> bool:
        return self[0] <= point[0] <= self[2] and self[1] <= point[1] <= self[3]


class Shape:
    __slots__ = ("bends", "box", "even_odd", "is_box", "rings")

    def __init__(
        self, rings: list[list[Point]], *, even_odd: bool = False, bends: Container[tuple[int, int]] = ()
    ) -> None:
        self.bends = bends  # The ring and the index of each curve's first control point.
        self.rings, self.even_odd = rings, even_odd
        self.box = box = Box.around(point for ring in rings for point in ring)
        self.is_box = len(rings) == 1 and set(rings[0]) == {(x, y) for x in box[::2] for y in box[1::2]}

    def contains(self, point: Point) -> bool:
        if not self.box.contains(point):
            return False
        if self.is_box:
            return True
        x, y = point
        winding = 0
        for ring in self.rings:
            for (x0, y0), (x1, y1) in zip(ring, ring[1:] + ring[:1], strict=True):
                if (y0 <= y) != (y1 <= y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0):
                    winding += 1 if y1 > y0 else -1
        return bool(winding % 2 if self.even_odd else winding)


class Bands(Generic[_Item]):
    """Finds the few items near a line of text among the thousands that a page may have."""

    def __init__(self, items: Iterable[tuple[Box, _Item]]) -> None:
        self._items = list(items)
        self._bands: defaultdict[int, list[int]] = defaultdict(list)
        for index, (box, _) in enumerate(self._items):
            for band in _bands_of(box):
                self._bands[band].append(index)

    def meeting(self, box: Box) -> list[_Item]:
        """In the order given."""
        near = {index for band in _bands_of(box) for index in self._bands.get(band, ())}
        return [item for other, item in map(self._items.__getitem__, sorted(near)) if other.meets(box)]


def _bands_of(box: Box) -> range:
    low, high = (int(max(-_OUTERMOST_BAND, min(_OUTERMOST_BAND, y / _BAND_HEIGHT))) for y in box[1::2])
    return range(low, high + 1)


class Tiles(Generic[_Item]):
    """As `Bands`, for small things of which a map or a plot may have a hundred thousand."""

    def __init__(self, items: Iterable[tuple[Box, _Item]]) -> None:
        self._tiles: defaultdict[tuple[int, int], list[tuple[Box, _Item]]] = defaultdict(list)
        for item in items:
            for tile in _tiles_of(item[0]):
                self._tiles[tile].append(item)

    def meeting(self, box: Box) -> Iterator[_Item]:
        """In any order, and some more than once."""
        return (
            item for tile in _tiles_of(box) for other, item in self._tiles.get(tile, ()) if other.meets(box)
        )


def _tiles_of(box: Box) -> Iterator[tuple[int, int]]:
    return product(_bands_of(Box(0, box.left, 0, box.right)), _bands_of(box))
