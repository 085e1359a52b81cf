"""Pictures, sounds and objects, whether they are files of the package or base64 in the XML."""

import base64
import re
from collections.abc import Callable
from typing import NamedTuple

import filetype

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.formats.odf.tree import Element, find_all, get, name_of, q, remove, unset
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_UNSPECIFIED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.v1.parser_pb2 import CONCEALED_CROPPED_PICTURE

_OBJECTS = ("draw:object", "draw:object-ole")
_BACKGROUNDS = ("draw:fill-image", "style:background-image")
_PICTURES = ("draw:image", "text:list-level-style-image", "chart:symbol-image")
_MEDIA = ("draw:plugin", "presentation:sound", "anim:audio")
_CONTROLS = ("form:image", "form:image-frame", "form:button")
_NOT_CROPPED = re.compile(r"[^1-9]*")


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
    is_cropped: bool


_HELD = Attached("Pictures/held.png", [File("Pictures/held.png", "image/png", HELD_PICTURE)])


def attached_part(number: int, content: bytes) -> Attached:
    kind = filetype.guess(content)
    path = f"Pictures/{number}.{kind.extension}" if filetype.is_image(content) else f"Part{number}"
    return Attached(path, [File(path, kind.mime if kind else "application/octet-stream", content)])


def take_links(roots: list[Element], visitor: Visitor, is_in_package: Callable[[str], bool]) -> list[Link]:
    """Cleans what is inline. Links into the package leave the trees, to come back with new addresses."""
    for root in roots:
        _drop_previews(root)
        _drop_descriptions(root)
    cropped = _cropped_pictures(roots)
    cropped_files = {get(picture, "xlink:href") for picture in cropped}
    for _ in cropped:
        visitor.concealed(CONCEALED_CROPPED_PICTURE)
    links = []
    for root in roots:
        for data in find_all(root, "office:binary-data"):
            _inline(data, visitor, is_refused=data.getparent() in cropped)
        for element in find_all(root, *_OBJECTS, *_BACKGROUNDS, *_PICTURES, *_MEDIA, *_CONTROLS):
            attribute = "form:image-data" if name_of(element) in _CONTROLS else "xlink:href"
            if (address := get(element, attribute)) and is_in_package(address):
                links.append(Link(element, attribute, address, address in cropped_files))
                unset(element, attribute)
    return links


def stand_in(element: Element) -> Attached:
    """A held object shows as a held picture. A held background or sound is nothing at all."""
    if name_of(element) in (*_OBJECTS, "draw:plugin"):
        element.tag = q("draw:image")
    return _HELD if name_of(element) in (*_PICTURES, *_CONTROLS) else Attached("", [])


def _inline(data: Element, visitor: Visitor, *, is_refused: bool) -> None:
    content = lenient_base64((data.text or "").encode())
    refusal = FAILURE_UNSUPPORTED_FORMAT if is_refused else FAILURE_UNSPECIFIED
    chunks = visitor.hand_over(Inner([content], refused=refusal)).chunks
    data.clear()
    if chunks is not None:
        data.text = base64.b64encode(b"".join(chunks)).decode()
    elif (owner := data.getparent()) is not None and stand_in(owner).files:
        data.text = base64.b64encode(HELD_PICTURE).decode()


def _drop_previews(root: Element) -> None:
    """A frame shows its first content. A picture after that is a rendering of it, which is made afresh."""
    for frame in find_all(root, "draw:frame"):
        contents = (*_OBJECTS, "draw:plugin", "draw:text-box", "table:table", "draw:image")
        for later in list(frame.iterchildren(*map(q, contents)))[1:]:
            remove(later)


def _drop_descriptions(root: Element) -> None:
    """They would be wrong for whatever takes a held file's place."""
    for element in find_all(root, "draw:image", *_OBJECTS):
        unset(element, "draw:mime-type", "loext:mime-type", "draw:class-id")
    for parameter in find_all(root, "draw:param"):
        remove(parameter)


def _cropped_pictures(roots: list[Element]) -> set[Element]:
    """Such a picture is held, as it hides more than it shows. What takes its place is not cropped."""
    cropped: set[Element] = set()
    shared: set[str] = set()
    # An automatic style is known only in its own part, so the named ones of styles.xml come first.
    for root in reversed(roots):
        styles = set(shared)
        for style in find_all(root, "style:style"):
            for properties in style:
                if not _NOT_CROPPED.fullmatch(get(properties, "fo:clip")):
                    unset(properties, "fo:clip")
                    styles.add(get(style, "style:name"))
            if get(style, "style:parent-style-name") in styles:
                styles.add(get(style, "style:name"))
        named = (get(style, "style:name") for group in find_all(root, "office:styles") for style in group)
        shared |= styles.intersection(named)
        for frame in find_all(root, "draw:frame"):
            if get(frame, "draw:style-name") in styles or get(frame, "presentation:style-name") in styles:
                cropped.update(frame.iterchildren(q("draw:image")))
    return cropped
