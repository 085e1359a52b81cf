"""A picture goes through the queue as its document shows it: what was cropped away is cut off first."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import filetype

from scrubgate.parser.formats.pictures import metafiles, vectors
from scrubgate.parser.media_kinds import is_svg
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.v1.parser_pb2 import CONCEALED_CROPPED_PICTURE
from scrubgate.wire import FileFailure

MAX_BYTES = 512 << 20

Crop = tuple[float, ...]  # What is cut from the left, top, right and bottom. Empty for none.


class View(NamedTuple):
    crop: Crop = ()
    is_mirrored: bool = False
    is_in_inches: bool = False  # Otherwise the crop is in shares of the picture.


class Picture(NamedTuple):
    content: bytes
    extension: str
    media_type: str

    def __repr__(self) -> str:
        return "Picture()"


def clean_picture(read: Callable[[], Iterable[bytes]], view: View, visitor: Visitor) -> Picture | None:
    """None if it is held, or is no picture."""
    if any(side > 0 for side in view.crop):
        visitor.concealed(CONCEALED_CROPPED_PICTURE)

    def prepared() -> Iterator[bytes]:
        yield _prepared(_whole(read()), view)

    if (chunks := visitor.hand_over(Inner(prepared(), "picture")).chunks) is None:
        return None
    clean = b"".join(chunks)
    if is_svg(clean):
        return Picture(clean, "svg", "image/svg+xml")
    if not filetype.is_image(clean):
        return None
    clean = _restored(clean, _whole(read()), view)
    kind = filetype.image_match(clean)
    return Picture(clean, kind.extension, kind.mime)


def _prepared(data: bytes, view: View) -> bytes:
    if view == View() and not metafiles.is_metafile(data):
        return data
    from scrubgate.parser.formats.pictures import bitmaps

    shown = _cut(data, view)
    return bitmaps.beside_its_mirror(shown) if _is_paired(data, view) else shown


def _restored(clean: bytes, data: bytes, view: View) -> bytes:
    from scrubgate.parser.formats.pictures import bitmaps

    if _is_paired(data, view):
        clean = bitmaps.folded(clean, _cut(data, view))
    # Faces are found upright. But a document draws the pixels as they are stored, and turns them itself.
    turn = bitmaps.orientation(data)
    return clean if turn == 1 else bitmaps.turned_back(clean, turn)


def _is_paired(data: bytes, view: View) -> bool:
    """A camera or a scanner may store text mirrored. A drawing's is stored to be read."""
    return view.is_mirrored and not metafiles.is_metafile(data) and not is_svg(data)


def _cut(data: bytes, view: View) -> bytes:
    from scrubgate.parser.formats.pictures import bitmaps

    crop = view.crop
    if crop and view.is_in_inches:
        size = _inches(data)
        crop = tuple(length / size[side % 2] for side, length in enumerate(crop))
    if is_svg(data):
        if crop and max(crop[0] + crop[2], crop[1] + crop[3]) >= 1:
            raise FileFailure(FAILURE_MALFORMED)
        return vectors.cropped(data, crop) if crop else data
    data = metafiles.rasterised(data) if metafiles.is_metafile(data) else data
    return bitmaps.cropped(data, crop) if crop else data


def _inches(data: bytes) -> tuple[float, float]:
    from scrubgate.parser.formats.pictures import bitmaps

    if is_svg(data):
        width, height = vectors.size_of(vectors.parsed(data))
        return width / 96, height / 96
    return metafiles.inches(data) if metafiles.is_metafile(data) else bitmaps.inches(data)


def _whole(chunks: Iterable[bytes]) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_BYTES:
            raise FileFailure(FAILURE_LIMIT_SIZE)
    return bytes(content)
