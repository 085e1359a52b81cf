"""An SVG is drawn, and ships as an SVG that holds nothing but the drawing's clean pixels."""

import base64
import io
import re
from pathlib import Path

import resvg_py
from lxml import etree
from PIL import Image

from scrubgate.programs import FONT_FOLDERS
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")
_LENGTH = re.compile(r"\s*(\d*\.?\d+(?:[eE][-+]?\d)?)\s*(px|pt|pc|in|cm|mm|em|)\s*")
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "em": 16}
# Drawn finer than a screen shows it, so that small print can be read.
_ZOOM, _SHORTEST_SIDE, _LONGEST_SIDE = 2.5, 256, 4000
_FONT = "Liberation Sans"


def is_svg(head: bytes) -> bool:
    return _START.match(head) is not None


class Drawing:
    def __init__(self, path: Path) -> None:
        try:
            parser = etree.XMLParser(resolve_entities="internal", huge_tree=True, remove_comments=True)
            root = etree.parse(path, parser).getroot()
        except etree.XMLSyntaxError:
            raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
        _spell_out_labels(root)
        has_text = root.find(".//{*}text") is not None
        if has_text and not any(any(folder.rglob("LiberationSans*")) for folder in FONT_FOLDERS):
            raise FileFailure(common_pb2.FAILURE_MISSING_PROGRAM)  # Its text would quietly be left out.
        if not root.nsmap.get(None) and root.tag == "svg":  # As it is written inside a page.
            root.set("xmlns", "http://www.w3.org/2000/svg")
        self._has_text = has_text
        # With no size of its own, it reaches as far as its content does.
        self._size = _size(root) or Image.open(io.BytesIO(self._drawn(root, 1))).size
        longest = max(self._size)
        root.attrib.update({"width": f"{self._size[0]:f}", "height": f"{self._size[1]:f}"})
        self.png = self._drawn(root, min(max(_ZOOM * longest, _SHORTEST_SIDE), _LONGEST_SIDE) / longest)

    def _drawn(self, root: etree._Element, zoom: float) -> bytes:
        try:
            return resvg_py.svg_to_bytes(
                etree.tostring(root, encoding="unicode"),
                zoom=zoom,
                dpi=96,
                skip_system_fonts=True,
                font_dirs=list(map(str, FONT_FOLDERS)) if self._has_text else [],
                font_family=_FONT,
                serif_family=_FONT,  # Also for every font that is not installed.
                sans_serif_family=_FONT,
                monospace_family="Liberation Mono",
            )
        except ValueError:
            raise FileFailure(common_pb2.FAILURE_MALFORMED) from None

    def around(self, png: bytes) -> str:
        size = 'width="{:.2f}" height="{:.2f}"'.format(*self._size)
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'{size} viewBox="0 0 {self._size[0]:.2f} {self._size[1]:.2f}"><image {size} '
            'preserveAspectRatio="none" '
            f'xlink:href="data:image/png;base64,{base64.b64encode(png).decode()}"/></svg>'
        )


def _spell_out_labels(root: etree._Element) -> None:
    """Diagram programs write labels as HTML, which the renderer leaves out."""
    for label in root.findall(".//{*}foreignObject"):
        parent, words = label.getparent(), " ".join(map(str, label.itertext())).split()
        if words and parent is not None and etree.QName(parent).localname != "switch":  # That has a fallback.
            x, y, width, height = (_length(label.get(each, "")) for each in ("x", "y", "width", "height"))
            place = {"x": f"{x + width / 2:f}", "y": f"{y + height / 2 + 5:f}", "text-anchor": "middle"}
            text = label.makeelement(str(label.tag).replace("foreignObject", "text"), place)
            text.text = " ".join(words)
            parent.replace(label, text)


def _size(root: etree._Element) -> tuple[float, float] | None:
    width, height = (_length(root.get(side, "")) for side in ("width", "height"))
    view = [_length(each) for each in re.split(r"[\s,]+", root.get("viewBox", "").strip())[2:]]
    if len(view) != 2 or not all(view):
        return (width, height) if width and height else None
    across, down = view
    return width or (height * across / down or across), height or (width * down / across or down)


def _length(text: str) -> float:
    match = _LENGTH.fullmatch(text)
    return float(match[1]) * _PIXELS[match[2]] if match else 0
