"""The graphics state, and the paths that are drawn in it."""

import math
from dataclasses import dataclass
from itertools import pairwise

from scrubgate.parser.formats.pdf.covers import is_dark
from scrubgate.parser.formats.pdf.fonts import Font
from scrubgate.parser.formats.pdf.geometry import IDENTITY, Box, Matrix, Point, Shape, corners, moved
from scrubgate.parser.formats.pdf.sheet import Colour, Paint, Sheet

_THINNEST_COVER = 1.5
_THINNEST_MARKER = 3
_OPAQUE_ALPHA = 0.85


@dataclass(slots=True)
class Ink:
    colour: Colour = (0, 0, 0)
    space: str = "DeviceGray"
    alpha: float = 1
    has_gaps: bool = False


@dataclass(slots=True)
class State:
    fill: Ink
    stroke: Ink
    matrix: Matrix = IDENTITY
    clips: tuple[Shape, ...] = ()
    line_width: float = 1
    blend: str = "Normal"
    is_masked: bool = False
    # Of the group or the layer around this stream, which nothing inside can undo.
    group_blend: str = "Normal"
    is_see_through: bool = False
    font: Font | None = None
    size: float = 0
    character_spacing: float = 0
    word_spacing: float = 0
    scaling: float = 100
    leading: float = 0
    rise: float = 0
    mode: float = 0

    def is_opaque(self, ink: Ink) -> bool:
        if ink.alpha < _OPAQUE_ALPHA or ink.has_gaps or self.is_masked or self.is_see_through:
            return False
        blends = {self.blend, self.group_blend} - {"Normal", "Compatible"}
        return not blends or (blends <= {"Multiply", "Darken"} and is_dark(ink.colour))


class Path:
    def __init__(self) -> None:
        self.rings: list[list[Point]] = []
        self.curves = 0
        self.clip_rule = b""

    def add(self, operator: bytes, numbers: list[float], matrix: Matrix) -> None:
        if operator == b"re":
            x, y, width, height = numbers
            self.rings.append(corners((x, y, x + width, y + height), matrix))
        elif operator == b"m" or not self.rings:
            self.rings.append([moved(numbers[-2], numbers[-1], matrix)])
        else:
            # A curve's control points are near enough to it.
            self.rings[-1] += [moved(x, y, matrix) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
            self.curves += operator != b"l"

    def paint(self, operator: bytes, state: State, sheet: Sheet) -> None:
        if self.rings and operator != b"n":
            sheet.edges += map(Box.around, self.rings)
            sheet.curves += self.curves
            if operator not in (b"S", b"s"):
                shape = Shape(self.rings, even_odd=operator.endswith(b"*"))
                if min(shape.box.width, shape.box.height) >= _THINNEST_COVER:
                    add_paint(sheet, shape, state, state.fill)
            if operator[:1] in b"SsBb":
                self._stroke(state, sheet)
        if self.rings and self.clip_rule:
            state.clips += (Shape(self.rings, even_odd=self.clip_rule == b"W*"),)

    def _stroke(self, state: State, sheet: Sheet) -> None:
        a, b, c, d, _, _ = state.matrix
        half = state.line_width * math.sqrt(abs(a * d - b * c)) / 2
        if 2 * half < _THINNEST_MARKER:
            return
        for (x0, y0), (x1, y1) in (pair for ring in self.rings for pair in pairwise(ring)):
            if length := math.hypot(x1 - x0, y1 - y0):
                cos, sin = (x1 - x0) / length, (y1 - y0) / length
                ring = corners((0, -half, length, half), (cos, sin, -sin, cos, x0, y0))
                add_paint(sheet, Shape([ring]), state, state.stroke)


def add_paint(sheet: Sheet, shape: Shape, state: State, ink: Ink) -> None:
    sheet.paints.append(Paint(sheet.order, shape, state.clips, ink.colour, state.is_opaque(ink)))
