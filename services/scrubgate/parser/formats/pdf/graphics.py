"""The graphics state, and the paths that are drawn in it."""

import math
from dataclasses import dataclass
from itertools import pairwise

from scrubgate.parser.formats.pdf.covers import is_dark
from scrubgate.parser.formats.pdf.fonts import Font
from scrubgate.parser.formats.pdf.geometry import IDENTITY, Box, Matrix, Point, Shape, corners, moved
from scrubgate.parser.formats.pdf.sheet import Colour, Outline, Paint, Sheet, Slot
from scrubgate.parser.formats.pdf.syntax import spelled

_THINNEST_LINE = 0.25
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
    is_unseen: bool = False
    slots: tuple[Slot, ...] = ()
    font: Font | None = None
    size: float = 0
    character_spacing: float = 0
    word_spacing: float = 0
    scaling: float = 100
    leading: float = 0
    rise: float = 0
    mode: float = 0

    def is_opaque(self, ink: Ink) -> bool:
        if (
            ink.alpha < _OPAQUE_ALPHA
            or ink.has_gaps
            or self.is_masked
            or self.is_see_through
            or self.is_unseen
        ):
            return False
        return not self.blends or (self.darkens and is_dark(ink.colour))

    @property
    def blends(self) -> set[str]:
        return {self.blend, self.group_blend} - {"Normal", "Compatible"}

    @property
    def darkens(self) -> bool:
        return bool(self.blends) and self.blends <= {"Multiply", "Darken"}


class Path:
    def __init__(self) -> None:
        self.rings: list[list[Point]] = []
        self.steps: list[list[bytes]] = []
        self.clip_rule = b""
        self._bends: set[tuple[int, int]] = set()

    def add(self, operator: bytes, numbers: list[float], matrix: Matrix) -> None:
        if operator == b"re":
            x, y, width, height = numbers
            self.rings.append(corners((x, y, x + width, y + height), matrix))
        elif operator == b"h":
            if not self.rings:
                return
        elif operator == b"m" or not self.rings:
            self.rings.append([moved(numbers[-2], numbers[-1], matrix)])
        else:
            ring = self.rings[-1]
            points = [moved(x, y, matrix) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
            if operator != b"l":
                self._bends.add((len(self.rings) - 1, len(ring)))
            # To find what a shape covers, a curve's control points are near enough to it.
            ring += ring[-1:] * (operator == b"v") + points + points[-1:] * (operator == b"y")
        if len(self.steps) < len(self.rings):
            self.steps.append([])
        self.steps[-1].append(b" ".join([*map(spelled, numbers), operator]))

    def paint(self, operator: bytes, state: State, sheet: Sheet, owner: int) -> Outline | None:
        """None if it neither draws nor clips."""
        if not self.rings or (operator == b"n" and not self.clip_rule):
            return None
        is_stroked, is_filled = operator[:1] in b"SsBb", operator[:1] in b"fFBb"
        rule = operator if is_filled else self.clip_rule
        shape = Shape(self.rings, even_odd=rule.endswith(b"*"), bends=self._bends)
        a, b, c, d, _, _ = state.matrix
        width = state.line_width * math.sqrt(abs(a * d - b * c))
        is_a_line = is_stroked and not is_filled
        outline = Outline(
            sheet.order,
            shape,
            list(map(Box.around, self.rings)),
            self.steps,
            b" ".join(filter(None, (self.clip_rule, operator))),
            max(width, _THINNEST_LINE) if is_a_line else 0,
            state.clips,
            () if operator == b"n" else state.stroke.colour if is_a_line else state.fill.colour,
            state.is_unseen,
            owner,
            state.slots,
        )
        if operator != b"n":
            sheet.edges += outline.boxes
            sheet.curves += len(self._bends)
        if is_filled and min(shape.box.width, shape.box.height) >= _THINNEST_COVER:
            add_paint(sheet, shape, state, state.fill)
        if is_stroked:
            self._stroke(width / 2, state, sheet)
        sheet.outlines.append(outline)
        if self.clip_rule:
            state.clips += (Shape(self.rings, even_odd=self.clip_rule == b"W*", bends=self._bends),)
        return outline

    def _stroke(self, half: float, state: State, sheet: Sheet) -> None:
        if 2 * half < _THINNEST_MARKER:
            return
        for (x0, y0), (x1, y1) in (pair for ring in self.rings for pair in pairwise(ring)):
            if length := math.hypot(x1 - x0, y1 - y0):
                cos, sin = (x1 - x0) / length, (y1 - y0) / length
                ring = corners((0, -half, length, half), (cos, sin, -sin, cos, x0, y0))
                add_paint(sheet, Shape([ring]), state, state.stroke)


def add_paint(sheet: Sheet, shape: Shape, state: State, ink: Ink) -> None:
    sheet.paints.append(Paint(sheet.order, shape, state.clips, ink.colour, state.is_opaque(ink)))
