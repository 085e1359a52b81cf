"""What is done to a picture's pixels on their way to the media service, and on their way back."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil, floor
from typing import Any

from PIL import ExifTags, Image, ImageChops, ImageOps, JpegImagePlugin, UnidentifiedImageError

from scrubgate.v1.common_pb2 import FAILURE_LIMIT_PIXELS, FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

# Two copies of it must fit the parser's memory, and the media service's limit.
MAX_PIXELS = 64_000_000

_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP")
_ORIENTATION = ExifTags.Base.Orientation
_UNDO = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            yield image
    except Image.DecompressionBombError:
        raise FileFailure(FAILURE_LIMIT_PIXELS) from None
    except UnidentifiedImageError:
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT) from None
    except (OSError, ValueError, SyntaxError, SystemError, EOFError):
        raise FileFailure(FAILURE_MALFORMED) from None


def orientation(data: bytes) -> int:
    """What a camera's tag says, or 1. A TIFF is turned as it is read, by every program."""
    try:
        with opened(data) as image:
            turn = 1 if image.format == "TIFF" else Image.Image.getexif(image).get(_ORIENTATION)
    except FileFailure:
        return 1
    return turn if turn in _UNDO else 1


def inches(data: bytes) -> tuple[float, float]:
    with opened(data) as image:
        is_stated = not _is_jpeg(image) or image.info.get("jfif_unit")
        across, down = (is_stated and image.info.get("dpi")) or (0, 0)
        return image.width / (across if across > 1 else 96), image.height / (down if down > 1 else 96)


def cropped(data: bytes, crop: tuple[float, ...]) -> bytes:
    """A negative share is a margin. The crop is of the pixels as stored, and a camera's turn stays a tag."""
    left, top, right, bottom = crop
    with opened(data) as image:
        width, height = image.size
        box = ceil(width * left), ceil(height * top), floor(width * (1 - right)), floor(height * (1 - bottom))
        size = box[2] - box[0], box[3] - box[1]
        if min(size) < 1:  # Less than a pixel shows.
            return _saved(Image.new("RGBA", (1, 1)), None)
        _require_small(size)
        pixels = _pixels(image)
        shown = Image.new("RGB", size, "white") if _is_jpeg(image) else Image.new("RGBA", size)
        shown.paste(pixels, (-box[0], -box[1]))
        return _saved(shown, image, orientation(data))


def turned_back(clean: bytes, turn: int) -> bytes:
    with opened(clean) as image:
        return _saved(_pixels(image).transpose(_UNDO[turn]), image)


def beside_its_mirror(data: bytes) -> bytes:
    """One picture with both, since either may be the one whose text can be read."""
    with opened(data) as image:
        upright = _upright(image)
    pair = Image.new("RGBA", (2 * upright.width, upright.height))
    pair.paste(upright)
    pair.paste(ImageOps.mirror(upright), (upright.width, 0))
    return _saved(pair, None)


def folded(clean_pair: bytes, data: bytes) -> bytes:
    """`data` with all that was painted on either half: each pixel is the one further from the original."""
    with opened(data) as image, opened(clean_pair) as pair:
        original = _upright(image)
        width, height = original.size
        if pair.size != (2 * width, height):
            raise FileFailure(FAILURE_MALFORMED)
        left = pair.crop((0, 0, width, height)).convert("RGBA")
        right = ImageOps.mirror(pair.crop((width, 0, 2 * width, height))).convert("RGBA")
        further = ImageChops.subtract(_distance(right, original), _distance(left, original))
        both = Image.composite(right, left, further.point(lambda level: 255 * bool(level)))
        return _saved(both.convert("RGB") if _is_jpeg(image) else both, image)


def _distance(one: Image.Image, other: Image.Image) -> Image.Image:
    red, green, blue, alpha = ImageChops.difference(one, other).split()
    return ImageChops.lighter(ImageChops.lighter(red, green), ImageChops.lighter(blue, alpha))


def _is_jpeg(image: Image.Image | None) -> bool:
    return isinstance(image, JpegImagePlugin.JpegImageFile)


def _require_small(size: tuple[int, int]) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise FileFailure(FAILURE_LIMIT_PIXELS)


def _pixels(image: Image.Image) -> Image.Image:
    _require_small(image.size)
    if image.mode.startswith("I"):  # Converting would clip 16 bits to 8, not scale them.
        return image.convert("I").point(lambda level: level / 256).convert("RGBA")
    return image.convert("RGB" if _is_jpeg(image) else "RGBA")


def _upright(image: Image.Image) -> Image.Image:
    return ImageOps.exif_transpose(_pixels(image)).convert("RGBA")


def _saved(pixels: Image.Image, like: Image.Image | None, turn: int = 1) -> bytes:
    """A JPEG stays one. No metadata is copied."""
    output = io.BytesIO()
    pixels.info.clear()
    tag: dict[str, Any] = {}
    if turn != 1:
        tag["exif"] = Image.Exif()
        tag["exif"][_ORIENTATION] = turn
    if _is_jpeg(like):
        pixels.save(output, "JPEG", quality=90, **tag)
    else:
        is_opaque = pixels.convert("RGBA").getchannel("A").getextrema() == (255, 255)
        (pixels.convert("RGB") if is_opaque else pixels).save(output, "PNG", compress_level=3, **tag)
    return output.getvalue()
