"""Pictures, sounds and objects, whether they are files of the package or base64 in the XML."""

import base64
from collections.abc import Callable, Iterable
from typing import NamedTuple

import filetype

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.formats.odf.tree import Element, find_all, get, name_of, q, remove, unset
from scrubgate.parser.formats.odf.views import take_views
from scrubgate.parser.formats.pictures.shown import View, clean_picture
from scrubgate.parser.walk import Inner, Visitor

_OBJECTS = ("draw:object", "draw:object-ole")
_BACKGROUNDS = ("draw:fill-image", "style:background-image")
_PICTURES = ("draw:image", "text:list-level-style-image", "chart:symbol-image")
_MEDIA = ("draw:plugin", "presentation:sound", "anim:audio")
_CONTROLS = ("form:image", "form:image-frame", "form:button")


class File(NamedTuple):
    path: str
    media_type: str
    content: bytes | None  # None for a folder.
    version: str = ""


class Attached(NamedTuple):
    address: str
    files: list[File]


class Link(NamedTuple):
    element: Element
    attribute: str
    address: str
    view: View | None  # None for what is not a picture.


_HELD = Attached("Pictures/held.png", [File("Pictures/held.png", "image/png", HELD_PICTURE)])


def clean_file(
    read: Callable[[], Iterable[bytes]], name: str, view: View | None, number: int, visitor: Visitor
) -> File | None:
    """None if it is held."""
    if view is not None:
        picture = clean_picture(read, view, visitor)
        return picture and File(f"Pictures/{number}.{picture.extension}", picture.media_type, picture.content)
    if (chunks := visitor.hand_over(Inner(read(), name)).chunks) is None:
        return None
    content = b"".join(chunks)
    kind = filetype.audio_match(content) or filetype.video_match(content)
    path = f"Media/{number}.{kind.extension}" if kind else f"Part{number}"
    return File(path, filetype.guess_mime(content) or "application/octet-stream", content)


def take_links(roots: list[Element], visitor: Visitor, is_in_package: Callable[[str], bool]) -> list[Link]:
    """Cleans what is inline. Links into the package leave the trees, to come back with new addresses."""
    for root in roots:
        _drop_previews(root)
        _drop_descriptions(root)
    views = take_views(roots)

    def view_of(element: Element | None) -> View | None:
        if element is None or name_of(element) in (*_OBJECTS, *_MEDIA):
            return None
        return views.get(element, View())

    links = []
    for root in roots:
        for data in find_all(root, "office:binary-data"):
            _inline(data, visitor, view_of(data.getparent()))
        for element in find_all(root, *_OBJECTS, *_BACKGROUNDS, *_PICTURES, *_MEDIA, *_CONTROLS):
            attribute = "form:image-data" if name_of(element) in _CONTROLS else "xlink:href"
            if (address := get(element, attribute)) and is_in_package(address):
                links.append(Link(element, attribute, address, view_of(element)))
                unset(element, attribute)
    return links


def stand_in(element: Element) -> Attached:
    """A held object shows as its preview, or as a held picture. A held background or sound is nothing."""
    if (
        name_of(element) == "draw:object-ole"
        and next(element.itersiblings(q("draw:image")), None) is not None
    ):
        remove(element)
        return Attached("", [])
    if name_of(element) in (*_OBJECTS, "draw:plugin"):
        element.tag = q("draw:image")
    return _HELD if name_of(element) in (*_PICTURES, *_CONTROLS) else Attached("", [])


def _inline(data: Element, visitor: Visitor, view: View | None) -> None:
    content = lenient_base64((data.text or "").encode())
    file = clean_file(lambda: [content], "", view, 0, visitor)
    data.clear()
    if file:
        data.text = base64.b64encode(file.content or b"").decode()
    elif (owner := data.getparent()) is not None and stand_in(owner).files:
        data.text = base64.b64encode(HELD_PICTURE).decode()


def _drop_previews(root: Element) -> None:
    """A frame shows its first content. A picture after that is a rendering of it, which is made afresh.

    Only an OLE object keeps its picture, since only its own program can draw it.
    """
    for frame in find_all(root, "draw:frame"):
        contents = (*_OBJECTS, "draw:plugin", "draw:text-box", "table:table", "draw:image")
        shown = list(frame.iterchildren(*map(q, contents)))
        has_preview = list(map(name_of, shown[:2])) == ["draw:object-ole", "draw:image"]
        for later in shown[1 + has_preview :]:
            remove(later)


def _drop_descriptions(root: Element) -> None:
    """They would be wrong for whatever takes a held file's place."""
    for element in find_all(root, "draw:image", *_OBJECTS):
        unset(element, "draw:mime-type", "loext:mime-type", "draw:class-id")
    for parameter in find_all(root, "draw:param"):
        remove(parameter)
