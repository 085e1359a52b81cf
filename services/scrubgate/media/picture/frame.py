"""One frame: reading it, painting it, and reading it again."""

import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from scrubgate.media import codes, faces, ocr, shapes
from scrubgate.media.ocr import Line
from scrubgate.media.shapes import Pixels, Quad

_AROUND = 6  # Pixels.


class Seen(NamedTuple):
    lines: list[Line]
    codes: list[Quad]
    faces: list[faces.Box]


class Painted(NamedTuple):
    quad: Quad
    stand_in: str = ""


def views(frame: Image.Image) -> Iterator[Pixels]:
    """On white and, if it is see-through, on black, since the ink may be of either colour."""
    if not frame.has_transparency_data:
        yield np.asarray(frame.convert("RGB"))
        return
    for ground in ("white", "black"):
        flat = Image.new("RGB", frame.size, ground)
        flat.paste(frame, mask=frame.getchannel("A"))
        yield np.asarray(flat)


def look(
    frame: Image.Image, *, for_faces: bool, for_codes: bool = True, unchanged: Sequence[Line] = ()
) -> Seen:
    seen = Seen(list(unchanged), [], [])
    for number, rgb in enumerate(views(frame)):
        seen.lines[:] = ocr.read_lines(rgb, seen.lines)
        with ThreadPoolExecutor(1) as pool:
            found = pool.submit(faces.find, rgb) if for_faces and not number else None
            seen.codes.extend(codes.find(rgb, seen.lines) if for_codes and not seen.codes else ())
            seen.faces.extend(found.result() if found else ())
    return seen


def paint(frame: Image.Image, quads: Sequence[Quad], boxes: Sequence[faces.Box]) -> Image.Image:
    if not (quads or boxes):
        return frame
    pixels = np.array(frame.convert("L") if frame.mode == "1" else frame)
    faces.blur(pixels, boxes)
    shapes.fill(pixels, quads, [255 * (band == "A") for band in frame.getbands()])
    painted = Image.fromarray(pixels).convert(frame.mode)
    painted.info = frame.info
    return painted


def look_again(frame: Image.Image, first: Seen, painted: Sequence[Painted], for_codes: bool = True) -> Seen:
    """Only the lines that paint has touched are spelled again."""
    unchanged = [
        line for line in first.lines if not any(shapes.shared_area(line.quad, each.quad) for each in painted)
    ]
    covered = shapes.mask((frame.height, frame.width), (shapes.grown(each.quad, 1, 1) for each in painted))
    seen = look(_without_boxes(frame, covered), for_faces=False, for_codes=for_codes, unchanged=unchanged)
    lines = [piece for line in seen.lines for piece in _uncovered(line, covered)]
    for quad, stand_in in painted:
        if stand_in:
            centres = np.linspace(0, 1, 2 * len(stand_in) + 1)[1::2].round(4).tolist()
            lines.append(Line(stand_in, quad, centres, 1))
    return seen._replace(lines=lines)


def _without_boxes(frame: Image.Image, covered: Pixels) -> Image.Image:
    """Each box takes the colour around it, since the network reads its edge as a letter."""
    pixels = np.array(frame.convert("L") if frame.mode == "1" else frame)
    _, labels, places, _ = cv2.connectedComponentsWithStats(covered)
    for label, (left, top, width, height, _) in enumerate(places[1:], 1):
        near = np.s_[
            max(0, top - _AROUND) : top + height + _AROUND, max(0, left - _AROUND) : left + width + _AROUND
        ]
        if len(ground := pixels[near][labels[near] == 0]):
            pixels[near][labels[near] == label] = np.median(ground, 0)
    return Image.fromarray(pixels)


def _uncovered(line: Line, covered: Pixels) -> Iterator[Line]:
    """The pieces of a line that runs across a box, so that a stand-in can go between them."""
    length, height = shapes.size(line.quad)
    shares = np.linspace(0, 1, max(2, round(length / 2)))
    boxes = shares[shapes.along_middle(covered, line.quad, shares) > 0]
    if not (len(boxes) and line.text):
        yield line
        return
    for _, group in itertools.groupby(
        range(len(line.text)), np.searchsorted(boxes, line.centres).__getitem__
    ):
        kept = list(group)
        text = line.text[kept[0] : kept[-1] + 1]
        if text.strip():
            kept = kept[len(text) - len(text.lstrip()) : len(text.rstrip())]
            start = max(0, line.centres[kept[0]] - height / length / 4)
            end = min(1, line.centres[kept[-1]] + height / length / 4)
            centres = [round((line.centres[index] - start) / (end - start), 4) for index in kept]
            quad = shapes.stored(shapes.stretch(line.quad, start, end))
            yield Line(text.strip(), quad, centres, line.confidence)
