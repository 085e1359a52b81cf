import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from scrubgate.media import faces
from scrubgate.v1.common_pb2 import FAILURE_MISSING_MODEL
from scrubgate.wire import FileFailure
from tests.media.drawn_face import FACE, portrait


def scene(width, height, side, degrees=0):
    """A picture with one portrait off its middle, and the mask of the face."""
    mask = np.zeros((side, side), np.uint8)
    left, top, right, bottom = (round(share * side) for share in FACE)
    cv2.ellipse(mask, (((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top), 0), 1, -1)
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), degrees, 1)
    matrix[:, 2] += ((width - side) * 0.63, (height - side) * 0.41)
    return (
        cv2.warpAffine(portrait(side), matrix, (width, height), borderValue=(120, 140, 110)),
        cv2.warpAffine(mask, matrix, (width, height)).astype(bool),
    )


@pytest.mark.parametrize(
    ("width", "height", "side", "degrees"),
    [
        (64, 64, 64, 0),
        (1600, 1600, 1600, 0),
        (4000, 3000, 110, 0),
        (3000, 200, 120, 0),
        *((800, 600, 200, degrees) for degrees in (0, 40, 90, 135, 180, 270)),
    ],
)
def test_a_face_is_covered_whole_and_is_not_found_again(width, height, side, degrees):
    pixels, uncovered = scene(width, height, side, degrees)
    [box] = faces.find(pixels)
    uncovered[box.top : box.bottom, box.left : box.right] = False
    assert not uncovered.any()
    assert box.right - box.left <= side
    faces.blur(pixels, [box])
    assert faces.find(pixels) == []


def test_every_face_of_a_crowd_is_found():
    assert len(faces.find(np.tile(portrait(90), (4, 7, 1)))) == 28


def test_print_and_charts_have_no_faces():
    page = Image.new("RGB", (2480, 3508), "white")
    draw = ImageDraw.Draw(page)
    for row, size in enumerate([120, 70, *[42] * 14]):
        words = "Goods received: 8 boxes of O-rings (see Order 0960), good & complete. " * 2
        draw.text((150, 100 + 130 * row), words[row:], "black", ImageFont.load_default(size))
    for index, colour in enumerate(("tan", "brown", "steelblue")):
        draw.pieslice((200, 2400, 1000, 3200), 120 * index, 120 * index + 120, colour)
        draw.rectangle((1300 + 300 * index, 2500 + 200 * index, 1500 + 300 * index, 3200), colour)
    assert faces.find(np.asarray(page)) == []


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_blurring_keeps_nothing_of_the_detail_and_touches_nothing_else(channels):
    original = np.random.default_rng(1).integers(0, 256, (120, 120, *channels), np.uint8)
    pixels, shuffled = original.copy(), original.copy()
    shuffled[30:50, 30:50] = original[30:50, 30:50][::-1, ::-1]
    for each in (pixels, shuffled):
        faces.blur(each, [faces.Box(30, 30, 90, 90)])
    assert np.array_equal(pixels, shuffled)
    pixels[30:90, 30:90] = original[30:90, 30:90]
    assert np.array_equal(pixels, original)


def test_an_altered_model_is_refused(tmp_path, monkeypatch):
    altered = tmp_path / "model"
    altered.write_bytes(faces._MODEL.read_bytes() + b"\0")
    monkeypatch.setattr(faces, "_MODEL", altered)
    faces._model.cache_clear()
    with pytest.raises(FileFailure) as failure:
        faces.warm()
    assert failure.value.code == FAILURE_MISSING_MODEL
