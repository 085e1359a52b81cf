"""Pictures that a reader sees as one: strips, tiles, the layers of a scan, or a bitmap for each letter."""

import math
from collections.abc import Iterator
from itertools import groupby

from PIL import Image, ImageChops

from scrubgate.parser.formats.pdf import exposure
from scrubgate.parser.formats.pdf.easel import Grid, where
from scrubgate.parser.formats.pdf.geometry import Bands, Box
from scrubgate.parser.formats.pdf.pixels import one_bit
from scrubgate.parser.formats.pdf.sheet import Paint, Placement, slot_for

_SEAM = 1.0  # In points, as a gap or as an overlap.
_TALLEST_LETTER = 40
_PIXELS_PER_POINT = (1, 600 / 72)


class Mosaic:
    def __init__(self, pieces: list[Placement], paints: Bands[Paint], *, is_scan: bool) -> None:
        self.pieces = pieces
        self.box = Box.joined(piece.clipped or piece.box for piece in pieces)
        largest = max(pieces, key=lambda piece: piece.box.area)
        self.is_lossy = largest.picture.stored.is_lossy
        # A small, fine logo should not set the size of a whole page.
        finest = max(
            _pixels_per_point(piece)
            for piece in pieces
            if piece.picture.stored.is_stencil or piece.box.area >= largest.box.area / 10
        )
        self.grid = Grid.over(self.box, min(max(finest, _PIXELS_PER_POINT[0]), _PIXELS_PER_POINT[1]))
        own = {piece.order for piece in pieces}
        has_a_fill_between = any(
            paint.is_opaque and pieces[0].order < paint.order < piece.order and paint.order not in own
            for piece in pieces
            for paint in paints.meeting(piece.box.grown(-_SEAM / 2))
        )
        self.slot = slot_for(pieces[-1 if has_a_fill_between else 0].slots, self.box)
        self._is_on_paper = is_scan and not has_a_fill_between
        self.has_erased = False

    def composed(self) -> tuple[Image.Image, Image.Image | None]:
        """Its colours and its alpha."""
        whole = Image.new("RGBA", self.grid.size, (255, 255, 255, 255 * self._is_on_paper))
        for piece in self.pieces:
            pixels = self.grid.pixels_of(piece.box)
            layer = self._layer(piece, self.grid.part(pixels))
            if piece.darkens:
                below = Image.alpha_composite(Image.new("RGBA", layer.size, "white"), whole.crop(pixels))
                layer = ImageChops.multiply(layer, below)
            whole.alpha_composite(layer, pixels[:2])
        colours, alpha = whole.convert("RGB"), whole.getchannel("A")
        is_grey = colours.getchannel("R") == colours.getchannel("G") == colours.getchannel("B")
        if is_grey and all(
            piece.picture.stored.is_one_bit and not any(piece.colour) for piece in self.pieces
        ):
            colours = one_bit(colours)
        return colours, None if alpha.getextrema() == (255, 255) else alpha

    def _layer(self, piece: Placement, grid: Grid) -> Image.Image:
        colours, alpha = piece.picture.stored.decoded()
        layer = colours.convert("RGBA")
        if piece.colour:
            layer.paste(tuple(round(255 * each) for each in piece.colour), (0, 0, *layer.size))
        layer.putalpha(alpha or 255)
        layer = grid.showing(layer, piece.matrix)
        alpha = layer.getchannel("A").point([round(value * min(1, piece.alpha)) for value in range(256)])
        if not exposure.is_all_seen(piece):
            seen = exposure.seen(piece, grid)
            self.has_erased |= exposure.has_detail(layer, ImageChops.subtract(where(alpha, 1, 255), seen))
            alpha = ImageChops.darker(alpha, seen)
        layer.putalpha(alpha)
        return layer


def groups(placements: list[Placement], *, is_scan: bool) -> Iterator[list[Placement]]:
    """On a scan, every picture belongs to the page as soon as any two touch."""
    candidates = [
        each for each in placements if each.clipped and (each.is_plain or (is_scan and each.can_merge))
    ]
    for owner, owned in groupby(candidates, lambda each: each.owner):
        pieces = list(owned)
        near = Bands((piece.box, piece) for piece in pieces)
        if is_scan and not owner and any(len(near.meeting(piece.box.grown(_SEAM))) > 1 for piece in pieces):
            yield from [pieces] * _has_detail(pieces)
            continue
        waiting = dict.fromkeys(reversed(pieces))
        while waiting:
            group = [waiting.popitem()[0]]
            for piece in group:
                for other in near.meeting(piece.box.grown(_reach(piece))):
                    if other in waiting and _continues(piece, other):
                        del waiting[other]
                        group.append(other)
            if len(group) > 1 and _has_detail(group):
                yield sorted(group, key=lambda each: each.order)


def _has_detail(pieces: list[Placement]) -> bool:
    return not all(piece.picture.colour for piece in pieces)


def _is_a_letter(piece: Placement) -> bool:
    return piece.picture.stored.is_one_bit and piece.box.height <= _TALLEST_LETTER


def _reach(piece: Placement) -> float:
    return max(_SEAM, 2 * piece.box.height * _is_a_letter(piece))


def _continues(piece: Placement, other: Placement) -> bool:
    if _is_a_letter(piece) and _is_a_letter(other):
        return True
    are_layers = piece.box.grown(_SEAM).encloses(other.box) and other.box.grown(_SEAM).encloses(piece.box)
    if are_layers and max(piece, other, key=lambda each: each.order).picture.stored.is_masked:
        return True
    # A printer's driver may draw the same strips overlapping, and clip each to its band.
    common = (piece.clipped or piece.box).grown(_SEAM).within(other.clipped or other.box)
    return common is not None and min(common.width, common.height) <= 3 * _SEAM


def _pixels_per_point(piece: Placement) -> float:
    a, b, c, d, _, _ = piece.matrix
    width, height = piece.picture.stored.size
    return max(width / math.hypot(a, b), height / math.hypot(c, d))
