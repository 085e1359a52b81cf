"""The lines of text that Tesseract sees in a picture."""

import itertools
import math
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
import tesserocr
from numpy.typing import NDArray
from PIL import Image

from scrubgate.programs import tessdata_folder
from scrubgate.recheck.readers.plain import readings
from scrubgate.sandbox.process import cores
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, Hint, Segment

Grey = NDArray[np.uint8]

_SMALLEST_SIDE, _SMALL, _LONGEST_SIDE = 8, 1500, 32_000  # Tesseract takes no longer one.
_MOST_PIXELS = 40_000_000
_BAND = 1000  # Rows. A higher picture is shared among the cores.
_DOUBTFUL, _SURE = 45, 75
_BLACK, _THICKER_THAN_A_LETTER = 40, 11


class Word(NamedTuple):
    text: str
    confidence: float
    box: tuple[int, int, int, int]
    line: int


def read_words(image: Image.Image) -> Iterator[Segment]:
    if not tessdata_folder():
        raise FileFailure(common_pb2.FAILURE_MISSING_PROGRAM)
    if min(image.size) < _SMALLEST_SIDE:
        return
    cv2.setNumThreads(0)
    grey = _grey(image)
    scale = (
        2
        if max(grey.shape) < _SMALL
        else min(1, _LONGEST_SIDE / max(grey.shape), math.sqrt(_MOST_PIXELS / grey.size))
    )
    grey = np.asarray(
        cv2.resize(
            grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        )
    )
    grey, boxes = _without_boxes(255 - grey if np.median(grey) < 110 else grey, grey < _BLACK, max(1, scale))
    for turns in (0, 1):
        for way in (turns, turns + 2):
            if not (words := _words(np.rot90(grey, way))):
                break  # Text that is upside down would have given some.
            for text in _lines(words, np.rot90(boxes, way)):
                yield from readings(text, Hint(common_pb2.ROLE_PROSE))
            if _is_upright(words):
                return


def _grey(image: Image.Image) -> Grey:
    if not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    ink, alpha = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA")), 2, 0)
    ground = Image.new("L", image.size, 0 if cv2.mean(ink, alpha.copy())[0] > 160 else 255)
    return np.asarray(Image.composite(Image.fromarray(ink), ground, Image.fromarray(alpha)))


def _without_boxes(grey: Grey, black: NDArray[np.bool_], scale: float) -> tuple[Grey, Grey]:
    """Tesseract makes words of the boxes that cover values. Only what is black all over is wiped."""
    side = round(_THICKER_THAN_A_LETTER * scale)
    solid = cv2.morphologyEx(black.astype(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    boxes = np.zeros_like(grey)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(solid)
    for label, (left, top, width, height, area) in enumerate(statistics[1:], 1):
        place = np.s_[top : top + height, left : left + width]
        shape = (labels[place] == label).astype(np.uint8)
        # A bold letter is hollow, and so is a dark bar with writing on it.
        outline = max(cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=len)
        if area >= cv2.contourArea(outline) and area > 0.7 * math.prod(cv2.minAreaRect(outline)[1]):
            boxes[place] |= shape
    boxes = np.asarray(cv2.dilate(boxes, np.ones((5, 5), np.uint8)))
    return np.where(boxes, np.uint8(np.median(grey)), grey), boxes


def _words(grey: Grey) -> list[Word]:
    count = min(cores(), math.ceil(len(grey) / _BAND))
    cuts = [cut for number in range(1, count) if (cut := _blank_row(grey, len(grey) * number // count))]
    with ThreadPoolExecutor(count) as pool:
        bands = pool.map(lambda rows: _in_band(grey, *rows), itertools.pairwise([0, *cuts, len(grey)]))
        return [word for band in bands for word in band]


def _blank_row(grey: Grey, near: int) -> int:
    """0 if there is none, so that no line is ever cut in two."""
    start = near - _BAND // 8
    strokes = np.abs(np.diff(grey[start : near + _BAND // 8] > 128, axis=1)).sum(1)
    return start + int(strokes.argmin()) if strokes.min() <= 4 else 0


def _in_band(grey: Grey, top: int, bottom: int) -> list[Word]:
    band = np.ascontiguousarray(grey[top:bottom])
    with tesserocr.PyTessBaseAPI(str(tessdata_folder()), psm=tesserocr.PSM.SPARSE_TEXT) as engine:
        engine.SetImageBytes(band.tobytes(), band.shape[1], band.shape[0], 1, band.shape[1])
        engine.SetSourceResolution(300)
        rows = [row.split("\t") for row in engine.GetTSVText(0).splitlines()]
    return [
        Word(text, float(confidence), (int(x), top + int(y), int(width), int(height)), hash((top, *line)))
        for _, _, *line, _, x, y, width, height, confidence, text in rows
        if text.strip()
    ]


def _is_upright(words: list[Word]) -> bool:
    """Turned text still gives words, but doubtful ones."""
    sure = sum(len(word.text) for word in words if word.confidence >= _SURE and len(word.text) > 3)
    return 3 * sure >= sum(len(word.text) for word in words)


def _lines(words: list[Word], boxes: Grey) -> Iterator[str]:
    """A line is broken at a box, so that a label does not take the word behind it for its value."""
    for _, line in itertools.groupby(words, key=lambda word: word.line):
        pieces: list[list[Word]] = [[]]
        for word in line:
            left, top, _, height = word.box
            if pieces[-1] and boxes[top + height // 2, sum(pieces[-1][-1].box[::2]) : left].any():
                pieces.append([])
            pieces[-1].append(word)
        for piece in pieces:
            if max(word.confidence for word in piece) >= _DOUBTFUL or any("@" in word.text for word in piece):
                yield re.sub(r"(?<=\w)(?: @ |@ )(?=\w)", "@", " ".join(word.text for word in piece))
