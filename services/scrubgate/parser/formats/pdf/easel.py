"""Draws chosen parts of a page into pixels. No page of the source is rendered, so nothing else gets in."""

# mypy: allow-untyped-calls
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pymupdf
from PIL import Image
from pymupdf import mupdf

from scrubgate.parser.formats.pdf.geometry import Box, Matrix, Shape, corners, inverse, times
from scrubgate.parser.formats.pdf.original import LIBRARY_ERRORS, Original
from scrubgate.parser.formats.pdf.syntax import Dict, spelled
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

_MOST_PIXELS = 36_000_000


class Grid(NamedTuple):
    """Pixels on a page."""

    frame: Matrix  # From the unit square, as a picture is placed.
    size: tuple[int, int]

    @classmethod
    def over(cls, box: Box, pixels_per_point: float) -> "Grid":
        width, height = max(box.width, 1), max(box.height, 1)
        scale = min(pixels_per_point, math.sqrt(_MOST_PIXELS / (width * height)), 30_000 / max(width, height))
        size = max(1, round(width * scale)), max(1, round(height * scale))
        return cls((width, 0, 0, height, box.left, box.bottom), size)

    @property
    def to_pixels(self) -> Matrix:
        width, height = self.size
        return times(inverse(self.frame), (width, 0, 0, -height, 0, height))

    def pixels_of(self, box: Box) -> tuple[int, int, int, int]:
        """As Pillow takes a box. It has at least one pixel."""
        left, top, right, bottom = Box.around(corners(box, self.to_pixels))
        width, height = self.size
        x, y = (
            min(max(0, math.floor(left + 0.01)), width - 1),
            min(max(0, math.floor(top + 0.01)), height - 1),
        )
        across, down = min(width, math.ceil(right - 0.01)), min(height, math.ceil(bottom - 0.01))
        return x, y, max(x + 1, across), max(y + 1, down)

    def part(self, pixels: Sequence[int]) -> "Grid":
        left, top, right, bottom = pixels
        frame = times((right - left, 0, 0, top - bottom, left, bottom), inverse(self.to_pixels))
        return Grid(frame, (right - left, bottom - top))

    def showing(self, picture: Image.Image, matrix: Matrix) -> Image.Image:
        """The picture as this matrix places it."""
        a, b, c, d, e, f = times(inverse(self.to_pixels), Grid(matrix, picture.size).to_pixels)
        return picture.transform(
            self.size, Image.Transform.AFFINE, (a, c, e, b, d, f), Image.Resampling.BILINEAR
        )

    def drawn(
        self, content: bytes, original: Original | None = None, fonts: Sequence[Dict] = ()
    ) -> Image.Image:
        """In grey, on white. The content has the page's coordinates, and the fonts /F0, /F1 and so on."""
        width, height = self.size
        try:
            document = pymupdf.open()
            page = document.new_page(width=width, height=height)
            if original and fonts:
                named = {"Font": {f"F{index}": font for index, font in enumerate(fonts)}}
                source = mupdf.pdf_new_indirect(original.pdf, original.added(named).number, 0)
                copy = mupdf.pdf_graft_object(mupdf.pdf_specifics(document.this), source)
                document.xref_set_key(page.xref, "Resources", f"{mupdf.pdf_to_num(copy)} 0 R")
            number = document.get_new_xref()
            document.update_object(number, "<<>>")
            placing = placed(times(self.to_pixels, (1, 0, 0, -1, 0, height)))
            document.update_stream(number, b"%b\n%b" % (placing, content), compress=False)
            page.set_contents(number)
            pixels = page.get_pixmap(colorspace=pymupdf.csGRAY)
        except LIBRARY_ERRORS:
            raise FileFailure(FAILURE_MALFORMED) from None
        return Image.frombytes("L", (pixels.width, pixels.height), pixels.samples)


def placed(matrix: Matrix) -> bytes:
    return b"%.9f %.9f %.9f %.9f %.6f %.6f cm" % tuple(matrix)


def path_of(shape: Shape, rings: Iterable[int] | None = None) -> bytes:
    steps = []
    for number in range(len(shape.rings)) if rings is None else rings:
        for index, point in enumerate(shape.rings[number]):
            if (number, index - 2) in shape.bends:
                operator = b"c"
            elif (number, index) in shape.bends or (number, index - 1) in shape.bends:
                operator = b""
            else:
                operator = b"l" if index else b"m"
            steps.append(b"%b %b %b" % (*map(spelled, point), operator))
    return b" ".join(steps)


def filled(shape: Shape, clips: Iterable[Shape]) -> bytes:
    clipping = b"".join(b"%b W%b n " % (path_of(clip), b"*" * clip.even_odd) for clip in clips)
    return b"q %b%b f%b Q\n" % (clipping, path_of(shape), b"*" * shape.even_odd)


def where(picture: Image.Image, low: int, high: int) -> Image.Image:
    """A mask of the grey pixels from `low` to `high`."""
    return picture.point([255 * (low <= value <= high) for value in range(256)])
