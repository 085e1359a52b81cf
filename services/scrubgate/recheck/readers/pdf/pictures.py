"""An image object as files for the reader of pictures. It may hold nothing but its pixels."""

import io
import struct
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import pikepdf
from PIL import Image, ImageChops, TiffImagePlugin
from PIL.TiffImagePlugin import ROWSPERSTRIP, STRIPBYTECOUNTS, STRIPOFFSETS

from scrubgate.notes import HELD_PICTURE
from scrubgate.recheck.readers.pdf.accounting import unaccounted, unzipped
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

_MAX_PIXELS = 150_000_000
_MODES = {("/DeviceRGB", "8"): "RGB", ("/DeviceGray", "8"): "L", ("/DeviceGray", "1"): "1"}
# Any other key, such as a colour key or an inversion, would show a viewer something else.
_KEYS = {"/Type", "/Subtype", "/Length", "/Filter", "/DecodeParms"}
_KEYS |= {"/Width", "/Height", "/ColorSpace", "/BitsPerComponent", "/ImageMask", "/SMask"}


def files_of(stream: Any) -> Iterator[bytes]:
    colours = _pixels(stream)
    is_jpeg = stream.get("/Filter") == pikepdf.Name.DCTDecode
    if (mask := stream.get("/SMask")) is None:
        yield (
            stream.read_raw_bytes() if is_jpeg else HELD_PICTURE if _is_the_note(colours) else png_of(colours)
        )
        return
    alpha = _pixels(mask)
    is_plain = "/SMask" not in mask and mask.get("/Filter") != pikepdf.Name.DCTDecode
    if not is_plain or alpha.size != colours.size or alpha.mode == "RGB":
        raise _unsupported()
    alpha = alpha.convert("L")
    # Whoever takes the picture out sees what is behind its mask.
    behind = colours.convert("L").histogram(alpha.point([255] + [0] * 255))
    if is_jpeg or sum(map(bool, behind)) > 1:
        yield stream.read_raw_bytes() if is_jpeg else png_of(colours)
    both = colours.convert("RGBA" if colours.mode == "RGB" else "LA")
    both.putalpha(alpha)
    yield png_of(both)


def png_of(picture: Image.Image) -> bytes:
    """As the media service writes one, so that a picture which has passed alone is known by its hash."""
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def _pixels(stream: Any) -> Image.Image:
    if not isinstance(stream, pikepdf.Stream) or not _KEYS.issuperset(stream.keys()):
        raise _unsupported()
    is_stencil = str(stream.get("/ImageMask")) == "True"
    samples = str(stream.get("/ColorSpace")), str(stream.get("/BitsPerComponent"))
    mode = "1" if is_stencil else _MODES.get(samples)
    width, height = stream.get("/Width"), stream.get("/Height")
    if not (mode and isinstance(width, int) and isinstance(height, int) and min(width, height) > 0):
        raise _unsupported()
    if width * height > _MAX_PIXELS:
        raise FileFailure(common_pb2.FAILURE_LIMIT_PIXELS)
    try:
        picture = _decoded(stream, mode, (width, height))
    except (OSError, ValueError, SyntaxError):
        raise unaccounted() from None
    if (picture.mode, picture.size) != (mode, (width, height)):
        raise unaccounted()
    return picture


def _decoded(stream: Any, mode: str, size: tuple[int, int]) -> Image.Image:
    data, (width, height) = stream.read_raw_bytes(), size
    parameters = stream.get("/DecodeParms", {})
    method = (
        str(stream.get("/Filter", "")),
        dict(parameters.items()) if hasattr(parameters, "items") else None,
    )
    if method in (("", {}), ("/FlateDecode", {})):
        data = unzipped(data) if method[0] else data
        picture = Image.frombytes(mode, size, data)
        if picture.tobytes() != data:
            raise unaccounted()
        return picture
    if mode != "1" and method == (
        "/FlateDecode",
        {"/Predictor": 15, "/Colors": len(mode), "/Columns": width},
    ):
        if len(unzipped(data)) != height * (1 + width * len(mode)):
            raise unaccounted()
        header = struct.pack(">IIBBxxx", width, height, 8, 2 * (mode == "RGB"))
        return _opened(b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR" + header) + _chunk(b"IDAT" + data), "PNG")
    if mode == "1" and method == ("/CCITTFaxDecode", {"/K": -1, "/Columns": width, "/Rows": height}):
        return _fax(data, size)
    if method == ("/DCTDecode", {}):
        return _opened(data, "JPEG")  # Its reader accounts for its bytes.
    raise _unsupported()


def _chunk(data: bytes) -> bytes:
    return (len(data) - 4).to_bytes(4) + data + zlib.crc32(data).to_bytes(4)


def _opened(data: bytes, format_name: str) -> Image.Image:
    picture = Image.open(io.BytesIO(data), formats=[format_name])
    if picture.width * picture.height > _MAX_PIXELS:
        raise FileFailure(common_pb2.FAILURE_LIMIT_PIXELS)
    picture.load()
    return picture


def _fax(data: bytes, size: tuple[int, int]) -> Image.Image:
    """Group 4 has one way to write a picture, so writing it again accounts for every bit."""
    # Size, one bit, Group 4, white is zero, and one strip that follows the directory.
    tags = {256: size[0], 257: size[1], 258: 1, 259: 4, 262: 0, 273: 110, 278: size[1], 279: len(data)}
    directory = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    picture = _opened(
        b"II*\0" + struct.pack("<IH", 8, len(tags)) + directory + bytes(4) + data, "TIFF"
    ).copy()
    again = io.BytesIO()
    ImageChops.invert(picture).save(again, "TIFF", compression="group4", tiffinfo={ROWSPERSTRIP: size[1]})
    again.seek(0)
    written = TiffImagePlugin.TiffImageFile(again).tag_v2
    if again.getvalue()[written[STRIPOFFSETS][0] :][: written[STRIPBYTECOUNTS][0]] != data:
        raise unaccounted()
    return picture


def _unsupported() -> FileFailure:
    return FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)


@cache
def _note() -> tuple[tuple[int, int], bytes]:
    with Image.open(io.BytesIO(HELD_PICTURE)) as note:
        return note.size, note.convert("RGB").tobytes()


def _is_the_note(picture: Image.Image) -> bool:
    size, pixels = _note()
    return picture.size == size and picture.convert("RGB").tobytes() == pixels
