"""EMF, WMF and StarView metafiles. They are drawing programs, so only their pixels ship, as PNG."""

import base64
import gzip
import io
import json
import math
import struct
import zlib
from collections.abc import Iterator

from scrubgate import programs
from scrubgate.parser.formats.legacy import libreoffice
from scrubgate.parser.formats.legacy.conversion import as_modern
from scrubgate.parser.walk import Format, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

MAX_BYTES = 64 << 20

_DOTS_PER_INCH = 300
# A document may show a small drawing at any size.
_SHORTEST_LONG_SIDE = 800
_MOST_PIXELS, _LONGEST_SIDE = 12_000_000, 8000
_PAGE_INCHES = 10
_GZIP, _PLACEABLE, _STARVIEW = b"\x1f\x8b", b"\xd7\xcd\xc6\x9a", b"VCLMTF"
_BARE_WMF = (b"\x01\0\x09\0\0\x03", b"\x01\0\x09\0\0\x01", b"\x02\0\x09\0\0\x03")
_SET_WINDOW_EXTENT = 0x020C
_STARVIEW_UNITS_PER_INCH = (2540, 254, 25.4, 2.54, 1000, 100, 10, 1, 72, 1440, 96)
_DRAWING = """<?xml version="1.0"?>
<office:document office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.graphics"
 xmlns:office="{odf}:office:1.0" xmlns:style="{odf}:style:1.0" xmlns:draw="{odf}:drawing:1.0"
 xmlns:svg="{odf}:svg-compatible:1.0" xmlns:fo="{odf}:xsl-fo-compatible:1.0"><office:styles/>
<office:automatic-styles><style:page-layout style:name="page"><style:page-layout-properties
 fo:margin-top="0in" fo:margin-bottom="0in" fo:margin-left="0in" fo:margin-right="0in"
 fo:page-width="{width:.4f}in" fo:page-height="{height:.4f}in"/></style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="master" style:page-layout-name="page"/>
</office:master-styles><office:body><office:drawing><draw:page draw:master-page-name="master">
<draw:frame svg:x="0in" svg:y="0in" svg:width="{width:.4f}in" svg:height="{height:.4f}in"><draw:image>
<office:binary-data>{data}</office:binary-data></draw:image></draw:frame></draw:page></office:drawing>
</office:body></office:document>"""


def is_metafile(head: bytes) -> bool:
    if head.startswith(_GZIP):
        try:
            head = zlib.decompressobj(31).decompress(head[:4096], 64)
        except zlib.error:
            return False
    is_emf = head.startswith(b"\x01\0\0\0") and head[40:44] == b" EMF"
    return is_emf or head.startswith((_PLACEABLE, _STARVIEW + b"\x01\0", _STARVIEW + b"\x02\0", *_BARE_WMF))


def inches(data: bytes) -> tuple[float, float]:
    """The size that the drawing asks for."""
    try:
        width, height = map(abs, _stated_inches(_unzipped(data)))
    except (struct.error, IndexError, ZeroDivisionError):
        raise FileFailure(FAILURE_MALFORMED) from None
    if not (width and height):
        raise FileFailure(FAILURE_MALFORMED)
    return width, height


def rasterised(data: bytes) -> bytes:
    """With its background transparent. LibreOffice is loaded by the first call, and stays for the rest."""
    data = _unzipped(data)
    width, height = inches(data)
    longer = max(width, height)
    scale = min(
        max(_DOTS_PER_INCH, _SHORTEST_LONG_SIDE / longer),
        math.sqrt(_MOST_PIXELS / (width * height)),
        _LONGEST_SIDE / longer,
    )
    settings = {"PixelWidth": width * scale, "PixelHeight": height * scale, "Translucent": 1}
    options = {name: {"type": "long", "value": str(math.ceil(value))} for name, value in settings.items()}
    drawing = _DRAWING.format(
        odf="urn:oasis:names:tc:opendocument:xmlns",
        width=_PAGE_INCHES * width / longer,
        height=_PAGE_INCHES * height / longer,
        data=base64.b64encode(data).decode(),
    )
    path = libreoffice.convert(programs.IMPRESS, [drawing.encode()], "fodg", "png", json.dumps(options))
    return path.read_bytes()


def _unzipped(data: bytes) -> bytes:
    if data.startswith(_GZIP):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise FileFailure(FAILURE_MALFORMED) from None
    if len(data) > MAX_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    return data


def _stated_inches(data: bytes) -> tuple[float, float]:
    if data.startswith(_STARVIEW):
        unit, x_over, x_under, y_over, y_under, width, height = struct.unpack_from("<H8x4ix2i", data, 22)
        per_inch = _STARVIEW_UNITS_PER_INCH[unit]
        return width * x_over / x_under / per_inch, height * y_over / y_under / per_inch
    if data.startswith(_PLACEABLE):
        left, top, right, bottom, per_inch = struct.unpack_from("<4hH", data, 6)
        _window_of(data, 22)
        return (right - left) / (per_inch or 1440), (bottom - top) / (per_inch or 1440)
    if data.startswith(_BARE_WMF):
        width, height = _window_of(data, 0) or (640, 480)
        # It has no unit. A small window counts pixels, and a large one twips.
        per_inch = 96 if max(abs(width), abs(height)) < 2000 else 1440
        return width / per_inch, height / per_inch
    *bounds, left, top, right, bottom, size = struct.unpack_from("<8i8xI", data, 8)
    if size > len(data):
        raise FileFailure(FAILURE_MALFORMED)
    if left == right or top == bottom:
        return (bounds[2] - bounds[0] + 1) / 96, (bounds[3] - bounds[1] + 1) / 96
    return (right - left) / 2540, (bottom - top) / 2540


def _window_of(wmf: bytes, header: int) -> tuple[int, int] | None:
    """Raises struct.error if the last record is cut short. LibreOffice would draw those before it."""
    window, position = None, header + 18
    while position != len(wmf):
        words, function = struct.unpack_from("<IH", wmf, position)
        if not function or words < 3:
            break
        if function == _SET_WINDOW_EXTENT and not window:
            height, width = struct.unpack_from("<2h", wmf, position + 6)
            window = width, height
        position += 2 * words
    return window


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    def converted() -> Iterator[bytes]:
        source.file.seek(0)
        yield rasterised(source.file.read(MAX_BYTES + 1))

    return as_modern("metafile", converted(), source, visitor)


FORMATS = (Format("metafile", _walk),)


def recognise(source: Source, head: bytes) -> str:
    # `a.emf.gz` stays a gzip, with the picture in it.
    is_wrapped = head.startswith(_GZIP) and source.name.lower().endswith(".gz")
    return "metafile" if is_metafile(head) and not is_wrapped else ""
