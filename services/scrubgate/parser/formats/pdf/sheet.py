"""What a page draws, in the order that it draws it."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from scrubgate.parser.formats.pdf.fonts import Font, Glyph
from scrubgate.parser.formats.pdf.fresh import Node, Resources
from scrubgate.parser.formats.pdf.geometry import Box, Matrix, Point, Shape, corners, moved
from scrubgate.parser.formats.pdf.syntax import Dict

if TYPE_CHECKING:
    from scrubgate.parser.formats.pdf.pictures import Picture

Colour = tuple[float, ...]  # Red, green and blue. Empty where it is not known.


class Paint(NamedTuple):
    order: int
    shape: Shape
    clips: tuple[Shape, ...]
    colour: Colour
    is_opaque: bool

    def contains(self, point: Point) -> bool:
        return self.shape.contains(point) and all(clip.contains(point) for clip in self.clips)


@dataclass(eq=False, repr=False, slots=True)
class Slot:
    """A place where something new can be drawn: after a picture, or after a `Q`, which ends some clips."""

    matrix: Matrix
    clips: tuple[Shape, ...]
    drawings: list[tuple[Matrix, Node]] = field(default_factory=list)  # Each from its square to the page.


def slot_for(slots: tuple[Slot, ...], box: Box) -> Slot:
    """The innermost that cuts off no more of the box than the outermost does."""
    inner, given = box.grown(-0.5), len(slots[0].clips)
    return next(
        slot
        for slot in reversed(slots)
        if all(clip.is_box and clip.box.encloses(inner) for clip in slot.clips[given:])
    )


@dataclass(eq=False, repr=False, slots=True)
class Outline:
    """A path, and the operator that ends it."""

    order: int
    shape: Shape
    boxes: list[Box]  # Of each ring, as are the steps.
    steps: list[list[bytes]]
    ending: bytes
    width: float  # Of its line, if it is only stroked.
    clips: tuple[Shape, ...]
    colour: Colour
    is_unseen: bool
    owner: int
    slots: tuple[Slot, ...]
    dropped: set[int] = field(default_factory=set)

    @property
    def is_clip(self) -> bool:
        return self.ending.startswith(b"W")

    def written(self) -> list[bytes]:
        kept = [step for ring, steps in enumerate(self.steps) if ring not in self.dropped for step in steps]
        if kept:
            return [*kept, self.ending]
        return [b"0 0 0 0 re W n"] if self.is_clip else []


@dataclass(eq=False, repr=False, slots=True)
class Placement:
    """A picture, each time that it is drawn."""

    order: int
    picture: "Picture"
    matrix: Matrix
    box: Box
    clips: tuple[Shape, ...]
    colour: Colour  # Of a stencil.
    alpha: float
    is_plain: bool  # Drawn as it is, over what is there.
    can_merge: bool  # Plain, or only see-through or darkening.
    darkens: bool
    owner: int
    slots: tuple[Slot, ...]
    covers: list[Paint] = field(default_factory=list)
    is_page: bool = False
    is_lifted: bool = False  # Hidden, or drawn as part of another picture.

    @property
    def clipped(self) -> Box | None:
        box: Box | None = self.box
        for clip in self.clips:
            box = box and box.within(clip.box)
        return box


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
    is_unseen: bool  # In a hidden layer or annotation.
    owner: int  # Annotations count from 1.
    slots: tuple[Slot, ...]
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
    parts: "list[bytes | Show | Outline | Placement | Slot | Canvas]" = field(default_factory=list)


@dataclass(repr=False)
class Sheet:
    shows: list[Show] = field(default_factory=list)
    paints: list[Paint] = field(default_factory=list)
    edges: list[Box] = field(default_factory=list)
    pictures: list[Placement] = field(default_factory=list)
    outlines: list[Outline] = field(default_factory=list)
    curves: int = 0
    operators: int = 0

    @property
    def order(self) -> int:
        return len(self.shows) + len(self.paints) + len(self.outlines)
