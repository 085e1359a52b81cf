"""What says something that no detector gets to read, and so is always covered."""

import re
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import zxingcpp

from scrubgate.media import shapes
from scrubgate.media.ocr import Line
from scrubgate.media.page import PADDING
from scrubgate.media.shapes import Pixels, Points, Quad

_ZONE = re.compile(r"(?=.*<.*<|.*\d{7}[MF<]\d{7})[A-Z\d<]{24,}")
_ZONE_LINE = re.compile(r"[A-Z\d<]{24,}")
_SMALL_PIXELS, _LARGE_PIXELS = 500_000, 4_000_000
_CONTRAST = 60
_FEW_LINES = 5
# These are covered even where they do not decode, since a better reader might manage.
_UNMISTAKABLE = (zxingcpp.BarcodeFormat.QRCode, zxingcpp.BarcodeFormat.PDF417)
_OTHER_SQUARES = (
    zxingcpp.BarcodeFormat.Aztec,
    zxingcpp.BarcodeFormat.DataMatrix,
    zxingcpp.BarcodeFormat.MaxiCode,
)
_LEGIBLE, _LEGIBLE_THOUGH_SPARSE, _SURELY_TEXT = 0.72, 0.9, 0.85


def find(rgb: Pixels, lines: Sequence[Line]) -> list[Quad]:
    """QR codes, barcodes and machine-readable zones."""
    found = [*_barcodes(rgb, lines), *_zones(lines)]
    return [shapes.stored(shapes.grown(each, PADDING, PADDING)) for each in found]


def illegible(lines: Sequence[Line]) -> list[Quad]:
    """What is surely writing but cannot be read: a scrawl, or a script that the network lacks."""
    return [
        shapes.stored(shapes.grown(shapes.stretch(line.quad, start, end), PADDING, PADDING))
        for line in lines
        if _is_writing(line)
        for start, end in ([(0, 1)] if _is_illegible(line) else line.unread)
    ]


def is_mostly_illegible(lines: Sequence[Line]) -> bool:
    return sum(map(_is_illegible, lines)) > max(_FEW_LINES, len(lines) / 2)


def _is_writing(line: Line) -> bool:
    """A dotted rule or a wavy curve gives one or two letters, over and over."""
    letters = [letter for letter in line.text if letter.isalnum()]
    is_a_pattern = len(set(letters)) <= min(2, len(line.text) // 3) and bool(line.text)
    return line.certainty >= _SURELY_TEXT and not is_a_pattern


def _is_illegible(line: Line) -> bool:
    length, height = shapes.size(line.quad)
    if length < 2.5 * height or not _is_writing(line):
        return False
    # Of another script, the network gives the few letters that look like ours.
    is_sparse = len(line.text.replace(" ", "")) < 0.8 * length / height
    return line.confidence < (_LEGIBLE_THOUGH_SPARSE if is_sparse else _LEGIBLE)


def _zones(lines: Sequence[Line]) -> Iterator[Points]:
    texts = [re.sub(r"[«‹〈＜]", "<", line.text).replace(" ", "").upper() for line in lines]
    sure = [line for line, text in zip(lines, texts, strict=True) if _ZONE.fullmatch(text)]
    # A zone's other lines may have no filler.
    near = [shapes.grown(line.quad, 0, 2 * shapes.size(line.quad)[1]) for line in sure]
    for line, text in zip(lines, texts, strict=True):
        is_part = "<<" in text or (_ZONE_LINE.fullmatch(text) and " " not in line.text)
        if line in sure or (is_part and any(shapes.shared_area(line.quad, each) for each in near)):
            yield shapes.points(line.quad)


def _barcodes(rgb: Pixels, lines: Sequence[Line]) -> Iterator[Points]:
    grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
    found: list[Points] = []
    for view, back in _views(grey, lines):
        for code in zxingcpp.read_barcodes(view, return_errors=True):
            is_linear = code.symbology not in (*_UNMISTAKABLE, *_OTHER_SQUARES)
            if code.valid or code.symbology in _UNMISTAKABLE:
                place = code.position
                ends = (place.top_left, place.top_right, place.bottom_right, place.bottom_left)
                corners = shapes.points(cv2.transform(shapes.points([[(p.x, p.y) for p in ends]]), back)[0])
                if not any(cv2.pointPolygonTest(each, corners.mean(0), False) >= 0 for each in found):
                    found.append(_whole(grey, corners, is_linear))
    yield from found


def _views(grey: Pixels, lines: Sequence[Line]) -> Iterator[tuple[Pixels, Points]]:
    """The reader tries only right angles, and wants two pixels to a bar. Each comes with its way back."""
    yield grey, np.eye(2, 3, dtype=np.float32)
    for left, top, width, height in _busy_patches(grey, lines):
        scale = 2 if width * height <= _SMALL_PIXELS else min(1, (_LARGE_PIXELS / width / height) ** 0.5)
        side = round(scale * np.hypot(height, width))
        middle = float(left + width / 2), float(top + height / 2)
        for degrees in (0, 22, 45, 67):
            placing = cv2.getRotationMatrix2D(middle, degrees, scale)
            placing[:, 2] += side / 2 - middle[0], side / 2 - middle[1]
            view = cv2.warpAffine(grey, placing, (side, side), borderValue=(255,))
            yield np.asarray(view), shapes.points(cv2.invertAffineTransform(placing))


def _busy_patches(grey: Pixels, lines: Sequence[Line]) -> Sequence[Sequence[int]]:
    """Left, top, width and height around each area that is thick with edges and was not read as text."""
    cell = max(4, round(max(grey.shape) / 200))
    edges = (cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > _CONTRAST).astype(
        np.uint8
    )
    shapes.fill(edges, (line.quad for line in lines if line.confidence > _LEGIBLE_THOUGH_SPARSE), [0])
    cells = [max(1, side // cell) for side in grey.shape[::-1]]
    busy = (cv2.blur(cv2.resize(edges * 255, cells, interpolation=cv2.INTER_AREA), (3, 3)) > 90).astype(
        np.uint8
    )
    wide = cv2.dilate(cv2.erode(busy, np.ones((3, 3), np.uint8)), np.ones((9, 9), np.uint8))
    patches = cv2.connectedComponentsWithStats(wide)[2][1:, :4] * cell
    is_scattered = patches[:, 2:].prod(1).sum() > grey.size
    return [(0, 0, *grey.shape[::-1])] if is_scattered else patches.tolist()


def _whole(grey: Pixels, corners: Points, is_linear: bool) -> Points:
    """The reader gives only the rows that it happened to read. The rest are found by their stripes."""
    length, height = shapes.size(corners)
    if not is_linear:
        return shapes.grown(shapes.points(cv2.boxPoints(cv2.minAreaRect(corners))), length / 20, length / 20)
    start, end = (corners[0] + corners[3]) / 2, (corners[1] + corners[2]) / 2
    along = (end - start) / max(length, 1)
    down, reach = along[::-1] * (-1, 1), round(length + height)
    origin = start - along * length / 4 - down * reach
    upright = cv2.warpAffine(
        grey,
        np.array([along, down, origin]).T,
        (round(1.5 * length), 2 * reach),
        flags=cv2.WARP_INVERSE_MAP | 1,
    )
    # Bars change along the code and not across it, even where they lean.
    gradients = np.array([cv2.Sobel(upright, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))])
    middle = gradients[:, reach - 1 : reach + 2, round(length / 4) : round(1.25 * length)].reshape(2, -1)
    flat, steep = np.linalg.eigh(middle @ middle.T)[1].T
    stripes = (abs(np.tensordot(steep, gradients, 1)) - abs(np.tensordot(flat, gradients, 1))).mean(1)
    plain = np.flatnonzero(stripes < stripes[reach] / 5) - reach
    top, bottom = max(plain[plain < 0], default=-reach), min(plain[plain > 0], default=reach)
    lean = abs(flat[0] / flat[1]) * (bottom - top) if abs(flat[1]) > 0.5 else 0
    top, bottom = min(top, -height / 2), max(bottom, height / 2)
    quad = [start + down * top, end + down * top, end + down * bottom, start + down * bottom]
    return shapes.grown(shapes.points(quad), length / 30 + lean, length / 50)
