"""One frame: reading it, painting it, and reading it again."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from scrubgate.media import codes, faces, ocr, shapes
from scrubgate.media.ocr import Line
from scrubgate.media.shapes import Pixels, Quad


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


def look(frame: Image.Image, *, for_faces: bool, unchanged: Sequence[Line] = ()) -> Seen:
    seen = Seen(list(unchanged), [], [])
    for number, rgb in enumerate(views(frame)):
        seen.lines[:] = ocr.read_lines(rgb, seen.lines)
        if not seen.codes:
            seen.codes.extend(codes.find(rgb, seen.lines))
        if for_faces and not number:
            seen.faces.extend(faces.find(rgb))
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


def look_again(frame: Image.Image, first: Seen, painted: Sequence[Painted]) -> Seen:
    """Only the lines that paint has touched are spelled again."""
    unchanged = [
        line for line in first.lines if not any(shapes.shared_area(line.quad, each.quad) for each in painted)
    ]
    seen = look(frame, for_faces=False, unchanged=unchanged)
    covered = shapes.mask((frame.height, frame.width), (each.quad for each in painted))
    lines = [piece for line in seen.lines for piece in _uncovered(line, covered)]
    for quad, stand_in in painted:
        if stand_in:
            centres = np.linspace(0, 1, 2 * len(stand_in) + 1)[1::2].round(4).tolist()
            lines.append(Line(stand_in, quad, centres, 1))
    return seen._replace(lines=lines)


def _uncovered(line: Line, covered: Pixels) -> Iterator[Line]:
    """Without the letters that the network made of a box."""
    length, height = shapes.size(line.quad)
    on_paint, *beside = (
        shapes.along_middle(covered, line.quad, np.add(line.centres, aside * height / length))
        for aside in (0, -0.4, 0.4)
    )
    on_paint |= (beside[0] | beside[1]) & np.array([letter in "[]|" for letter in line.text], np.uint8)
    if not on_paint.any():
        yield line
        return
    for is_covered, group in itertools.groupby(range(len(line.text)), key=on_paint.__getitem__):
        kept = [index for index in group if not is_covered]
        text = "".join(line.text[index] for index in kept)
        if text.strip():
            kept = kept[len(text) - len(text.lstrip()) : len(text.rstrip())]
            start = max(0, line.centres[kept[0]] - height / length / 3)
            end = min(1, line.centres[kept[-1]] + height / length / 3)
            centres = [round((line.centres[index] - start) / (end - start), 4) for index in kept]
            quad = shapes.stored(shapes.stretch(line.quad, start, end))
            yield line._replace(text=text.strip(), quad=quad, centres=centres)
