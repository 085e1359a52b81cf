"""How a picture is cropped and mirrored, which its frame's style says."""

import re

from scrubgate.parser.formats.odf.tree import Element, find_all, get, q, unset
from scrubgate.parser.formats.pictures.shown import Crop, View
from scrubgate.parser.formats.pictures.vectors import pixels_of
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

_PROPERTIES = ("fo:clip", "style:mirror", "draw:fill-image-name")
_MOST_ANCESTORS = 32

_Styles = dict[str, dict[str, str]]


def take_views(roots: list[Element]) -> dict[Element, View]:
    """By picture. The crops leave the styles, since the pictures will be cut to them."""
    own = [_styles(root, "office:automatic-styles") for root in roots]
    named: _Styles = {}
    for root in roots:
        named |= _styles(root, "office:styles")
    fills = {get(fill, "draw:name"): fill for root in roots for fill in find_all(root, "draw:fill-image")}
    views: dict[Element, View] = {}
    # An automatic style is known only in its own part.
    for root, automatic in zip(roots, own, strict=True):
        styles = named | automatic
        for frame in find_all(root, "draw:frame"):
            name = get(frame, "draw:style-name") or get(frame, "presentation:style-name")
            mirrors = _inherited(styles, named, name, "style:mirror").split()
            is_mirrored = ("vertical" in mirrors) != any(each.startswith("horizontal") for each in mirrors)
            crop = _crop(_inherited(styles, named, name, "fo:clip"))
            views |= dict.fromkeys(frame.iterchildren(q("draw:image")), View(crop, is_mirrored, bool(crop)))
        for style in automatic.values():
            if (fill := fills.get(style["draw:fill-image-name"])) is not None and (
                crop := _crop(style["fo:clip"])
            ):
                views[fill] = View(crop, is_in_inches=True)
    for root in roots:
        for properties in find_all(root, "style:graphic-properties"):
            unset(properties, "fo:clip")
    return views


def _styles(root: Element, group_name: str) -> _Styles:
    styles = {}
    for style in (each for group in find_all(root, group_name) for each in find_all(group, "style:style")):
        if get(style, "style:family") in ("graphic", "presentation"):
            properties = next(style.iterchildren(q("style:graphic-properties")), style)
            stated = {name: get(properties, name) for name in _PROPERTIES}
            styles[get(style, "style:name")] = {**stated, "parent": get(style, "style:parent-style-name")}
    return styles


def _inherited(styles: _Styles, named: _Styles, name: str, attribute: str) -> str:
    style = styles.get(name)
    for _ in range(_MOST_ANCESTORS):
        if not style or style[attribute]:
            break
        style = named.get(style["parent"]) or styles.get(style["parent"])
    return style[attribute] if style else ""


def _crop(clip: str) -> Crop:
    """`rect(top, right, bottom, left)`, in lengths of the picture at its own size."""
    if not re.search("[1-9]", clip):
        return ()
    words = re.findall(r"[^\s,()]+", clip.replace("inch", "in"))[1:]
    lengths = [pixels / 96 for word in words if (pixels := pixels_of(word.replace("auto", "0"))) is not None]
    if len(lengths) != 4:
        raise FileFailure(FAILURE_MALFORMED)
    top, right, bottom, left = lengths
    return left, top, right, bottom
