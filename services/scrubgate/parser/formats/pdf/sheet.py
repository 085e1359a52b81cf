"""What a page draws, in the order that it draws it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from scrubgate.parser.formats.pdf.fonts import Font, Glyph
from scrubgate.parser.formats.pdf.fresh import Resources
from scrubgate.parser.formats.pdf.geometry import Box, Matrix, Point, Shape, corners, moved
from scrubgate.parser.formats.pdf.syntax import Dict

Colour = tuple[float, ...]  # Red, green and blue. Empty where it is not known.


class Paint(NamedTuple):
    order: int
    shape: Shape
    clips: tuple[Shape, ...]
    colour: Colour
    is_opaque: bool

    def contains(self, point: Point) -> bool:
        return self.shape.contains(point) and all(clip.contains(point) for clip in self.clips)


class StandIn(NamedTuple):
    text: str
    room: float  # On the page, along the line.


@dataclass(eq=False, repr=False, slots=True)
class Show:
    """The glyphs of one operator. Its own space has the line along x, even where the font is vertical."""

    order: int
    font: Font
    size: float
    spacing: tuple[float, float]  # Of characters and of words.
    glyphs: list[Glyph]
    starts: list[float]
    ends: list[float]
    kerning: dict[int, float]  # Before the glyph of that index.
    matrix: Matrix  # To the space of its stream.
    placed: Matrix  # To the page.
    clips: tuple[Shape, ...]
    colour: Colour
    is_invisible: bool
    owner: int  # Annotations count from 1.
    # Deleted without being read.
    dropped: set[int] = field(default_factory=set)
    # Read, since they may be the end of a value that shows, and then deleted.
    clipped: set[int] = field(default_factory=set)
    replaced: set[int] = field(default_factory=set)
    stand_ins: dict[int, StandIn] = field(default_factory=dict)

    @property
    def em(self) -> float:
        return self.size * self.font.em

    @property
    def stretch(self) -> float:
        return math.hypot(self.placed[0], self.placed[1])

    @property
    def box(self) -> Box:
        return Box.around(corners((min(self.starts), 0, max(self.ends), 0.7 * self.em), self.placed))

    def point(self, index: int, along: float, height: float) -> Point:
        start, end = self.starts[index], self.ends[index]
        return moved(start + along * (end - start), height * self.em, self.placed)


@dataclass(repr=False)
class Canvas:
    """One content stream. A form is a canvas each time it is drawn, since its text may differ in fate."""

    header: Dict
    resources: Resources
    parts: "list[bytes | Show | Canvas]" = field(default_factory=list)


@dataclass(repr=False)
class Sheet:
    shows: list[Show] = field(default_factory=list)
    paints: list[Paint] = field(default_factory=list)
    edges: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    curves: int = 0
    operators: int = 0

    @property
    def order(self) -> int:
        return len(self.shows) + len(self.paints)
