"""The size and the crop of an SVG. The media service draws only what is inside its outer edge."""

import re

from lxml import etree

from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

NAMESPACE = "http://www.w3.org/2000/svg"

_LENGTH = re.compile(r"\s*([-+]?(?:\d{1,9}\.?\d*|\.\d+)(?:e[-+]?\d)?)\s*(px|pt|pc|mm|cm|in|)\s*")
_PIXELS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96}


def pixels_of(length: str) -> float | None:
    """At 96 to the inch. None for a length that depends on its surroundings."""
    found = _LENGTH.fullmatch(length)
    return float(found[1]) * _PIXELS[found[2]] if found else None


def parsed(data: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, huge_tree=True)
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        raise FileFailure(FAILURE_MALFORMED) from None


def view_box(root: etree._Element) -> list[float]:
    """Empty if it has none."""
    numbers = [pixels_of(each) for each in root.get("viewBox", "").replace(",", " ").split()]
    box = [each for each in numbers if each is not None]
    return box if len(box) == len(numbers) == 4 and min(box[2:]) > 0 else []


def size_of(root: etree._Element) -> tuple[float, float]:
    width, height = (pixels_of(root.get(name, "")) for name in ("width", "height"))
    across, down = view_box(root)[2:] or (width or 300, height or 150)
    scale = width / across if width else height / down if height else 1
    return width or across * scale, height or down * scale


def cropped(data: bytes, crop: tuple[float, ...]) -> bytes:
    left, top, right, bottom = crop
    root = parsed(data)
    width, height = size_of(root)
    across, down = width * (1 - left - right), height * (1 - top - bottom)
    root.attrib.update({"x": "0", "y": "0", "width": f"{width:f}", "height": f"{height:f}"})
    frame = etree.fromstring(
        f'<svg xmlns="{NAMESPACE}" width="{across:f}" height="{down:f}"'
        f' viewBox="{width * left:f} {height * top:f} {across:f} {down:f}"/>'
    )
    frame.append(root)
    return etree.tostring(frame)
