"""Pictures, read with Tesseract. The media service uses another engine."""

import base64
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, Segment

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FILE_BYTES = 1 << 30
_RASTER = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP|BM.{4}\0{4}|.{4}ftyp(?:hei[cx]|mif1|avi[fs])"
)
_SVG = re.compile(rb"\s*(?:<\?xml[^>]*>\s*)?<svg[\s>]")
_FRAME_START = b'preserveAspectRatio="none" xlink:href="data:image/png;base64,'
# The only SVG that ships.
_FRAME_AROUND_A_PNG = re.compile(
    rb'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
    rb'width="([\d.]{4,12})" height="([\d.]{4,12})" viewBox="0 0 \1 \2"><image width="\1" height="\2" '
    rb'preserveAspectRatio="none" xlink:href="data:image/png;base64,([\w+/]+=*)"/></svg>'
)


def resembles(source: Source, head: bytes) -> bool:
    # Under another name, shapes are the markup of a page or a template, and are read as that.
    is_named_so = source.extension in ("", "svg") and source.media_type != "text/html"
    return bool(_RASTER.match(head) or (_SVG.match(head) and (is_named_so or _FRAME_START in head[:400])))


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    from scrubgate.recheck.readers.picture.accounting import frames_of

    data = source.file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    if _RASTER.match(data):
        for frame in frames_of(data):
            yield from readings_of(frame)
    elif drawing := _FRAME_AROUND_A_PNG.fullmatch(data):
        yield from read_inner(source.inner(io.BytesIO(base64.b64decode(drawing[3]))))
    else:
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)


def readings_of(image: "Image") -> Iterator[Segment]:
    from scrubgate.recheck.readers.picture.words import read_words

    return read_words(image)
