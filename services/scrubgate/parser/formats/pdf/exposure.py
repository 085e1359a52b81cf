"""Finds the pixels of a picture that a reader of the page can see."""

# mypy: allow-untyped-calls
from collections.abc import Callable, Iterable
from functools import reduce

from PIL import Image, ImageChops, ImageFilter

from scrubgate.parser.formats.pdf.easel import Grid, filled, where
from scrubgate.parser.formats.pdf.geometry import SQUARE, Box, Matrix, Point, Shape, corners, moved
from scrubgate.parser.formats.pdf.sheet import Placement

_OPAQUE_ALPHA = 216
_THICKEST_LETTER = 4  # In points.
# Between the darkest and the lightest hidden pixel. With less there was nothing to see.
_LEAST_CONTRAST = 48


class Cutout(Shape):
    """The opaque part of a picture, which is decoded only if there is something to look for under it."""

    def __init__(self, matrix: Matrix, alpha: Callable[[], Image.Image | None]) -> None:
        super().__init__([corners(SQUARE, matrix)])
        self._matrix, self._alpha = matrix, alpha

    def contains(self, point: Point) -> bool:
        if not super().contains(point) or (alpha := self._alpha()) is None:
            return False
        to_pixels = Grid(self._matrix, alpha.size).to_pixels
        # Wider than the stroke of a signature.
        for x, y in (moved(point[0] + aside, point[1], to_pixels) for aside in (-1.5, 0, 1.5)):
            column, row = min(alpha.width - 1, max(0, int(x))), min(alpha.height - 1, max(0, int(y)))
            if alpha.crop((column, row, column + 1, row + 1)).tobytes()[0] < _OPAQUE_ALPHA:
                return False
        return True

    def solid(self, grid: Grid) -> Image.Image:
        """Without its letters, whose shapes would otherwise be cut into the picture below."""
        if (alpha := self._alpha()) is None:
            return Image.new("L", grid.size)
        a, b, c, d, _, _ = grid.to_pixels
        blur = ImageFilter.BoxBlur(round(_THICKEST_LETTER / 2 * abs(a * d - b * c) ** 0.5))
        opaque = where(grid.showing(alpha, self._matrix), _OPAQUE_ALPHA, 255)
        return ImageChops.darker(opaque, where(where(opaque.filter(blur), 255, 255).filter(blur), 1, 255))


def is_all_seen(placement: Placement) -> bool:
    box = placement.box
    inner = box.grown(-min(box.width, box.height) / 1000)
    return not placement.covers and all(clip.is_box and clip.box.encloses(inner) for clip in placement.clips)


def seen(placement: Placement, grid: Grid) -> Image.Image:
    """A mask. A pixel of which any part shows counts as seen."""
    content = filled(Shape([corners(SQUARE, placement.matrix)]), placement.clips) + b"1 g "
    content += b"".join(
        filled(each.shape, each.clips) for each in placement.covers if not isinstance(each.shape, Cutout)
    )
    mask = where(grid.drawn(content), 0, 254)
    for cover in placement.covers:
        if isinstance(cover.shape, Cutout):
            pixels = grid.pixels_of(cover.shape.box)
            part = grid.part(pixels)
            unclipped = where(part.drawn(filled(cover.shape, cover.clips)), 0, 0)
            mask.paste(0, pixels, ImageChops.darker(unclipped, cover.shape.solid(part)))
    return mask


def hidden(placements: Iterable[Placement], size: tuple[int, int]) -> Image.Image:
    """What none of them shows, less a rim of one pixel, which a viewer blends into the edge."""
    masks = (seen(each, Grid(each.matrix, size)) for each in placements)
    return where(reduce(ImageChops.lighter, masks).filter(ImageFilter.BoxBlur(1)), 0, 0)


def uncropped(placements: Iterable[Placement], size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The pixels around all that the clips let through."""
    boxes = (Grid(each.matrix, size).pixels_of(each.clipped or each.box) for each in placements)
    left, top, right, bottom = Box.around(corner for box in boxes for corner in (box[:2], box[2:]))
    return int(left), int(top), int(right), int(bottom)


def has_detail(colours: Image.Image, mask: Image.Image) -> bool:
    greys = [grey for grey, count in enumerate(colours.convert("L").histogram(mask)) if count]
    return bool(greys) and greys[-1] - greys[0] >= _LEAST_CONTRAST
