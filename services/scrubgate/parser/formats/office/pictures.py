"""Pictures go back through the queue as they are shown: what was cropped away is cut off first."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from math import ceil

import filetype

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.office.elements import Element, local
from scrubgate.parser.formats.office.written import WrittenPackage
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.v1.parser_pb2 import CONCEALED_CROPPED_PICTURE
from scrubgate.wire import FileFailure

Crop = tuple[float, ...]  # The shares cut from the left, top, right and bottom. Empty for none.

_SIDES = ("left", "top", "right", "bottom")


class Pictures:
    def __init__(self, visitor: Visitor, written: WrittenPackage) -> None:
        self._visitor = visitor
        self._written = written
        self._names: dict[tuple[str, Crop], str] = {}
        self._held_name = ""

    def name_of(self, stored_name: str, chunks: Iterable[bytes], crop: Crop) -> str:
        if (stored_name, crop) not in self._names:
            if crop:
                self._visitor.concealed(CONCEALED_CROPPED_PICTURE)
            inner = Inner(_cropped(chunks, crop) if crop else chunks, "picture")
            self._names[stored_name, crop] = self._add(self._visitor.hand_over(inner).chunks or iter(()))
        return self._names[stored_name, crop]

    def _add(self, chunks: Iterator[bytes]) -> str:
        head = next(chunks, b"")
        if kind := filetype.image_match(head):
            name = self._written.fresh_name("media/image", kind.extension, kind.mime)
            self._written.add(name, chain([head], chunks))
            return name
        for _ in chunks:
            pass
        if not self._held_name:
            self._held_name = self._written.fresh_name("media/image", "png", "image/png")
            self._written.add(self._held_name, [HELD_PICTURE])
        return self._held_name


def take_crop(element: Element) -> Crop:
    """Removes the crop from the element that shows a picture."""
    fill = element.getparent()
    if local(element) == "blip" and fill is not None:
        cut = _taken(fill.find("{*}srcRect"), 1)
        # A picture that fills a shape is cropped by making it larger than the shape.
        overhang = _taken(fill.find("{*}stretch/{*}fillRect"), -1)
        shares = [
            cut[side] + (1 - sum(cut[side % 2 :: 2])) * overhang[side] / (1 + sum(overhang[side % 2 :: 2]))
            for side in range(4)
        ]
    else:
        shares = [max(_share(element.attrib.pop(f"crop{side}", "0"), 1), 0) for side in _SIDES]
    return tuple(shares) if any(shares) else ()


def _taken(box: Element | None, sign: int) -> list[float]:
    shares = [0 if box is None else max(sign * _share(box.get(side[0], "0"), 100_000), 0) for side in _SIDES]
    if box is not None and any(shares):
        box.attrib.clear()
    return shares


def _share(text: str, whole: int) -> float:
    if not (number := re.fullmatch(r"\s*([-+]?\d{0,12}\.?\d{1,24})([%f]?)\s*", text)):
        raise FileFailure(FAILURE_MALFORMED)
    return float(number[1]) / {"%": 100, "f": 65_536}.get(number[2], whole)


def _cropped(chunks: Iterable[bytes], crop: Crop) -> Iterator[bytes]:
    from PIL import ExifTags, Image

    left, top, right, bottom = crop
    output = io.BytesIO()
    try:
        with Image.open(io.BytesIO(b"".join(chunks)), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF")) as image:
            # Programs disagree on whether a crop comes before the camera's turn or after it.
            if image.getexif().get(ExifTags.Base.Orientation, 1) > 1:
                raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
            width, height = image.size
            shown = image.crop(
                (ceil(width * left), ceil(height * top), int(width * (1 - right)), int(height * (1 - bottom)))
            )
            shown.convert("RGBA").save(output, "PNG", compress_level=1)
    except (OSError, ValueError, SyntaxError, SystemError, Image.DecompressionBombError):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT) from None
    yield output.getvalue()
