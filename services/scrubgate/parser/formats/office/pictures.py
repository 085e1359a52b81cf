"""Pictures go back through the queue as they are shown: what was cropped away is cut off first."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain

import filetype

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.office.elements import Element, children, local, remove
from scrubgate.parser.formats.office.written import WrittenPackage
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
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
    parent = element.getparent()
    if local(element) == "blip" and parent is not None:
        boxes = list(children(parent, "srcRect"))
        remove(*boxes)
        shares = [_share(box.get(side[0], "0"), 100_000) for box in boxes[:1] for side in _SIDES]
    else:
        shares = [_share(str(element.attrib.pop(f"crop{side}", "0")), 1) for side in _SIDES]
    return tuple(shares) if any(shares) else ()


def _share(text: str, whole: int) -> float:
    try:
        share = float(text.rstrip("%f")) / {"%": 100, "f": 65_536}.get(text[-1:], whole)
    except ValueError:
        return 1
    return min(share, 1) if share > 0 else 0


def _cropped(chunks: Iterable[bytes], crop: Crop) -> Iterator[bytes]:
    from PIL import Image

    left, top, right, bottom = crop
    output = io.BytesIO()
    try:
        with Image.open(io.BytesIO(b"".join(chunks)), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF")) as image:
            width, height = image.size
            shown = image.crop((width * left, height * top, width * (1 - right), height * (1 - bottom)))
            shown.convert("RGBA").save(output, "PNG", compress_level=1)
    except (OSError, ValueError, SyntaxError, SystemError, Image.DecompressionBombError):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT) from None
    yield output.getvalue()
