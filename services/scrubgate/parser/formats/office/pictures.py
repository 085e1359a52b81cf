"""A package's pictures, sounds and films, and how its markup shows a picture."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

import filetype

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.office.elements import Element, local
from scrubgate.parser.formats.office.stored import StoredPackage
from scrubgate.parser.formats.office.written import WrittenPackage
from scrubgate.parser.formats.pictures.shown import Crop, View, clean_picture
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

_SIDES = ("left", "top", "right", "bottom")
_WHOLE = 100_000
_SHAPES = tuple(f"{{*}}{name}" for name in ("pic", "sp", "wsp", "grpSp", "wgp", "shape", "rect", "group"))


class Media:
    """Each method gives a name in the output, or nothing for what is held."""

    def __init__(self, visitor: Visitor, stored: StoredPackage, written: WrittenPackage) -> None:
        self._visitor = visitor
        self._stored = stored
        self._written = written
        self._pictures: dict[tuple[str, View], str] = {}
        self._recordings: dict[str, str] = {}
        self._note = ""

    def picture(self, stored_name: str, view: View) -> str:
        if (stored_name, view) not in self._pictures:
            name = ""
            if picture := clean_picture(partial(self._stored.chunks, stored_name), view, self._visitor):
                name = self._written.fresh_name("media/image", picture.extension, picture.media_type)
                self._written.add(name, [picture.content])
            self._pictures[stored_name, view] = name
        return self._pictures[stored_name, view]

    def note(self) -> str:
        """The picture that stands for one that is held."""
        if not self._note:
            self._note = self._written.fresh_name("media/image", "png", "image/png")
            self._written.add(self._note, [HELD_PICTURE])
        return self._note

    def recording(self, stored_name: str) -> str:
        if stored_name not in self._recordings:
            chunks = self._visitor.hand_over(Inner(self._stored.chunks(stored_name), "recording")).chunks
            self._recordings[stored_name] = self._add_recording(chunks) if chunks else ""
        return self._recordings[stored_name]

    def _add_recording(self, chunks: Iterator[bytes]) -> str:
        head = next(chunks, b"")
        if not (kind := filetype.audio_match(head) or filetype.video_match(head)):
            return ""
        name = self._written.fresh_name("media/media", kind.extension, kind.mime)
        self._written.add(name, chain([head], chunks))
        return name


def shower_of(element: Element) -> Element:
    """An SVG is shown as the picture that stands in for it is."""
    return next(element.iterancestors("{*}blip"), element)


def take_view(element: Element) -> View:
    """Removes the crop from the element that shows a picture."""
    return View(_take_crop(element), _is_mirrored(element))


def _take_crop(element: Element) -> Crop:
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
        # In VML a margin is drawn into the picture, so that no crop at all is left.
        shares = [_share(element.attrib.pop(f"crop{side}", "0"), 1) for side in _SIDES]
    return tuple(shares) if any(shares) else ()


def _taken(box: Element | None, sign: int) -> list[float]:
    """The sides that cut. The others are margins, which stay as wide as they were."""
    if box is None:
        return [0] * 4
    signed = [sign * _share(box.get(side[0], "0"), _WHOLE) for side in _SIDES]
    shares = [max(share, 0) for share in signed]
    if any(shares):
        box.attrib.clear()
        for side, share in enumerate(signed):
            left = 1 - sum(shares[side % 2 :: 2]) if sign > 0 else 1
            if share < 0 < left:
                box.set(_SIDES[side][0], str(round(sign * share / left * _WHOLE)))
    return shares


def _is_mirrored(element: Element) -> bool:
    """Two flips are a half turn. A group's flips count too."""
    flips = 0
    for shape in element.iterancestors(*_SHAPES):
        for place in (*shape.iterfind("{*}spPr/{*}xfrm"), *shape.iterfind("{*}grpSpPr/{*}xfrm")):
            flips += sum(place.get(name) in ("1", "true") for name in ("flipH", "flipV"))
        if flip := re.search(r"(?:\A|;)\s*flip:([xy ]+)", shape.get("style", "")):
            flips += len(flip[1].replace(" ", ""))
    return flips % 2 == 1


def _share(text: str, whole: int) -> float:
    if not (number := re.fullmatch(r"\s*([-+]?\d{0,12}\.?\d{1,24})([%f]?)\s*", text)):
        raise FileFailure(FAILURE_MALFORMED)
    return float(number[1]) / {"%": 100, "f": 65_536}.get(number[2], whole)
