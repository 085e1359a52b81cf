"""Reads by OCR what a page shows and does not spell: outlines, and glyphs with no Unicode value.

They are drawn alone, dark on white, with the real text beside them for its labels. An outline that comes
back untouched stays a path. The others, and the glyphs, return as stencils without what was painted over.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PIL import Image, ImageChops, ImageDraw

from scrubgate.parser.formats.pdf.easel import Grid, path_of, placed, where
from scrubgate.parser.formats.pdf.fonts import Font
from scrubgate.parser.formats.pdf.fresh import Resources, Shared
from scrubgate.parser.formats.pdf.geometry import Bands, Box, corners, moved, times
from scrubgate.parser.formats.pdf.image_objects import stencil_object
from scrubgate.parser.formats.pdf.lettering import UPWARD
from scrubgate.parser.formats.pdf.original import Original
from scrubgate.parser.formats.pdf.outlines import Letter
from scrubgate.parser.formats.pdf.pictures import FORM
from scrubgate.parser.formats.pdf.pixels import file_of, planes_of
from scrubgate.parser.formats.pdf.sheet import Colour, Outline, Sheet, Show, slot_for
from scrubgate.parser.formats.pdf.syntax import spelled
from scrubgate.parser.formats.pdf.text_layer import TextLayer
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import PlacedText

_PIXELS_PER_POINT = 300 / 72
# Ink is never quite black, so whatever is black afterwards was painted.
_LIGHTENED = [40 + value * 215 // 255 for value in range(256)]
_PAINT = 20
_INK = 150
# In points.
_MARGIN = 8
_REACH_OF_A_LABEL = 200
_BLACK = (0.0, 0.0, 0.0)


class Glyph(NamedTuple):
    show: Show
    place: int

    @property
    def box(self) -> Box:
        show, em = self.show, self.show.em
        low, high = (-0.5, 0.5) if show.font.is_vertical else (-0.25, 0.9)
        return Box.around(
            corners((show.starts[self.place], low * em, show.ends[self.place], high * em), show.placed)
        )


_Mark = Letter | Glyph


class Tracer:
    def __init__(self, original: Original, visitor: Visitor, shared: Shared, text_layer: TextLayer) -> None:
        self._original, self._visitor = original, visitor
        self._shared, self._text_layer = shared, text_layer
        self._fonts: dict[Font, int] = {}
        self._answers: dict[bytes, tuple[bytes | None, Sequence[PlacedText]]] = {}

    def read(self, sheet: Sheet, page: Box, letters: list[Letter], glyphs: list[Glyph]) -> None:
        """After the page's real text has been cleaned."""
        marks: list[_Mark] = [*letters, *glyphs]
        beside = _beside(sheet, marks)
        region = Box.joined(mark.box for mark in (*marks, *beside)).within(page) or page
        grid = Grid.over(region.grown(_MARGIN), _PIXELS_PER_POINT)
        file, texts = self._cleaned(grid, [*marks, *beside])
        if file is None:
            for letter in letters:
                letter.drop()
            return
        if not self._visitor.writes:
            return
        painted = where(planes_of(file)[0].convert("L"), 0, _PAINT)
        touched = [letter for letter in letters if painted.crop(grid.pixels_of(letter.box)).getbbox()]
        for letter in touched:
            letter.drop()
        # OCR may find a value of which the real text spells only a part.
        cut = [
            glyph
            for glyph in beside
            if glyph.place not in glyph.show.replaced and _is_painted(glyph, painted, grid)
        ]
        for show, place in cut:
            show.dropped.add(place)
        by_owner: defaultdict[int, list[_Mark]] = defaultdict(list)
        redrawn: list[_Mark] = [*touched, *glyphs, *cut]
        for mark in redrawn:
            by_owner[_source(mark).owner].append(mark)
        for owned in by_owner.values():
            self._redraw(owned, painted, grid)
        self._add_text(marks, texts, grid)

    def _cleaned(self, grid: Grid, marks: list[_Mark]) -> tuple[bytes | None, Sequence[PlacedText]]:
        content, fonts = self._content(marks)

        def chunks() -> Iterator[bytes]:
            yield file_of(self._drawn(grid, content, fonts).point(_LIGHTENED))

        # A letterhead is read once.
        key = hashlib.sha256(
            spelled([*grid.frame, *(self._fonts[font] for font in fonts)]) + content
        ).digest()
        if key not in self._answers:
            cleaned = self._visitor.hand_over(Inner(chunks(), is_page=True))
            self._answers[key] = None if cleaned.chunks is None else b"".join(cleaned.chunks), cleaned.texts
        return self._answers[key]

    def _drawn(self, grid: Grid, content: bytes, fonts: list[Font]) -> Image.Image:
        return grid.drawn(content, self._original, [font.source for font in fonts])

    def _content(self, marks: list[_Mark]) -> tuple[bytes, list[Font]]:
        fonts: dict[Font, int] = {}
        lines = []
        for mark in marks:
            if isinstance(mark, Letter):
                lines.append(_path(mark))
                continue
            show, place = mark
            self._fonts.setdefault(show.font, len(self._fonts))
            matrix = times((1, 0, 0, 1, show.starts[place], 0), show.placed)
            matrix = times(UPWARD, matrix) if show.font.is_vertical else matrix
            number, code = fonts.setdefault(show.font, len(fonts)), spelled(show.glyphs[place].code)
            lines.append(b"BT /F%d %f Tf %b Tm %b Tj ET" % (number, show.size, spelled(matrix)[1:-1], code))
        return b"\n".join(lines), list(fonts)

    def _redraw(self, marks: list[_Mark], painted: Image.Image, grid: Grid) -> None:
        by_colour: defaultdict[Colour, list[_Mark]] = defaultdict(list, {_BLACK: []})
        boxes = Image.new("L", grid.size)
        pen = ImageDraw.Draw(boxes)
        for mark in marks:
            by_colour[tuple(round(each, 2) for each in _source(mark).colour) or _BLACK].append(mark)
            # Wide enough to close the gaps between words. Real text has stand-ins, and needs no box.
            pen.rectangle(grid.pixels_of(mark.box.grown(_MARGIN)), 255)
        resources, lines = Resources(self._shared), []
        for colour, own in by_colour.items():
            ink = where(self._drawn(grid, *self._content(own)), 0, _INK) if own else Image.new("L", grid.size)
            ink.paste(0, mask=painted)
            if colour == _BLACK:
                ink.paste(255, mask=ImageChops.darker(painted, boxes))
            if pixels := ink.getbbox():
                name = resources.name("XObject", stencil_object(ImageChops.invert(ink.crop(pixels))))
                frame = Grid((1, 0, 0, 1, 0, 0), grid.size).part(pixels).frame
                lines.append(b"q %b rg %b %b Do Q" % (spelled(colour)[1:-1], placed(frame), name))
        self._place(marks, grid, resources, b"\n".join(lines))

    def _add_text(self, marks: list[_Mark], texts: Sequence[PlacedText], grid: Grid) -> None:
        near = Bands((mark.box, mark) for mark in marks)
        own = [text for text in texts if len(text.corners) == 8 and near.meeting(_middle_of(text, grid))]
        resources = Resources(self._shared)
        if content := self._text_layer.content(own, resources):
            on_the_page = [mark for mark in marks if not _source(mark).owner]
            self._place(on_the_page or marks[-1:], grid, resources, content)

    def _place(self, marks: list[_Mark], grid: Grid, resources: Resources, content: bytes) -> None:
        last = max(map(_source, marks), key=lambda source: source.order)
        form = self._shared.stream({**FORM, "Resources": resources.used}, content)
        slot_for(last.slots, Box.joined(mark.box for mark in marks)).drawings.append((grid.frame, form))


def _source(mark: _Mark) -> Outline | Show:
    return mark.outline if isinstance(mark, Letter) else mark.show


def _path(letter: Letter) -> bytes:
    shape, width = letter.outline.shape, letter.outline.width
    if not width:
        return b"%b f%b" % (path_of(shape, letter.rings), b"*" * shape.even_odd)
    steps = letter.outline.steps
    rings = (
        path_of(shape, [ring]) + b" h" * steps[ring][-1].endswith((b"h", b"re")) for ring in letter.rings
    )
    return b"%f w %b S" % (width, b" ".join(rings))


def _beside(sheet: Sheet, marks: list[_Mark]) -> list[Glyph]:
    """The real text that may label the marks, or finish a word that they start."""
    near = Bands((mark.box, mark) for mark in marks)
    return [
        Glyph(show, place)
        for show in sheet.shows
        if not (show.is_invisible or show.is_unseen) and near.meeting(_read_with(show))
        for place, glyph in enumerate(show.glyphs)
        if glyph.text.strip() and place not in show.dropped and place not in show.clipped
    ]


def _read_with(show: Show) -> Box:
    reach = _REACH_OF_A_LABEL / show.stretch
    start, end = min(show.starts) - show.em, max(show.ends) + reach
    return Box.around(corners((start, -1.2 * show.em, end, 0.7 * show.em), show.placed))


def _is_painted(glyph: Glyph, painted: Image.Image, grid: Grid) -> bool:
    middle = Box.around([glyph.show.point(glyph.place, 0.5, 0.3)])
    return painted.crop(grid.pixels_of(middle)).getbbox() is not None


def _middle_of(text: PlacedText, grid: Grid) -> Box:
    points = zip(text.corners[::2], text.corners[1::2], strict=True)
    box = Box.around(moved(x, 1 - y, grid.frame) for x, y in points)
    return box.grown(-0.4 * min(box.width, box.height))
