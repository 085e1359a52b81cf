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

_SIDE, _SMALLEST = 256, 64
_FLAT, _THICKEST_STROKE = 2, 7
# Shares of the picture.
_WRITTEN_ON, _SHADED_IN_A_PHOTOGRAPH, _SHADED_UNDER_WRITING = 0.02, 0.15, 0.45


@functools.cache
def classifiers() -> list[Classifier]:
    return [point.load() for point in entry_points(group=CLASSIFIER_GROUP)]


def classes_of(rgb: Pixels) -> set[str]:
    return {name for classify in classifiers() for name in classify(Image.fromarray(rgb))}


def is_photograph(rgb: Pixels, lines: Sequence[Line]) -> bool:
    """What is printed or drawn is flat colour and thin strokes. A photograph is shaded over whole areas."""
    if min(rgb.shape[:2]) < _SMALLEST:
        return False
    scale = min(1, _SIDE / max(rgb.shape[:2]))
    size = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    written = shapes.mask(small.shape, (shapes.points(line.quad) * scale for line in lines if line.text))
    # An even gradient, as behind a slide or over a scan, has no curvature.
    curvature = cv2.blur(np.abs(cv2.Laplacian(small, cv2.CV_32F)).max(2), (2, 2))
    rough = ((curvature > _FLAT) & (written == 0)).astype(np.uint8)
    shaded = cv2.morphologyEx(rough, cv2.MORPH_OPEN, np.ones((_THICKEST_STROKE, _THICKEST_STROKE), np.uint8))
    most = _SHADED_UNDER_WRITING if written.mean() > _WRITTEN_ON else _SHADED_IN_A_PHOTOGRAPH
    return bool(shaded.mean() > most)
