"""A picture of the source as pixels, and as a file for the media service."""

# mypy: allow-untyped-calls
import io
from functools import cached_property
from typing import Any

import pymupdf
from PIL import Image, ImageChops, JpegImagePlugin

from scrubgate.parser.formats.pdf.easel import where
from scrubgate.parser.formats.pdf.original import LIBRARY_ERRORS, Original
from scrubgate.parser.formats.pdf.syntax import Ref
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_PIXELS, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

MAX_PIXELS = 100_000_000
_QUALITY = 80
_LOSSY_FILTERS = {"DCTDecode", "DCT", "JPXDecode"}
_PLAIN_SPACES = {"DeviceGray", "DeviceRGB", "CalGray", "CalRGB", "ICCBased"}
_EXIF_OR_XMP, _START_OF_SCAN = 0xE1, 0xDA


class Stored:
    """An image object."""

    def __init__(self, original: Original, source: Ref) -> None:
        self._original, self._source = original, source
        entries = original.dictionary(source)
        self._mask = next(filter(original.is_stream, (entries.get("SMask"), entries.get("Mask"))), None)
        self._filters = [
            original.name(each) for each in original.array(source, "Filter") or [entries.get("Filter")]
        ]
        # A mask may be finer than its picture, as the letters of a layered scan are.
        width, height = (
            max(1, *(int(original.number(each, side)) for each in (source, self._mask)))
            for side in ("Width", "Height")
        )
        self.size = width, height
        self.is_stencil = bool(original.get(source, "ImageMask"))
        self.is_masked = self.is_stencil or any(
            original.get(source, key) for key in ("SMask", "Mask", "SMaskInData")
        )
        self.is_lossy = not _LOSSY_FILTERS.isdisjoint(self._filters)
        self.is_one_bit = self.is_stencil or original.number(source, "BitsPerComponent") == 1

    def decoded(self) -> tuple[Image.Image, Image.Image | None]:
        """Its colours in grey or RGB, and its alpha. A stencil is black."""
        self.check_size()
        colours, alpha = self._planes(self._source)
        if self._mask:
            grey, stencil = self._planes(self._mask)
            alpha = grey.convert("L") if stencil is None else stencil
        if alpha and alpha.getextrema() == (255, 255):
            alpha = None
        return colours.resize(self.size, Image.Resampling.BILINEAR), alpha and alpha.resize(self.size)

    def check_size(self) -> None:
        if self.size[0] * self.size[1] > MAX_PIXELS:
            raise FileFailure(FAILURE_LIMIT_PIXELS)

    def jpeg(self) -> bytes | None:
        """Its own file, if a viewer of pictures would show what the page does."""
        original, source = self._original, self._source
        space = original.name(
            (original.array(source, "ColorSpace") or [original.get(source, "ColorSpace")])[0]
        )
        is_inverted = any(original.numbers(source, "Decode")[::2])
        if self.is_masked or is_inverted or space not in _PLAIN_SPACES or not self.jpeg_options:
            return None
        if (
            original.get(
                (original.array(source, "DecodeParms") or [original.get(source, "DecodeParms")])[0],
                "ColorTransform",
            )
            == 0
        ):
            return None
        return _without_orientation(original.document.xref_stream_raw(source.number))

    @cached_property
    def jpeg_options(self) -> dict[str, Any]:
        """With its own tables, a JPEG is written again at about its own size and quality."""
        if self._filters != ["DCTDecode"]:
            return {}
        try:
            file = JpegImagePlugin.JpegImageFile(
                io.BytesIO(self._original.document.xref_stream_raw(self._source.number))
            )
        except (*LIBRARY_ERRORS, OSError, SyntaxError):
            return {}
        if file.mode not in ("L", "RGB") or file.size != self.size or not file.quantization:
            return {}
        return {
            "qtables": list(file.quantization.values()),
            "subsampling": JpegImagePlugin.get_sampling(file),
        }

    def _planes(self, source: Ref) -> tuple[Image.Image, Image.Image | None]:
        try:
            pixels = pymupdf.Pixmap(self._original.document, source.number)
            size = pixels.width, pixels.height
            if pixels.colorspace is None:
                return Image.new("L", size), Image.frombytes("L", size, pixels.samples)
            if pixels.colorspace.name not in ("DeviceGray", "DeviceRGB"):
                pixels = pymupdf.Pixmap(pymupdf.csRGB, pixels)
        except LIBRARY_ERRORS:
            raise FileFailure(FAILURE_MALFORMED) from None
        finally:
            pymupdf.TOOLS.store_shrink(100)  # Or MuPDF keeps every page of a scan.
        mode = "L" if pixels.colorspace.n == 1 else "RGB"
        if not pixels.alpha:
            return Image.frombytes(mode, size, pixels.samples), None
        both = Image.frombytes(f"{mode}a", size, pixels.samples).convert(f"{mode}A")
        return both.convert(mode), both.getchannel("A")


def simplest(colours: Image.Image) -> Image.Image:
    """The same pixels in one bit, in grey or in RGB."""
    if colours.mode == "RGB":
        red, *others = colours.split()
        if any(ImageChops.difference(red, other).getbbox() for other in others):
            return colours
        colours = red
    return one_bit(colours) if colours.mode == "L" and not any(colours.histogram()[1:255]) else colours


def one_bit(picture: Image.Image) -> Image.Image:
    return picture.convert("L").convert("1", dither=Image.Dither.NONE)


def file_of(
    colours: Image.Image, alpha: Image.Image | None = None, jpeg: dict[str, Any] | None = None
) -> bytes:
    """A JPEG if options are given for one and nothing is see-through, and otherwise a PNG."""
    file, picture = io.BytesIO(), simplest(colours)
    if alpha:
        picture = picture.convert("RGBA" if picture.mode == "RGB" else "LA")
        picture.paste("white", mask=where(alpha, 0, 0))
        picture.putalpha(alpha)
    if jpeg is None or picture.mode not in ("L", "RGB"):
        picture.save(file, "PNG", compress_level=1)
    else:
        picture.save(file, "JPEG", optimize=True, **(jpeg or {"quality": _QUALITY}))
    return file.getvalue()


def planes_of(file: bytes) -> tuple[Image.Image, Image.Image | None]:
    picture = Image.open(io.BytesIO(file), formats=("PNG", "JPEG"))
    alpha = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
    return picture.convert("L" if picture.mode in ("1", "L", "LA") else "RGB"), alpha


def _without_orientation(jpeg: bytes) -> bytes | None:
    """A PDF viewer pays it no heed, and the media service would."""
    kept, position = [jpeg[:2]], 2
    while len(head := jpeg[position : position + 4]) == 4 and head[0] == 0xFF and head[1] != 0xFF:
        if head[1] == _START_OF_SCAN:
            return b"".join([*kept, jpeg[position:]])
        end = position + 2 + int.from_bytes(head[2:])
        kept += [jpeg[position:end]] * (head[1] != _EXIF_OR_XMP)
        position = end
    return None
