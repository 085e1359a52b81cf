"""Finds the paths of a page that look like letters, or like the bars and squares of a code."""

from collections.abc import Iterator
from dataclasses import dataclass

from scrubgate.parser.formats.pdf.covers import are_alike
from scrubgate.parser.formats.pdf.geometry import Bands, Box, Tiles, corners
from scrubgate.parser.formats.pdf.sheet import Outline, Paint, Sheet

# In points.
_LARGEST_LETTER = 150
_THICKEST_BAR = 6
_SMALLEST_BADGE = 8
# A row of markers in a chart has one shape. A word has several.
_FEWEST_LETTERS_OF_A_WORD, _FEWEST_SHAPES_OF_A_WORD = 4, 3
_FEWEST_LETTERS_OF_A_PAGE, _FEWEST_SHAPES_OF_A_PAGE = 60, 10
_FEWEST_BARS = 20
_INK_OF_A_CODE = (0.3, 0.7)


@dataclass(eq=False, repr=False, slots=True)
class Letter:
    outline: Outline
    rings: list[int]
    box: Box
    points: int  # Zero for a bar or a plain line, which could be anything.

    @property
    def size(self) -> float:
        return max(self.box.width, self.box.height)

    def absorb(self, other: "Letter") -> None:
        self.rings += other.rings
        self.points += other.points

    def drop(self) -> None:
        self.outline.dropped.update(self.rings)


def letters_of(sheet: Sheet) -> list[Letter]:
    """A false find costs only time: whatever OCR does not paint over stays as it is."""
    shapes = [letter for outline in sheet.outlines for letter in _shapes(outline)]
    found = [letter for run in _runs(shapes) if _is_a_word(run) or _is_a_code(run) for letter in run]
    if _is_varied(
        [each for each in shapes if not each.outline.width],
        _FEWEST_LETTERS_OF_A_PAGE,
        _FEWEST_SHAPES_OF_A_PAGE,
    ):
        # Short words too, and those whose letters were not drawn in order.
        in_runs, near = set(found), Tiles((each.box, each) for each in shapes if each.points)
        found = [
            each
            for each in shapes
            if each in in_runs or each.points or any(near.meeting(each.box.grown(_THICKEST_BAR)))
        ]
    near = Tiles((each.box, each) for each in found)
    return [
        each
        for each in found
        if each.size < _SMALLEST_BADGE or not any(_is_behind(each, other) for other in near.meeting(each.box))
    ]


def drop_hidden(letters: list[Letter], sheet: Sheet) -> tuple[list[Letter], bool]:
    """Gives the letters that can be seen, and whether any was covered."""
    own = {letter.outline.order for letter in letters}
    paints = Bands((paint.shape.box, paint) for paint in sheet.paints if paint.order not in own)
    seen, is_any_covered = [], False
    for letter in letters:
        outline = letter.outline
        is_covered = _is_covered(letter, paints.meeting(letter.box))
        is_any_covered |= is_covered
        if is_covered or outline.is_unseen or not all(clip.box.meets(letter.box) for clip in outline.clips):
            letter.drop()
        else:
            seen.append(letter)
    return seen, is_any_covered


def _shapes(outline: Outline) -> list[Letter]:
    """A ring joins the one that it lies in, as the holes of a `B` do, whichever is drawn first."""
    letters: list[Letter] = []
    for number, (ring, box) in enumerate(zip(outline.shape.rings, outline.boxes, strict=True)):
        if len(ring) < 2 or max(box.width, box.height) > _LARGEST_LETTER:
            continue
        is_plain = len(ring) == 2 or set(ring) <= set(corners(box))
        is_a_bar = min(box.width, box.height) <= _THICKEST_BAR and not outline.is_clip
        letter = Letter(outline, [number], box, 0 if is_plain else len(ring))
        if letters and letters[-1].box.encloses(box):
            letters[-1].absorb(letter)
        elif not is_plain or is_a_bar or len(ring) == 2:
            while letters and box.encloses(letters[-1].box):
                letter.absorb(letters.pop())
            letters.append(letter)
    return letters


def _runs(shapes: list[Letter]) -> Iterator[list[Letter]]:
    """Shapes that are drawn one after another, each near one of the last few."""
    run: list[Letter] = []
    for shape in shapes:
        if run and not any(_follows(shape, each) for each in run[-3:]):
            yield run
            run = []
        run.append(shape)
    yield run


def _follows(shape: Letter, before: Letter) -> bool:
    are_bars = not (shape.points or before.points)  # The next row of a code starts at its other side.
    reach = _LARGEST_LETTER if are_bars else 1.5 * max(shape.size, before.size)
    return before.box.grown(reach).meets(shape.box)


def _is_varied(shapes: list[Letter], fewest: int, fewest_shapes: int) -> bool:
    points = [each.points for each in shapes if each.points]
    return len(points) >= fewest and len(set(points)) >= fewest_shapes


def _is_a_word(run: list[Letter]) -> bool:
    return _is_varied(run, _FEWEST_LETTERS_OF_A_WORD, _FEWEST_SHAPES_OF_A_WORD)


def _is_a_code(run: list[Letter]) -> bool:
    bars = [each for each in run if not each.points]
    if len(bars) < _FEWEST_BARS:
        return False
    ink = sum(each.box.grown(each.outline.width / 2).area for each in bars)
    area = Box.joined(each.box for each in bars).area
    return (
        len({each.outline.colour for each in bars}) == 1
        and _INK_OF_A_CODE[0] * area < ink < _INK_OF_A_CODE[1] * area
    )


def _is_behind(shape: Letter, other: Letter) -> bool:
    """A badge or a button, which would blot out its own label."""
    return (
        other.outline.order > shape.outline.order
        and other.outline.colour != shape.outline.colour
        and shape.box.encloses(other.box.grown(other.size / 20))
    )


def _is_covered(letter: Letter, near: list[Paint]) -> bool:
    outline = letter.outline
    points = corners(letter.box.grown(-min(letter.box.width, letter.box.height) / 5))
    for paint in reversed(near):
        if all(map(paint.contains, points)):
            if paint.order < outline.order:
                return paint.is_opaque and are_alike(paint.colour, outline.colour)
            if paint.is_opaque:
                return True
    return False
