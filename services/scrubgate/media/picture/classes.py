"""What a picture shows, beyond its text: the classifier hook, and what counts as a photograph."""

import functools
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import entry_points

import cv2
import numpy as np
from PIL import Image

from scrubgate.media import shapes
from scrubgate.media.ocr import Line
from scrubgate.media.provenance import CLASSIFIER_GROUP
from scrubgate.media.shapes import Pixels

Classifier = Callable[[Image.Image], Iterable[str]]

_SIDE, _SMALLEST = 160, 64
_FLAT, _THICKEST_STROKE, _INKS, _SHADES_OF_AN_INK = 1, 9, 4, 4
# Shares of the picture.
_WRITTEN_ON, _SHADED_IN_A_PHOTOGRAPH, _SHADED_UNDER_WRITING = 0.015, 0.25, 0.45
_TALLEST_LETTER, _TALL_IN_ANY_PICTURE = 0.1, 40  # A share of the shorter side, and pixels.
_LONE_SHAPE = 0.2  # A share of the shorter side.
_SURE = 0.9


@functools.cache
def classifiers() -> list[Classifier]:
    return [point.load() for point in entry_points(group=CLASSIFIER_GROUP)]


def classes_of(rgb: Pixels) -> set[str]:
    return {name for classify in classifiers() for name in classify(Image.fromarray(rgb))}


def without_anatomy(lines: Sequence[Line], size: tuple[int, int]) -> list[Line]:
    """The network reads a skull as an O. If that fell within a value, the skull would be painted over."""
    tallest = max(_TALL_IN_ANY_PICTURE, _TALLEST_LETTER * min(size))

    def is_anatomy(line: Line) -> bool:
        letters, is_doubtful = len(line.text.strip()), line.confidence < _SURE
        length, height = shapes.size(line.quad)
        if length > 2.5 * height:
            return False
        return (letters <= 1 or is_doubtful) if height > tallest else (letters <= 1 and is_doubtful)

    return [line for line in lines if not is_anatomy(line)]


def without_a_lone_shape(lines: Sequence[Line], size: tuple[int, int]) -> list[Line]:
    """In any picture a wheel may be read as an O. Letters of one size may spell a name, so those stay."""
    heights = [shapes.size(line.quad)[1] for line in lines]
    tallest, next_tallest, *_ = sorted([*heights, 0, 0], reverse=True)
    if tallest <= max(2 * next_tallest, _LONE_SHAPE * min(size), _TALL_IN_ANY_PICTURE):
        return list(lines)
    line = lines[heights.index(tallest)]
    is_a_shape = len(line.text.strip()) <= 1 and shapes.size(line.quad)[0] < 2.5 * tallest
    return [each for each in lines if not (is_a_shape and each is line)]


def is_photograph(rgb: Pixels, lines: Sequence[Line]) -> bool:
    """What is printed or drawn is a few inks and thin strokes. A photograph is shaded over whole areas."""
    if min(rgb.shape[:2]) < _SMALLEST:
        return False
    scale = min(1, _SIDE / max(rgb.shape[:2]))
    size = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    written = shapes.mask(small.shape, (shapes.points(line.quad) * scale for line in lines if line.text))
    # An even gradient, as behind a slide or over a scan, has no curvature.
    curvature = cv2.blur(
        np.abs(cv2.Laplacian(cv2.GaussianBlur(small, (0, 0), 0.7), cv2.CV_32F)).max(2), (2, 2)
    )
    stroke = np.ones((_THICKEST_STROKE, _THICKEST_STROKE), np.uint8)
    is_rough = cv2.morphologyEx((curvature > _FLAT).astype(np.uint8), cv2.MORPH_OPEN, stroke) > 0
    shades = cv2.medianBlur(small.mean(2).astype(np.uint8), 3) // _SHADES_OF_AN_INK
    is_ink = np.isin(shades, np.bincount(shades.ravel()).argsort()[-_INKS:])
    shaded = (is_rough & ~is_ink & (written == 0)).mean()
    return bool(shaded > (_SHADED_UNDER_WRITING if written.mean() > _WRITTEN_ON else _SHADED_IN_A_PHOTOGRAPH))
