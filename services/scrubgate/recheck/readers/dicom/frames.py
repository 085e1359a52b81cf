"""Each frame that ships, as a PNG.

A frame is shaded as the scrub shades it, so a picture that has passed alone is known by its digest.
Any other, for whatever reason it differs, is read with Tesseract.
"""

import hashlib
import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scrubgate.recheck.readers.dicom.elements import DataSet, Element, unaccounted
from scrubgate.recheck.readers.picture.accounting import is_bare_jpeg

Samples = NDArray[Any]

_SAMPLES, _COLOURS, _PLANAR, _FRAMES, _ROWS, _COLUMNS = (
    0x00280000 + each for each in (2, 4, 6, 8, 0x10, 0x11)
)
_BITS, _BITS_STORED, _HIGH_BIT, _SIGNED = range(0x00280100, 0x00280104)
_CENTRE, _WIDTH, _INTERCEPT, _SLOPE = range(0x00281050, 0x00281054)
_PALETTE_DESCRIPTOR, _PALETTES = 0x00281101, range(0x00281201, 0x00281204)
_YBR_TO_RGB = np.array(
    [[1, 1, 1], [0, -0.114 * 1.772 / 0.587, 1.772], [1.402, -0.299 * 1.402 / 0.587, 0]], np.float32
)
_J2K_TABLES = {0xFF50 + each for each in (1, 2, 3, 5, 7, 8, 0xC, 0xD, 0xE, 0xF, 0x10, 0x11, 0x13)}


def pictures_of(data_set: DataSet, pixels: Element) -> Iterator[bytes]:
    seen = set()
    try:
        for frame in _decoded(data_set, pixels) if pixels.fragments else _stored(data_set, pixels):
            digest = hashlib.sha256(frame.tobytes()).digest()
            if digest not in seen and frame.min() != frame.max():
                seen.add(digest)
                file = io.BytesIO()
                Image.fromarray(_shaded(frame, data_set, bool(pixels.fragments))).save(file, "PNG")
                yield file.getvalue()
    except (OSError, ValueError, TypeError, IndexError, SyntaxError, struct.error):
        raise unaccounted() from None


def _stored(data_set: DataSet, pixels: Element) -> Iterator[Samples]:
    rows, columns, samples = data_set.number(_ROWS), data_set.number(_COLUMNS), data_set.number(_SAMPLES, 1)
    count, bits = data_set.number(_FRAMES) or 1, data_set.number(_BITS)
    is_halved = data_set.text(_COLOURS) == "YBR_FULL_422"
    size = rows * columns * (2 if is_halved else samples)
    if len(pixels.data) != (count * size * bits + 15) // 16 * 2:
        raise unaccounted()
    is_signed = data_set.number(_SIGNED) and samples == 1
    letter = "f" if pixels.keyword != "PixelData" else "i" if is_signed else "u"
    spare = bits - max(data_set.number(_BITS_STORED) or bits, data_set.number(_HIGH_BIT) + 1)
    for number in range(count):
        first, skipped = divmod(number * size * bits, 8)
        data = pixels.data[first : first + (skipped + size * bits + 7) // 8]
        flat: Samples
        if bits == 1:
            flat = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")[skipped : skipped + size]
        else:
            flat = np.frombuffer(data, f"<{letter}{bits // 8}")
        if spare > 0 and letter != "f" and not np.array_equal(flat << spare >> spare, flat):
            raise unaccounted()  # An overlay in the spare bits.
        if is_halved:
            yield flat.reshape(-1, 4)[:, [0, 2, 3, 1, 2, 3]].reshape(rows, columns, 3)
        elif samples > 1 and data_set.number(_PLANAR):
            yield np.dstack(list(flat.reshape(3, rows, columns)))
        else:
            yield flat.reshape((rows, columns, 3) if samples > 1 else (rows, columns))


def _decoded(data_set: DataSet, pixels: Element) -> Iterator[Samples]:
    offsets, *streams = pixels.fragments
    if len(streams) != (data_set.number(_FRAMES) or 1) or len(offsets) not in (0, 4 * len(streams)):
        raise unaccounted()
    for fragment in streams:
        stream = bytes(fragment).removesuffix(b"\0")
        with Image.open(io.BytesIO(stream), formats=("JPEG", "JPEG2000")) as picture:
            is_jpeg = picture.format == "JPEG"
            if picture.size != (data_set.number(_COLUMNS), data_set.number(_ROWS)):
                raise unaccounted()
            if not (is_bare_jpeg(stream, picture) if is_jpeg else _is_a_bare_codestream(stream)):
                raise unaccounted()
            if is_jpeg and picture.mode == "RGB" and picture.info.get("adobe_transform") != 0:
                picture.draft("YCbCr", picture.size)  # The data set says what the samples are.
            frame = np.asarray(picture)
        if not is_jpeg and frame.ndim == 2:  # Pillow makes the values positive, and as wide as their bytes.
            precision, is_signed = (stream[42] & 0x7F) + 1, stream[42] >> 7
            values = frame.astype(np.int32) >> 8 * frame.itemsize - precision
            frame = values - (1 << precision - 1) if is_signed else values.astype(frame.dtype)
        yield frame


def _is_a_bare_codestream(stream: bytes) -> bool:
    position = tile_end = 2
    while position < len(stream) - 2:
        marker, length = struct.unpack_from(">HH", stream, position)
        if marker == 0xFF90:
            tile_end = position + int.from_bytes(stream[position + 6 : position + 10])
        elif marker not in _J2K_TABLES and not (marker == 0xFF93 and tile_end > position):
            return False
        position = tile_end if marker == 0xFF93 else position + 2 + length
    return stream[:2] + stream[position:] == b"\xff\x4f\xff\xd9"


def _shaded(frame: Samples, data_set: DataSet, is_compressed: bool) -> Samples:
    colours = data_set.text(_COLOURS)
    if colours.startswith("YBR_FULL") and frame.ndim == 3:
        exact = (frame.astype(np.float32) - np.array([0, 128, 128], np.float32)) @ _YBR_TO_RGB
        rgb: Samples = np.floor(exact + 0.5).clip(0, 255).astype(np.uint8)
        if not is_compressed:
            rgb[~rgb.any(2) & (frame != (0, 128, 128)).any(2)] = 1
        return rgb
    if frame.ndim == 3:
        return frame if frame.itemsize == 1 else np.ceil(frame * 255.0 / int(frame.max())).astype(np.uint8)
    if colours == "PALETTE COLOR" and all(tag in data_set for tag in (_PALETTE_DESCRIPTOR, *_PALETTES)):
        return np.asarray(_palette(data_set)[frame])
    return _grey(frame, data_set, is_inverted=colours == "MONOCHROME1")


def _palette(data_set: DataSet) -> Samples:
    entries, first, _ = struct.unpack("<3H", data_set[_PALETTE_DESCRIPTOR].data)
    entries = entries or 1 << 16
    tables = [data_set[tag].data for tag in _PALETTES]
    deep = np.stack([np.frombuffer(table, f"<u{len(table) // entries}") for table in tables], 1)
    deep = deep[(np.arange(1 << min(data_set.number(_BITS), 16)) - first).clip(0, entries - 1)]
    colours: Samples = (deep >> 8 if deep.max() > 255 else deep).astype(np.uint8)
    darkest = colours.sum(1).argmin()
    colours[~colours.any(1)] = 1
    colours[darkest] = 0
    return colours


def _grey(frame: Samples, data_set: DataSet, *, is_inverted: bool) -> Samples:
    if frame.dtype == np.uint8 and np.ptp(frame) >= 128:
        return ~frame if is_inverted else frame
    frame = np.nan_to_num(frame, posinf=0, neginf=0)
    values = np.unique(frame)
    levels = values.astype(np.float64)
    views = [np.interp(levels, levels[[0, -1]], (0, 1)), np.linspace(0, 1, len(values))]
    with suppress(ValueError, ZeroDivisionError):
        centre, width = (float(data_set.text(tag).partition("\\")[0]) for tag in (_CENTRE, _WIDTH))
        slope, intercept = float(data_set.text(_SLOPE) or 1), float(data_set.text(_INTERCEPT) or 0)
        low, high = ((centre + side * width / 2 - intercept) / slope for side in (-1, 1))
        if low < high:
            views.append(np.interp(levels, (low, high), (0, 1)))
    shares = np.mean(views, 0)
    shades: Samples = (1 + 254 * (1 - shares if is_inverted else shares)).astype(np.uint8)
    shades[-1 if is_inverted else 0] = 0
    return np.asarray(shades[np.searchsorted(values, frame)])
