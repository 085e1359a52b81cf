"""Compressed frames without their comments, application data and trailing bytes."""

import io
import re

from PIL import Image
from pydicom import uid

_JPEG_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")
_JPEG_TABLES = {0xC0, 0xC1, 0xC2, 0xC4, 0xDB, 0xDD}
_JPEG_HEADERS = {0xE0: (b"JFIF\0", 16), 0xEE: (b"Adobe", 14)}  # They say what the colours are.
_SCAN, _END, _COMMENT, _TILE, _TILE_DATA = 0xDA, 0xD9, 0x64, 0x90, 0x93
_J2K_TABLES = {0x51, 0x52, 0x53, 0x55, 0x57, 0x58, 0x5C, 0x5D, 0x5E, 0x5F, 0x60, 0x61, 0x63}


def bare(stream: bytes, syntax: uid.UID) -> bytes | None:
    """None if it cannot ship compressed: it is of a kind that the re-check would not decode."""
    if syntax == uid.JPEGBaseline8Bit:
        clean = _jpeg(stream)
    elif syntax in (uid.JPEG2000, uid.JPEG2000Lossless):
        clean = _codestream(stream)
    else:
        return None
    try:
        with Image.open(io.BytesIO(clean), formats=("JPEG", "JPEG2000")) as picture:
            picture.load()
            return clean if picture.mode in ("L", "I;16", "RGB") else None
    except (OSError, ValueError, SyntaxError):
        return None


def _jpeg(stream: bytes) -> bytes:
    pieces, position = [b"\xff\xd8"], 2
    while (marker := _JPEG_MARKER.search(stream, position)) and (kind := marker[1][0]) != _END:
        length = int.from_bytes(stream[marker.end() : marker.end() + 2])
        position = marker.end() + length
        if kind == _SCAN:
            following = _JPEG_MARKER.search(stream, position)
            position = following.start() if following else len(stream)
        name = stream[marker.end() + 2 : marker.end() + 7]
        if kind == _SCAN or kind in _JPEG_TABLES or _JPEG_HEADERS.get(kind) == (name, length):
            pieces.append(stream[marker.start() : position])
    return b"".join([*pieces, b"\xff\xd9"])


def _codestream(stream: bytes) -> bytes:
    """Empty unless it is a plain codestream whose comments are all in its main header."""
    pieces, position = [stream[:2]], 2
    while len(stream) > position + 4 and (kind := stream[position + 1]) != _END:
        end = position + 2 + int.from_bytes(stream[position + 2 : position + 4])
        if kind == _TILE:
            while len(stream) > end + 4 and stream[end + 1] in _J2K_TABLES:
                end += 2 + int.from_bytes(stream[end + 2 : end + 4])
            length = int.from_bytes(stream[position + 6 : position + 10])
            if not length or stream[end + 1 : end + 2] != bytes([_TILE_DATA]):
                return b""
            end = position + length
        elif kind != _COMMENT and kind not in _J2K_TABLES:
            return b""
        pieces.append(stream[position:end] * (kind != _COMMENT))
        position = end
    return b"".join([*pieces, b"\xff\xd9"])
