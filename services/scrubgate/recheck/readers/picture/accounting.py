"""A picture's frames, once it is certain that the file holds nothing else."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

import pillow_heif
from PIL import Image, ImageSequence

from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

_MAX_PIXELS = 150_000_000
_PNG_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"pHYs", b"IDAT", b"acTL", b"fcTL", b"fdAT", b"IEND"}
_WEBP_CHUNKS = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF"}
_JPEG_TABLES = {0xC0, 0xC1, 0xC2, 0xC4, 0xDA, 0xDB, 0xDD}
_JPEG_HEADERS = {0xE0: (b"JFIF\0", 16), 0xEE: (b"Adobe", 14)}  # At these lengths they have no thumbnail.
_JPEG_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")
# Size, samples, compression, strips and resolution.
_TIFF_TAGS = {
    256,
    257,
    258,
    259,
    262,
    266,
    273,
    277,
    278,
    279,
    282,
    283,
    284,
    296,
    317,
    338,
    339,
    347,
    530,
    532,
}
_TIFF_OVERHEAD = 1024  # For one frame's directory, without its strips' places.
_METADATA = ("exif", "xmp", "comment", "icc_profile", "metadata", "thumbnails", "depth_images")

Image.MAX_IMAGE_PIXELS = None
pillow_heif.register_heif_opener()


def frames_of(data: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=list(_IS_BARE)) as image:
            if not _IS_BARE[str(image.format)](data, image):
                raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
            image.seek(0)
            for frame in ImageSequence.Iterator(image):
                if frame.width * frame.height > _MAX_PIXELS:
                    raise FileFailure(common_pb2.FAILURE_LIMIT_PIXELS)
                frame.load()
                if any(frame.info.get(key) for key in _METADATA):
                    raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
                yield frame
    except (OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError, RuntimeError, struct.error):
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None


def _chunks(data: bytes, position: int, header: str, size_of: Callable[[int], int]) -> list[bytes]:
    """Their names. An overrun, or bytes left over, is an error."""
    names = []
    while position != len(data):
        fields = struct.unpack_from(header, data, position)
        name, length = sorted(fields, key=lambda each: isinstance(each, int))
        names.append(name)
        position += max(8, size_of(length))
    return names


def _png(data: bytes, image: Any) -> bool:
    names = _chunks(data, 8, ">I4s", lambda length: length + 12)
    return _PNG_CHUNKS.issuperset(names) and names.index(b"IEND") == len(names) - 1


def _webp(data: bytes, image: Any) -> bool:
    is_whole = int.from_bytes(data[4:8], "little") + 8 == len(data)
    return is_whole and _WEBP_CHUNKS.issuperset(
        _chunks(data, 12, "<4sI", lambda length: 8 + length + length % 2)
    )


def _heif(data: bytes, image: Any) -> bool:
    return set(_chunks(data, 0, ">I4s", lambda length: length)) <= {b"ftyp", b"meta", b"moov", b"mdat"}


def is_bare_jpeg(data: bytes, image: Any) -> bool:
    position = 2
    while marker := _JPEG_MARKER.search(data, position):
        kind, start = marker[1][0], marker.end()
        if kind == 0xD9:
            return start == len(data)
        length = int.from_bytes(data[start : start + 2])
        if kind not in _JPEG_TABLES and _JPEG_HEADERS.get(kind) != (data[start + 2 : start + 7], length):
            return False
        position = start + length
    return False


def _gif(data: bytes, image: Any) -> bool:
    def colours(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    position = 13 + colours(data[10])
    while data[position] != 0x3B:
        if data[position] == 0x2C:
            position += 11 + colours(data[position + 9])
        elif data.startswith((b"!\xf9", b"!\xff\x0bNETSCAPE2.0"), position):
            position += 2
        else:
            return False
        while data[position]:
            position += data[position] + 1
        position += 1
    return position == len(data) - 1


def _bmp(data: bytes, image: Any) -> bool:
    start, bits = int.from_bytes(data[10:14], "little"), int.from_bytes(data[28:30], "little")
    return bool(len(data) == start + (image.width * bits + 31) // 32 * 4 * image.height and start <= 1078)


def _tiff(data: bytes, image: Any) -> bool:
    accounted = 0
    for frame in ImageSequence.Iterator(image):
        tags = frame.tag_v2  # type: ignore[attr-defined]
        if not _TIFF_TAGS.issuperset(tags):
            return False
        accounted += sum(tags[279]) + 8 * len(tags[279]) + _TIFF_OVERHEAD
    return len(data) <= accounted


_IS_BARE: dict[str, Callable[[bytes, Any], bool]] = {
    "PNG": _png,
    "JPEG": is_bare_jpeg,
    "GIF": _gif,
    "TIFF": _tiff,
    "WEBP": _webp,
    "BMP": _bmp,
    "HEIF": _heif,
    "AVIF": _heif,
}
