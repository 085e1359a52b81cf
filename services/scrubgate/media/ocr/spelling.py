"""The characters of one line, and where each stands."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scrubgate.media import shapes
from scrubgate.media.ocr import networks
from scrubgate.media.shapes import Pixels, Points, Quad

_HEIGHT, _STEP = 48, 8  # The network's input, and the pixels to each of its answers.
_NARROWEST, _NARROWEST_LETTER = 96, 11.5
_DOUBTFUL, _STROKES_OF_A_WORD = 0.7, 4
_HEADROOM = 0.1  # With less, the network leaves out spaces.
_WINDOW, _OVERLAP = 2400, 192


class Line(NamedTuple):
    text: str
    quad: Quad
    centres: list[float]  # Of each character, in shares of the line's length.
    confidence: float
    certainty: float = 1  # That it is text at all.
    unread: Sequence[Sequence[float]] = ()  # Start and end, as shares, of writing that gave no sure letters.


def spell(rgb: Pixels, corners: Points) -> Line:
    around = shapes.grown(corners, 0, _HEADROOM * shapes.size(corners)[1])
    line = _spelled(strip := _straightened(rgb, around, 1), corners)
    # Narrow letters fall between two answers, and a double one becomes single.
    pitch = (
        (line.centres[-1] - line.centres[0]) * strip.shape[1] / len(line.text)
        if len(line.text) > 7
        else math.inf
    )
    return _spelled(_straightened(rgb, around, 1.3), corners) if pitch < _NARROWEST_LETTER else line


def _spelled(strip: Pixels, corners: Points) -> Line:
    width = strip.shape[1]
    best, likelihood = np.concatenate([_answers(strip, start) for start in range(0, width, _WINDOW)], 1)
    runs = np.flatnonzero(np.diff(best, prepend=-1, append=-1))
    alphabet = networks.load().alphabet
    letters = [
        (letter, min(1, (start + end) / 2 * _STEP / width), likelihood[start:end].max())
        for start, end in itertools.pairwise(runs)
        for letter in alphabet[int(best[start])]
    ]
    marked = [index for index, each in enumerate(letters) if not each[0].isspace()]
    if not marked:
        return Line("", shapes.stored(corners), [], 0)
    text, centres, confidences = zip(*letters[marked[0] : marked[-1] + 1], strict=True)
    ink = np.ptp(strip[_HEIGHT // 5 : -_HEIGHT // 5].mean(2), axis=0)
    centres = tuple(
        _middle_of_gap(ink, centres[index - 1], centres[index + 1]) if letter == " " else centres[index]
        for index, letter in enumerate(text)
    )
    line = Line(
        "".join(text),
        shapes.stored(corners),
        [round(float(each), 4) for each in centres],
        round(float(np.mean(confidences)), 3),
    )
    return line._replace(unread=[*_doubtful_words(line, confidences), *_passed_over(line, strip)])


def _doubtful_words(line: Line, confidences: Sequence[float]) -> Iterator[list[float]]:
    edges = [0, *line.centres, 1]
    for word in re.finditer(r"\S{3,}", line.text):
        if any(map(str.isalnum, word[0])) and np.mean(confidences[word.start() : word.end()]) < _DOUBTFUL:
            yield [edges[word.start()], edges[word.end() + 1]]


def _passed_over(line: Line, strip: Pixels) -> Iterator[list[float]]:
    """Stretches with no letter, but with strokes as tall as letters have. Dots and dashes have none."""
    grey = strip[_HEIGHT // 5 : -_HEIGHT // 5].mean(2)
    off = np.abs(grey - np.median(grey))
    is_stroke = (off > off.max() / 2).sum(0) > _HEIGHT / 5
    centres = [centre for centre, letter in zip(line.centres, line.text, strict=True) if letter != " "]
    aside = _HEIGHT / 3 / len(is_stroke)  # Half a wide letter.
    for before, after in itertools.pairwise([-aside, *centres, 1 + aside]):
        start, end = before + aside, after - aside
        between = is_stroke[round(start * len(is_stroke)) : max(0, round(end * len(is_stroke)))]
        if np.count_nonzero(np.diff(between.astype(int), prepend=0) > 0) >= _STROKES_OF_A_WORD:
            yield [round(max(0, start - aside / 2), 4), round(min(1, end + aside / 2), 4)]


def _middle_of_gap(ink: Points, before: float, after: float) -> float:
    """The network places a character only roughly. A box must end in the blank, which the pixels show."""
    start = int(before * len(ink))
    between = ink[start : int(after * len(ink)) + 1]
    is_blank = between <= between.min() + (ink.max() - between.min()) / 5
    runs = np.flatnonzero(np.diff(is_blank, prepend=False, append=False)).reshape(-1, 2)
    return float(start + runs[np.diff(runs).argmax()].mean()) / len(ink)


def _answers(strip: Pixels, start: int) -> Points:
    """The best character and its likelihood, for each step of one window."""
    first = max(0, start - _OVERLAP)
    seen = strip[:, first : start + _WINDOW + _OVERLAP]
    padding = max(_NARROWEST - seen.shape[1], -seen.shape[1] % _STEP)
    seen = np.pad(seen, ((0, 0), (0, padding), (0, 0)), constant_values=128)
    answers = networks.run(networks.load().speller, seen)[(start - first) // _STEP :][: _WINDOW // _STEP]
    best = answers.argmax(1)
    return np.array([best, answers[np.arange(len(best)), best]], np.float32)


def _straightened(rgb: Pixels, corners: Points, stretch: float) -> Pixels:
    length, height = shapes.size(corners)
    width = max(_STEP, round(stretch * length * _HEIGHT / height))
    # Cut out at about its own size first, since a warp that shrinks drops thin strokes.
    times = min(4, math.ceil(height / _HEIGHT))
    target = shapes.points([[0, 0], [width * times, 0], [0, _HEIGHT * times]])
    left, top = np.clip(corners.min(0) - 2, 0, np.array(rgb.shape[1::-1]) - 1).astype(int)
    right, bottom = np.maximum(corners.max(0) + 3, (left + 1, top + 1)).astype(int)
    placing = cv2.getAffineTransform(
        shapes.points(corners[[0, 1, 3]] - (left + 0.5, top + 0.5)), target - 0.5
    )
    strip = cv2.warpAffine(
        rgb[top:bottom, left:right],
        placing,
        (width * times, _HEIGHT * times),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(cv2.resize(strip, (width, _HEIGHT), interpolation=cv2.INTER_AREA))
