"""Clean pictures as objects of the new file, each in the smallest encoding that keeps its pixels."""

import io
import struct
from typing import Any

from PIL import Image, ImageChops, ImageStat, TiffImagePlugin
from PIL.TiffImagePlugin import ROWSPERSTRIP, STRIPBYTECOUNTS, STRIPOFFSETS

from scrubgate.parser.formats.pdf.easel import where
from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.pixels import file_of, one_bit, simplest
from scrubgate.parser.formats.pdf.syntax import Dict

JPEG_START = b"\xff\xd8"
_SPACES = {"1": "DeviceGray", "L": "DeviceGray", "RGB": "DeviceRGB"}


def jpeg_object(file: bytes) -> Node:
    picture = Image.open(io.BytesIO(file), formats=("JPEG",))
    return Node({**_header(picture), "Filter": "DCTDecode"}, file)


def image_object(
    colours: Image.Image, alpha: Image.Image | None = None, jpeg: dict[str, Any] | None = None
) -> Node:
    if alpha and alpha.getbbox():
        # A viewer blends each pixel with its neighbours, even those that cannot be seen.
        usual = tuple(map(round, ImageStat.Stat(colours, where(alpha, 1, 255)).mean))
        colours.paste(usual, mask=where(alpha, 0, 0))
    colours = simplest(colours)
    node = (
        _lossless(colours)
        if jpeg is None or colours.mode == "1"
        else jpeg_object(file_of(colours, jpeg=jpeg))
    )
    if alpha and alpha.getextrema() != (255, 255):
        node.value["SMask"] = _lossless(simplest(alpha))
    return node


def stencil_object(picture: Image.Image) -> Node:
    """What is dark in the picture is drawn in the colour that the page has set."""
    node = _lossless(one_bit(picture))
    node.value |= {"ImageMask": True, "ColorSpace": None}
    return node


def _header(picture: Image.Image) -> Dict:
    return {
        "Subtype": "Image",
        "Width": picture.width,
        "Height": picture.height,
        "ColorSpace": _SPACES[picture.mode],
        "BitsPerComponent": 1 if picture.mode == "1" else 8,
    }


def _lossless(picture: Image.Image) -> Node:
    header = _header(picture)
    if picture.mode == "1":
        parameters = {"K": -1, "Columns": picture.width, "Rows": picture.height}
        fax = Node({**header, "Filter": "CCITTFaxDecode", "DecodeParms": parameters}, _group_4(picture))
        # Dithered greys are smaller deflated.
        return min(fax, Node().fill(header, picture.tobytes()), key=lambda node: len(node.data or b""))
    parameters = {"Predictor": 15, "Colors": len(picture.mode), "Columns": picture.width}
    return Node({**header, "Filter": "FlateDecode", "DecodeParms": parameters}, _png_rows(picture))


def _group_4(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    # To a fax, a set bit is black.
    ImageChops.invert(picture).save(
        file, "TIFF", compression="group4", tiffinfo={ROWSPERSTRIP: picture.height}
    )
    file.seek(0)
    tags = TiffImagePlugin.TiffImageFile(file).tag_v2
    return file.getvalue()[tags[STRIPOFFSETS][0] :][: tags[STRIPBYTECOUNTS][0]]


def _png_rows(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG")
    file.seek(8)
    rows = []
    while head := file.read(8):
        length, kind = struct.unpack(">I4s", head)
        rows += [file.read(length + 4)[:length]] * (kind == b"IDAT")
    return b"".join(rows)
