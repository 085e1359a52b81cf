"""An `<svg>` in a page, whose outlines can spell a name, a signature or a barcode."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from scrubgate.parser.formats.markup.blobs import clean_part
from scrubgate.parser.formats.markup.html_tokens import Aside, Tag, Text
from scrubgate.parser.formats.pictures import vectors
from scrubgate.parser.walk import Visitor
from scrubgate.wire import FileFailure

# A few letters take more. Fewer are an icon, which stays markup so that the page can still colour it.
_FEWEST_NUMBERS = 200
_NUMBER = re.compile(r"\d++(?:\.\d++)?|\.\d++")
_GEOMETRY = ("d", "points", "x", "y", "x1", "x2", "y1", "y2", "cx", "cy", "width", "height")
_DATA_URL = re.compile(rb"data:image/png;base64,[A-Za-z0-9+/=]+")
_NAMESPACES = f'<page xmlns="{vectors.NAMESPACE}" xmlns:xlink="http://www.w3.org/1999/xlink">%s</page>'


class Markup(NamedTuple):
    """It is clean already."""

    raw: str


Token = Tag | Text | Aside


def with_drawings_cleaned(tokens: Iterable[Token], visitor: Visitor) -> Iterator[Token | Markup]:
    inside: list[Token] = []
    depth = 0
    for token in tokens:
        if isinstance(token, Tag) and token.name.lower() == "svg" and not token.attributes.endswith("/"):
            depth = max(depth + (-1 if token.is_end else 1), 0)
        inside.append(token)
        if not depth:
            yield from _drawing(inside, visitor) if len(inside) > 2 else inside
            inside = []
    yield from inside


def _drawing(tokens: list[Token], visitor: Visitor) -> list[Token | Markup]:
    """Its own tag stays, so it takes the same place in the page."""
    try:
        root = vectors.parsed((_NAMESPACES % "".join(map(_as_xml, tokens))).encode(errors="replace"))[0]
    except FileFailure:
        return list(tokens)
    shapes = list(root.iter(etree.Element))
    numbers = sum(len(_NUMBER.findall(shape.get(name, ""))) for shape in shapes for name in _GEOMETRY)
    # A sheet of icons draws nothing itself.
    is_a_store = root.find(".//{*}symbol") is not None or all(
        etree.QName(each).localname in ("defs", "style", "title") for each in root.iterchildren(etree.Element)
    )
    if numbers < _FEWEST_NUMBERS or is_a_store:
        return list(tokens)
    box = vectors.view_box(root)
    place = (
        "x='{:g}' y='{:g}' width='{:g}' height='{:g}'".format(*box) if box else "width='100%' height='100%'"
    )
    if box:  # The picture is of the view box alone, whatever the shape of the place around it.
        scale = max(vectors.size_of(root)) / max(box[2:])
        root.attrib.update({"width": f"{box[2] * scale:f}", "height": f"{box[3] * scale:f}"})
    clean = clean_part(etree.tostring(root), visitor, media_type="image/svg+xml")
    url = _DATA_URL.search(clean or b"")
    picture = f"<image {place} preserveAspectRatio='none' href='{url[0].decode()}'/>" if url else ""
    return [tokens[0], Markup(picture), tokens[-1]]


def _as_xml(token: Token) -> str:
    if isinstance(token, Tag):
        return f"<{'/' * token.is_end}{token.name}{token.attributes}>"
    return token.raw.replace("&nbsp;", "&#160;") if isinstance(token, Text) else ""
