"""Pictures, which go back through the queue. Each is drawn through a form that is filled in at the end."""

import hashlib
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from PIL import Image, ImageChops, ImageFilter

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.pdf import exposure, mosaics
from scrubgate.parser.formats.pdf.copier import Copier
from scrubgate.parser.formats.pdf.easel import Grid, placed, where
from scrubgate.parser.formats.pdf.fresh import Node, Resources, Shared
from scrubgate.parser.formats.pdf.geometry import IDENTITY, SQUARE, Bands, Box, Matrix, Shape, corners, times
from scrubgate.parser.formats.pdf.image_objects import JPEG_START, image_object, jpeg_object, stencil_object
from scrubgate.parser.formats.pdf.original import Original
from scrubgate.parser.formats.pdf.pixels import MAX_PIXELS, Stored, file_of, one_bit, planes_of
from scrubgate.parser.formats.pdf.sheet import Colour, Placement, Sheet
from scrubgate.parser.formats.pdf.syntax import Dict, Ref, spelled
from scrubgate.parser.formats.pdf.text_layer import TextLayer
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import PlacedText
from scrubgate.v1.parser_pb2 import CONCEALED_CROPPED_PICTURE
from scrubgate.wire import FileFailure

FORM = {"Type": "XObject", "Subtype": "Form", "BBox": SQUARE}
_MOST_PIXELS_OF_A_SWATCH = 4096
_FEWEST_PIXELS_OF_A_LETTER = 5
_MOST_STRETCH = 1.3  # That OCR does not mind.
_UPSIDE_DOWN: Matrix = (1, 0, 0, -1, 0, 1)
_IN_FULL = {
    "W": "Width",
    "H": "Height",
    "BPC": "BitsPerComponent",
    "CS": "ColorSpace",
    "D": "Decode",
    "DP": "DecodeParms",
    "F": "Filter",
    "IM": "ImageMask",
}

_Planes = tuple[Image.Image, Image.Image | None]


class _View(NamedTuple):
    """How a page distorts a picture. The media service undoes only a rotation."""

    is_mirrored: bool = False
    stretch: float = 1  # A pixel's width over its height.

    @classmethod
    def of(cls, matrix: Matrix, size: tuple[int, int]) -> "_View":
        a, b, c, d, _, _ = matrix
        if min(size) < _FEWEST_PIXELS_OF_A_LETTER:
            return cls()
        stretch = math.hypot(a, b) / size[0] / (math.hypot(c, d) / size[1])
        is_even = 1 / _MOST_STRETCH < stretch < _MOST_STRETCH
        return cls(a * d < b * c, 1 if is_even else 2 ** (round(4 * math.log2(stretch)) / 4))

    def applied(self, picture: Image.Image) -> Image.Image:
        width, height = picture.width * max(1, self.stretch), picture.height / min(1, self.stretch)
        scale = min(1, math.sqrt(MAX_PIXELS / (width * height)), 30_000 / max(width, height))
        size = max(1, int(width * scale)), max(1, int(height * scale))
        return self.resized(picture, picture.size if self.stretch == 1 else size)

    def resized(self, picture: Image.Image, size: tuple[int, int]) -> Image.Image:
        picture = picture.resize(size, Image.Resampling.BILINEAR)
        return picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if self.is_mirrored else picture


@dataclass(eq=False, repr=False)
class Picture:
    stored: Stored
    node: Node
    layer: Any
    colour: Colour = ()  # Set if it has only one. It is then a box, and is drawn as one.
    aspect: float = 1
    views: dict[_View, None] = field(default_factory=dict)
    # Those that hide some of it. They count for nothing once it has been seen whole.
    placements: list[Placement] = field(default_factory=list)
    is_all_seen: bool = False
    is_page: bool = False
    is_scan: bool = False
    has_erased: bool = False


class Pictures:
    def __init__(
        self, original: Original, copier: Copier, visitor: Visitor, shared: Shared, text_layer: TextLayer
    ) -> None:
        self._original, self._copier, self._visitor = original, copier, visitor
        self._shared, self._text_layer = shared, text_layer
        self._pictures: dict[Ref, Picture] = {}
        self._mosaics: list[tuple[mosaics.Mosaic, Node, bool, bool]] = []
        self._inline: dict[tuple[bytes, bytes], Ref] = {}
        self._objects: dict[tuple[bytes, bool, bool], Node] = {}
        self._alpha = lru_cache(4)(_alpha_or_none)

    def of(self, source: Ref) -> Picture:
        if source not in self._pictures:
            stored, layer = Stored(self._original, source), self._original.dictionary(source).get("OC")
            node = Node().fill({**FORM, "OC": self._copier.copy(layer, "layer")}, b"")
            picture = self._pictures[source] = Picture(stored, node, layer, _only_colour(stored))
            if picture.colour:
                node.fill(node.value, b"%.3f %.3f %.3f rg 0 0 1 1 re f" % picture.colour)
        return self._pictures[source]

    def shape(self, picture: Picture, matrix: Matrix) -> Shape:
        if picture.stored.is_masked and not picture.colour:
            return exposure.Cutout(matrix, partial(self._alpha, picture.stored))
        return Shape([corners(SQUARE, matrix)])

    def stored(self, header: Dict, data: bytes, resources: Dict) -> Ref:
        """Makes an object of an inline picture, for MuPDF to decode."""
        header = {_IN_FULL.get(key, key): value for key, value in header.items()} | {"Subtype": "Image"}
        named = self._original.dictionary(resources, "ColorSpace")
        header["ColorSpace"] = named.get(str(header.get("ColorSpace")), header.get("ColorSpace"))
        key = spelled(header | {"Length": len(data)}, lambda ref: ref.number), data
        if key not in self._inline:
            document = self._original.document
            number = document.get_new_xref()
            document.update_object(number, "<<>>")
            document.update_stream(number, data, compress=False)
            document.update_object(number, key[0].decode())
            self._inline[key] = Ref(number)
        return self._inline[key]

    def note(self, sheet: Sheet, *, is_scan: bool = False, letters: Collection[int] = ()) -> None:
        """Once all of a sheet is drawn. `letters` are the paints that are too thin to hide anything."""
        if not sheet.pictures:
            return
        paints = Bands((paint.shape.box, paint) for paint in sheet.paints if paint.is_opaque)
        group_of = {
            piece: group for group in mosaics.groups(sheet.pictures, is_scan=is_scan) for piece in group
        }
        for placement in sheet.pictures:
            placement.covers = [
                paint
                for paint in paints.meeting(placement.box.grown(-0.01))
                if paint.order > placement.order and paint.order not in letters
            ]
        for placement in sheet.pictures:
            if (group := group_of.get(placement)) is None:
                self._note_alone(placement, is_scan=is_scan and not placement.owner)
            elif placement is group[0]:
                own = {piece.order for piece in group}
                for piece in group:
                    piece.is_lifted = True
                    piece.covers = [paint for paint in piece.covers if paint.order not in own]
                is_paper = is_scan and not placement.owner
                mosaic, node = mosaics.Mosaic(group, paints, is_scan=is_paper), Node(FORM)
                mosaic.slot.drawings.append((mosaic.grid.frame, node))
                self._mosaics.append(
                    (mosaic, node, is_paper or any(piece.is_page for piece in group), is_paper)
                )

    def finish(self, *, are_scans_essential: bool) -> None:
        for picture in self._pictures.values():
            if picture.views:
                self._finish_alone(picture, essential=are_scans_essential and picture.is_scan)
            if picture.has_erased:
                self._visitor.concealed(CONCEALED_CROPPED_PICTURE)
        for mosaic, node, is_page, is_scan in self._mosaics:
            jpeg: dict[str, Any] | None = {} if mosaic.is_lossy else None
            file, texts = self._cleaned(
                partial(_composed, mosaic, jpeg), is_page, are_scans_essential and is_scan
            )
            if file is None:
                self._draw_note(node, mosaic.box.width / (mosaic.box.height or 1))
            else:
                self._draw(node, IDENTITY, self._object(file, jpeg), texts)
            if mosaic.has_erased:
                self._visitor.concealed(CONCEALED_CROPPED_PICTURE)

    def _note_alone(self, placement: Placement, *, is_scan: bool) -> None:
        picture, (a, b, c, d, _, _) = placement.picture, placement.matrix
        if picture.colour:
            return
        box = placement.clipped
        if (
            not box
            or placement.alpha <= 0
            or any(_hides_all(paint.shape, paint.clips, box) for paint in placement.covers)
        ):
            placement.is_lifted = picture.has_erased = True
            return
        picture.aspect = math.hypot(a, b) / math.hypot(c, d)
        picture.views[_View.of(placement.matrix, picture.stored.size)] = None
        picture.is_page |= is_scan or placement.is_page
        picture.is_scan |= is_scan
        picture.is_all_seen |= exposure.is_all_seen(placement)
        if not picture.is_all_seen:
            picture.placements.append(placement)

    def _finish_alone(self, picture: Picture, *, essential: bool) -> None:
        """A scan is read as the page shows it. Any other picture is also read as it is stored."""
        stored = picture.stored
        main, *others = dict.fromkeys([*([] if picture.is_scan else [_View()]), *picture.views])
        crop = (
            (0, 0, *stored.size)
            if picture.is_all_seen
            else exposure.uncropped(picture.placements, stored.size)
        )
        jpeg = stored.jpeg_options if stored.is_lossy else None
        file, texts = self._cleaned(partial(_file, picture, crop, main, jpeg), picture.is_page, essential)
        more = [self._cleaned(partial(_file, picture, crop, view, None), False, False)[0] for view in others]
        if file is None or None in more:
            self._draw_note(picture.node, picture.aspect)
            return
        if more:
            file = (
                _merged(picture, crop, {main: file} | dict(zip(others, filter(None, more), strict=True)))
                or file
            )
        frame = Grid(IDENTITY, stored.size).part(crop).frame
        frame = times(_UPSIDE_DOWN, frame) if main.is_mirrored else frame
        self._draw(picture.node, frame, self._object(file, jpeg, is_stencil=stored.is_stencil), texts)

    def _cleaned(
        self, make: Callable[[], bytes], is_page: bool, essential: bool
    ) -> tuple[bytes | None, Sequence[PlacedText]]:
        def chunks() -> Iterator[bytes]:
            yield make()

        cleaned = self._visitor.hand_over(Inner(chunks(), essential=essential, is_page=is_page))
        return None if cleaned.chunks is None else b"".join(cleaned.chunks), cleaned.texts

    def _object(self, file: bytes, jpeg: dict[str, Any] | None, *, is_stencil: bool = False) -> Node:
        key = hashlib.sha256(file).digest(), jpeg is None, is_stencil
        if key not in self._objects:
            if is_stencil:
                self._objects[key] = stencil_object(planes_of(file)[0])
            elif file.startswith(JPEG_START):
                self._objects[key] = jpeg_object(file)
            else:
                self._objects[key] = image_object(*planes_of(file), jpeg)
        return self._objects[key]

    def _draw(self, form: Node, frame: Matrix, image: Node, texts: Sequence[PlacedText]) -> None:
        resources = Resources(self._shared)
        content = b"%b %b Do" % (placed(frame), resources.name("XObject", image))
        content += self._text_layer.content(texts, resources)
        form.fill({**form.value, "Resources": resources.used}, content)

    def _draw_note(self, form: Node, aspect: float) -> None:
        """The note keeps its proportions, and lets what was seen through a picture be seen through it."""
        width = min(1, 1.5 / max(aspect, 0.001))
        height = min(1, max(aspect, 0.001) / 1.5)
        resources = {"XObject": {"R0": self._note}, "ExtGState": {"R1": {"BM": "Darken"}}}
        place = b"%.4f 0 0 %.4f %.4f %.4f cm" % (width, height, (1 - width) / 2, (1 - height) / 2)
        form.fill({**form.value, "Resources": resources}, b"/R1 gs .91 g 0 0 1 1 re f %b /R0 Do" % place)

    @cached_property
    def _note(self) -> Node:
        return image_object(planes_of(HELD_PICTURE)[0])


def _hides_all(shape: Shape, clips: Sequence[Shape], box: Box) -> bool:
    is_solid = not isinstance(shape, exposure.Cutout)
    return is_solid and all(each.is_box and each.box.encloses(box) for each in (shape, *clips))


def _alpha_or_none(stored: Stored) -> Image.Image | None:
    try:
        return stored.decoded()[1] or Image.new("L", (1, 1), 255)
    except FileFailure:
        return None


def _only_colour(stored: Stored) -> Colour:
    if math.prod(stored.size) > _MOST_PIXELS_OF_A_SWATCH:
        return ()
    try:
        colours, alpha = stored.decoded()
    except FileFailure:
        return ()
    if alpha or not colours.getcolors(1):
        return ()
    return tuple(each / 255 for each in colours.convert("RGB").tobytes()[:3])


def _composed(mosaic: mosaics.Mosaic, jpeg: dict[str, Any] | None) -> bytes:
    return file_of(*mosaic.composed(), jpeg)


def _file(
    picture: Picture, crop: tuple[int, int, int, int], view: _View, jpeg: dict[str, Any] | None
) -> bytes:
    stored = picture.stored
    stored.check_size()
    if jpeg is not None and view == _View() and picture.is_all_seen and (file := stored.jpeg()):
        return file
    return file_of(*_as_seen(picture, crop, view), jpeg)


def _as_seen(picture: Picture, crop: tuple[int, int, int, int], view: _View) -> _Planes:
    stored = picture.stored
    colours, alpha = stored.decoded()
    if stored.is_stencil:
        colours, alpha = ImageChops.invert(alpha) if alpha else colours, None
    if alpha:
        # A pixel beside one that shows often has its colour, and hides nothing.
        picture.has_erased |= exposure.has_detail(colours, where(alpha.filter(ImageFilter.BoxBlur(8)), 0, 0))
    if not picture.is_all_seen:
        hidden = exposure.hidden(picture.placements, stored.size)
        picture.has_erased |= exposure.has_detail(colours, hidden)
        colours.paste("white", mask=hidden)
        if alpha:
            alpha.paste(0, mask=hidden)
    is_black_and_white = colours.mode == "L" and not any(colours.histogram()[1:255])
    colours = view.applied(colours.crop(crop))
    return one_bit(colours).convert("L") if is_black_and_white else colours, alpha and view.applied(
        alpha.crop(crop)
    )


def _merged(picture: Picture, crop: tuple[int, int, int, int], files: dict[_View, bytes]) -> bytes | None:
    """The first view, with what was painted in the others. None if nothing was."""
    (main, file), *others = files.items()
    colours, alpha = planes_of(file)
    is_changed = False
    for view, other in others:
        before, after = (_with_alpha(*planes_of(each)) for each in (_file(picture, crop, view, None), other))
        # Over one grey, so that a difference in what is see-through shows, and one behind it does not.
        changes = ImageChops.difference(_on_grey(before), _on_grey(after)).convert("L")
        if changes.getbbox():
            back = _View(view.is_mirrored != main.is_mirrored)
            # Ink that was black before is no change, and is black in either view.
            mask = where(
                back.resized(where(changes, 1, 255), colours.size).filter(ImageFilter.BoxBlur(2)), 1, 255
            )
            after = back.resized(after, colours.size)
            colours.paste(after.convert(colours.mode), mask=mask)
            if alpha:
                alpha.paste(after.getchannel("A"), mask=mask)
            is_changed = True
    return file_of(colours, alpha) if is_changed else None


def _with_alpha(colours: Image.Image, alpha: Image.Image | None) -> Image.Image:
    both = colours.convert("RGBA")
    both.putalpha(alpha or 255)
    return both


def _on_grey(picture: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", picture.size, "grey"), picture).convert("RGB")
