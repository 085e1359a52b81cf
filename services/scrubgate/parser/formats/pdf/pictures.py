"""Pictures, which go back through the queue. Each is drawn through a form that is filled in at the end."""

# mypy: allow-untyped-calls
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import pymupdf

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.pdf.copier import Copier
from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.geometry import Matrix, Point, Shape, corners, moved
from scrubgate.parser.formats.pdf.original import LIBRARY_ERRORS, Original
from scrubgate.parser.formats.pdf.sheet import Colour
from scrubgate.parser.formats.pdf.syntax import Dict, Ref, spelled
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

MAX_PIXELS = 100_000_000
_MOST_PIXELS_OF_A_SWATCH = 4096
_OPAQUE_ALPHA = 216
_SQUARE = (0, 0, 1, 1)
_FORM = {"Type": "XObject", "Subtype": "Form", "BBox": _SQUARE}
_IN_FULL = {
    "W": "Width",
    "H": "Height",
    "BPC": "BitsPerComponent",
    "CS": "ColorSpace",
    "D": "Decode",
    "DP": "DecodeParms",
    "F": "Filter",
    "IM": "ImageMask",
}


class Picture(NamedTuple):
    node: Node
    colour: Colour  # Set if it has only one. It is then a box, and is drawn as one.
    aspect: float
    layer: Any
    is_stencil: bool
    alpha: Callable[[], Any] | None  # None if it is opaque all over.

    def shape(self, matrix: Matrix) -> Shape:
        return _Cutout(matrix, self.alpha) if self.alpha else Shape([corners(_SQUARE, matrix)])


class _Cutout(Shape):
    """The opaque part of a picture, which is decoded only if there is text to look for under it."""

    def __init__(self, matrix: Matrix, alpha: Callable[[], Any]) -> None:
        super().__init__([corners(_SQUARE, matrix)])
        self._matrix, self._alpha = matrix, alpha

    def contains(self, point: Point) -> bool:
        if not super().contains(point) or (alpha := self._alpha()) is None:
            return False
        inverse = ~pymupdf.Matrix(*self._matrix)
        # Wider than the stroke of a signature.
        for across, up in (moved(point[0] + aside, point[1], inverse) for aside in (-1.5, 0, 1.5)):
            column = min(alpha.width - 1, max(0, int(across * alpha.width)))
            row = min(alpha.height - 1, max(0, int((1 - up) * alpha.height)))
            if alpha.pixel(column, row)[-1] < _OPAQUE_ALPHA:
                return False
        return True


class Pictures:
    def __init__(self, original: Original, copier: Copier, visitor: Visitor) -> None:
        self._original, self._copier, self._visitor = original, copier, visitor
        self._pictures: dict[Ref, Picture] = {}
        self._inline: dict[tuple[bytes, bytes], Ref] = {}
        self._decoded = lru_cache(4)(self._decoded_or_none)

    def of(self, source: Ref, aspect: float) -> Picture:
        if source not in self._pictures:
            get = self._original.get
            is_masked = any(get(source, key) for key in ("ImageMask", "SMask", "Mask", "SMaskInData"))
            colour = self._only_colour(source)
            alpha = partial(self._decoded, source) if is_masked and not colour else None
            layer = self._original.dictionary(source).get("OC")
            node = Node({**_FORM, "OC": self._copier.copy(layer, "layer")})
            self._pictures[source] = Picture(
                node, colour, aspect, layer, bool(get(source, "ImageMask")), alpha
            )
        return self._pictures[source]

    def stored(self, header: Dict, data: bytes, resources: Dict) -> Ref:
        """Makes an object of an inline picture, for MuPDF to decode."""
        header = {_IN_FULL.get(key, key): value for key, value in header.items()} | {"Subtype": "Image"}
        named = self._original.dictionary(resources, "ColorSpace")
        header["ColorSpace"] = named.get(str(header.get("ColorSpace")), header.get("ColorSpace"))
        key = spelled(header | {"Length": len(data)}, lambda ref: ref.number), data
        if key not in self._inline:
            document = self._original.document
            number = document.get_new_xref()
            document.update_object(number, "<<>>")
            document.update_stream(number, data, compress=False)
            document.update_object(number, key[0].decode())
            self._inline[key] = Ref(number)
        return self._inline[key]

    def finish(self, *, essential: bool) -> None:
        for source, picture in self._pictures.items():
            if picture.colour:
                picture.node.fill(picture.node.value, b"%.3f %.3f %.3f rg 0 0 1 1 re f" % picture.colour)
                continue
            cleaned = self._visitor.hand_over(Inner(self._file(source), essential=essential))
            if cleaned.chunks is None:
                self._draw_note(picture)
            else:
                resources = {"XObject": {"R0": _image(b"".join(cleaned.chunks))}}
                picture.node.fill({**picture.node.value, "Resources": resources}, b"/R0 Do")

    def _draw_note(self, picture: Picture) -> None:
        """The note keeps its proportions, and lets what was seen through a picture be seen through it."""
        width = min(1, 1.5 / max(picture.aspect, 0.001))
        height = min(1, max(picture.aspect, 0.001) / 1.5)
        resources = {"XObject": {"R0": self._note}, "ExtGState": {"R1": {"BM": "Darken"}}}
        place = b"%.4f 0 0 %.4f %.4f %.4f cm" % (width, height, (1 - width) / 2, (1 - height) / 2)
        picture.node.fill(
            {**picture.node.value, "Resources": resources}, b"/R1 gs .91 g 0 0 1 1 re f %b /R0 Do" % place
        )

    @cached_property
    def _note(self) -> Node:
        return _image(HELD_PICTURE)

    def _mask(self, source: Ref) -> Any:
        entries = self._original.dictionary(source)
        return next(filter(self._original.is_stream, (entries.get("SMask"), entries.get("Mask"))), None)

    def _pixel_count(self, source: Ref) -> float:
        number = self._original.number
        return max(number(each, "Width") * number(each, "Height") for each in (source, self._mask(source)))

    def _only_colour(self, source: Ref) -> Colour:
        pixels = self._decoded(source) if self._pixel_count(source) <= _MOST_PIXELS_OF_A_SWATCH else None
        if pixels is None or not pixels.is_unicolor or (pixels.alpha and pixels.pixel(0, 0)[-1] < 255):
            return ()
        return tuple(each / 255 for each in (pixels.pixel(0, 0)[: pixels.n - pixels.alpha] * 3)[:3])

    def _file(self, source: Ref) -> Iterator[bytes]:
        original = self._original
        if self._pixel_count(source) > MAX_PIXELS:
            raise FileFailure(FAILURE_LIMIT_SIZE)
        is_jpeg = original.name(source, "Filter") == "DCTDecode"
        if is_jpeg and not self._mask(source) and not original.get(source, "Decode"):
            yield original.document.xref_stream_raw(source.number)
        elif (pixels := self._decoded_or_none(source)) is None:
            raise FileFailure(FAILURE_MALFORMED)
        else:
            yield pixels.tobytes("png")

    def _decoded_or_none(self, source: Ref) -> Any:
        """In grey or RGB, with its mask as alpha."""
        if self._pixel_count(source) > MAX_PIXELS:
            return None
        try:
            pixels = pymupdf.Pixmap(self._original.document, source.number)
            if self._original.get(source, "ImageMask"):
                black = pymupdf.Pixmap(pymupdf.csGRAY, pixels.irect, False)
                black.clear_with(0)
                return pymupdf.Pixmap(black, pixels)
            if pixels.colorspace is None or pixels.colorspace.name != "DeviceGray":
                pixels = pymupdf.Pixmap(pymupdf.csRGB, pixels)
            if (mask := self._mask(source)) and not pixels.alpha:
                alpha = pymupdf.Pixmap(self._original.document, mask.number)
                if alpha.irect != pixels.irect:
                    pixels = pymupdf.Pixmap(pixels, alpha.width, alpha.height, None)
                pixels = pymupdf.Pixmap(pixels, alpha)
        except LIBRARY_ERRORS:
            return None
        return pixels


def _image(file: bytes) -> Node:
    """Pixels alone, so that nothing else of a picture's file comes along."""
    pixels = pymupdf.Pixmap(pymupdf.csRGB, pymupdf.Pixmap(file))
    header = {"Subtype": "Image", "Width": pixels.width, "Height": pixels.height, "BitsPerComponent": 8}
    if not pixels.alpha:
        return Node().fill({**header, "ColorSpace": "DeviceRGB"}, pixels.samples)
    # MuPDF's colours are multiplied by their alpha, which is what a black matte says.
    mask = Node().fill({**header, "ColorSpace": "DeviceGray", "Matte": [0, 0, 0]}, pixels.samples[3::4])
    return Node().fill(
        {**header, "ColorSpace": "DeviceRGB", "SMask": mask}, pymupdf.Pixmap(pixels, 0).samples
    )
