"""Pictures, which go back through the queue. Each is drawn through a form that is filled in at the end."""

# mypy: allow-untyped-calls
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pymupdf

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.original import LIBRARY_ERRORS, Original
from scrubgate.parser.formats.pdf.sheet import Colour
from scrubgate.parser.formats.pdf.syntax import Dict, Ref, spelled
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

MAX_PIXELS = 100_000_000
_MOST_PIXELS_OF_A_SWATCH = 4096
_FORM = {"Type": "XObject", "Subtype": "Form", "BBox": [0, 0, 1, 1]}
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
    is_opaque: bool
    colour: Colour  # Set if it has only one. It is then a box, and is drawn as one.
    aspect: float


class Pictures:
    def __init__(self, original: Original, visitor: Visitor) -> None:
        self._original, self._visitor = original, visitor
        self._pictures: dict[Ref, Picture] = {}
        self._inline: dict[tuple[bytes, bytes], Ref] = {}

    def of(self, source: Ref, aspect: float) -> Picture:
        if source not in self._pictures:
            get = self._original.get
            is_opaque = not any(get(source, key) for key in ("ImageMask", "SMask", "Mask", "SMaskInData"))
            colour = self._only_colour(source) if is_opaque else ()
            self._pictures[source] = Picture(Node(), is_opaque, colour, aspect)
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
                picture.node.fill(_FORM, b"%.3f %.3f %.3f rg 0 0 1 1 re f" % picture.colour)
                continue
            cleaned = self._visitor.hand_over(Inner(self._file(source), essential=essential))
            if cleaned.chunks is None:
                self._draw_note(picture)
            else:
                resources = {"XObject": {"R0": _image(b"".join(cleaned.chunks))}}
                picture.node.fill({**_FORM, "Resources": resources}, b"/R0 Do")

    def _draw_note(self, picture: Picture) -> None:
        """The note keeps its proportions, and lets what was seen through a picture be seen through it."""
        width = min(1, 1.5 / max(picture.aspect, 0.001))
        height = min(1, max(picture.aspect, 0.001) / 1.5)
        resources = {"XObject": {"R0": self._note}, "ExtGState": {"R1": {"BM": "Darken"}}}
        place = b"%.4f 0 0 %.4f %.4f %.4f cm" % (width, height, (1 - width) / 2, (1 - height) / 2)
        picture.node.fill({**_FORM, "Resources": resources}, b"/R1 gs .91 g 0 0 1 1 re f %b /R0 Do" % place)

    @cached_property
    def _note(self) -> Node:
        return _image(HELD_PICTURE)

    def _pixel_count(self, source: Any) -> float:
        return self._original.number(source, "Width") * self._original.number(source, "Height")

    def _only_colour(self, source: Ref) -> Colour:
        if self._pixel_count(source) > _MOST_PIXELS_OF_A_SWATCH:
            return ()
        try:
            pixels = self._pixels(source)
        except LIBRARY_ERRORS:
            return ()
        return tuple(each / 255 for each in (pixels.pixel(0, 0) * 3)[:3]) if pixels.is_unicolor else ()

    def _file(self, source: Ref) -> Iterator[bytes]:
        mask: Any = self._original.dictionary(source).get("SMask")
        if max(self._pixel_count(source), self._pixel_count(mask)) > MAX_PIXELS:
            raise FileFailure(FAILURE_LIMIT_SIZE)
        is_jpeg = self._original.name(source, "Filter") == "DCTDecode"
        try:
            if is_jpeg and not mask and not self._original.get(source, "Decode"):
                yield self._original.document.xref_stream_raw(source.number)
                return
            pixels = self._pixels(source)
            if self._original.is_stream(mask) and not pixels.alpha:
                alpha = pymupdf.Pixmap(self._original.document, mask.number)
                pixels = pymupdf.Pixmap(pixels, pymupdf.Pixmap(alpha, pixels.width, pixels.height, None))
            yield pixels.tobytes("png")
        except LIBRARY_ERRORS:
            raise FileFailure(FAILURE_MALFORMED) from None

    def _pixels(self, source: Ref) -> Any:
        pixels = pymupdf.Pixmap(self._original.document, source.number)
        if pixels.colorspace is None:  # A stencil: black, where it is not clear.
            black = pymupdf.Pixmap(pymupdf.csGRAY, pixels.irect, False)
            black.clear_with(0)
            return pymupdf.Pixmap(black, pixels)
        return pixels if pixels.colorspace.name == "DeviceGray" else pymupdf.Pixmap(pymupdf.csRGB, pixels)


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
