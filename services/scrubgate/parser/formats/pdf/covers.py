"""Finds the text that a reader of the page cannot see because something was done to hide it."""

from scrubgate.parser.formats.pdf.geometry import Bands, Box, Point
from scrubgate.parser.formats.pdf.sheet import Colour, Paint, Sheet, Show

# In ems above the baseline. A line that strikes a word through covers neither both, nor does an underline.
_HEIGHTS = (0.15, 0.5)
_SAME_COLOUR = 0.1


def mark_hidden(sheet: Sheet) -> list[Point]:
    """Gives the place of each letter that is covered."""
    paints = Bands((paint.shape.box, paint) for paint in sheet.paints)
    covered: list[Point] = []
    for show in sheet.shows:
        box = show.box
        _mark_clipped(show, box)
        near = paints.meeting(box) if sheet.paints else []
        if not any(paint.is_opaque and (paint.order > show.order or _hides(paint, show)) for paint in near):
            continue
        for index, glyph in enumerate(show.glyphs):
            points = [show.point(index, 0.5, height) for height in _HEIGHTS]
            if all(_is_covered(show, point, near) for point in points):
                show.dropped.add(index)
                covered += points[:1] if glyph.text != " " else []
    return covered


def _mark_clipped(show: Show, box: Box) -> None:
    for clip in show.clips:
        if not (clip.is_box and clip.box.encloses(box)):
            for index in range(len(show.glyphs)):
                points = (
                    show.point(index, along, height) for along in (0.1, 0.9) for height in (0, 0.3, 0.7)
                )
                if not any(map(clip.contains, points)):
                    show.clipped.add(index)


def _is_covered(show: Show, point: Point, near: list[Paint]) -> bool:
    for paint in reversed(near):
        if paint.order > show.order:
            if paint.is_opaque and paint.contains(point):
                return True
        elif paint.contains(point):
            return paint.is_opaque and _hides(paint, show)
    return False


def _hides(background: Paint, show: Show) -> bool:
    """Black on a black box, as a highlighter leaves it. Invisible text is under whatever is black."""
    if show.is_invisible:
        return is_dark(background.colour)
    return are_alike(background.colour, show.colour)


def are_alike(one: Colour, other: Colour) -> bool:
    return bool(one and other) and all(abs(a - b) <= _SAME_COLOUR for a, b in zip(one, other, strict=True))


def is_dark(colour: Colour) -> bool:
    return bool(colour) and max(colour) <= 2 * _SAME_COLOUR


def rgb(components: list[float]) -> Colour:
    match components:
        case [grey]:
            return (grey, grey, grey)
        case [_, _, _]:
            return tuple(components)
        case [*inks, black] if len(inks) == 3:
            return tuple(1 - min(1, ink + black) for ink in inks)
    return ()
