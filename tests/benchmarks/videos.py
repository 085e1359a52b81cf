"""Makes videos with planted values and a moving face, scrubs them, and judges every frame of the output.

python -m tests.benchmarks.videos FOLDER [--seed N] [--each N] [--face PICTURE --box LEFT TOP RIGHT BOTTOM]

It judges by the known positions alone, so it shares no detector with the product.
"""

import argparse
import math
import subprocess
import sys
import time
from collections import Counter
from fractions import Fraction
from pathlib import Path
from random import Random
from typing import NamedTuple

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.media import drawn_face

RATE = 25
PAPER, INK, PLATE = (245, 245, 240), (20, 30, 150), (70, 70, 90)
CONTAINERS = ("mp4", "webm", "mkv", "mov")
_FIRST = ("Ilse", "Corwin", "Tamsin", "Marit", "Devon", "Priya", "Tobias", "Anneke")
_LAST = ("Varnhagen", "Blakeslee", "Okonkwo", "Oyelaran", "Achterberg", "Lindqvist", "Quennell")


class Face(NamedTuple):
    picture: np.ndarray
    mask: np.ndarray

    @classmethod
    def of(cls, picture, box):
        left, top, right, bottom = box
        oval = (((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top), 0)
        mask = cv2.ellipse(np.zeros(picture.shape[:2], np.uint8), oval, 1, -1)
        # Only head and shoulders, so that a large picture does not lie under a card's writing.
        margin = (bottom - top) * 0.4
        rows, columns = (
            slice(max(0, round(start - margin)), round(end + margin))
            for start, end in ((top, bottom), (left, right))
        )
        return cls(picture[rows, columns].copy(), mask[rows, columns].copy())

    @classmethod
    def drawn(cls):
        return cls.of(drawn_face.portrait(400), np.multiply(drawn_face.FACE, 400))


class Canvas:
    """One frame, with the ink of each value and of each label, and the face, as masks."""

    def __init__(self, size, colour=PAPER):
        self.size = size
        self.pixels = np.full((size[1], size[0], 3), colour, np.uint8)
        self.values, self.labels, self.face = {}, [], None

    def write(self, x, y, label, value, height=22, colour=INK, letters=None):
        font = ImageFont.load_default(height)
        self.labels.append(self._ink((x, y), label, font, colour))
        self.values[value] = self._ink((x + font.getlength(label + "  "), y), value[:letters], font, colour)

    def _ink(self, place, text, font, colour):
        layer = Image.new("L", self.size)
        ImageDraw.Draw(layer).text(place, text, 255, font)
        alpha = np.asarray(layer)
        inked = alpha > 0
        share = alpha[inked][:, None] / 255
        self.pixels[inked] = self.pixels[inked] * (1 - share) + np.array(colour) * share
        return (alpha > 128).astype(np.uint8)

    def show(self, face, x, y, height, degrees=0):
        left, top, width, tall = cv2.boundingRect(face.mask)
        middle = np.array((left + width / 2, top + tall / 2))
        matrix = cv2.getRotationMatrix2D(middle, degrees, height / tall)
        matrix[:, 2] += (x, y) - middle
        smooth = cv2.GaussianBlur(face.picture, (0, 0), max(0.1, 0.3 * tall / height))
        cv2.warpAffine(smooth, matrix, self.size, self.pixels, borderMode=cv2.BORDER_TRANSPARENT)
        self.face = cv2.warpAffine(face.mask, matrix, self.size)

    def move(self, degrees, zoom, x, y):
        matrix = cv2.getRotationMatrix2D((self.size[0] / 2, self.size[1] / 2), degrees, zoom)
        matrix[:, 2] += x, y
        self.pixels = cv2.warpAffine(self.pixels, matrix, self.size, borderValue=PLATE)
        self.values = {value: cv2.warpAffine(mask, matrix, self.size) for value, mask in self.values.items()}
        self.labels = [cv2.warpAffine(mask, matrix, self.size) for mask in self.labels]
        if self.face is not None:
            self.face = cv2.warpAffine(self.face, matrix, self.size)


def fields(random):
    first, last, digits = random.choice(_FIRST), random.choice(_LAST), random.randint
    return [
        ("Name:", f"{first} {last}"),
        ("Email:", f"{first}.{last}{digits(10, 99)}@northfork.com".lower()),
        ("Phone:", f"(415) {digits(600, 899)}-{digits(1000, 9999)}"),
        ("SSN:", f"{digits(200, 599)}-{digits(10, 99)}-{digits(1000, 9999)}"),
    ]


def interview(random, face):
    """A face that wanders, tilts and comes nearer, over two captions in turn."""
    captions, phase = fields(random), random.uniform(0, 6)
    for number in range(3 * RATE):
        canvas, swing = Canvas((640, 360), (110, 140, 120)), phase + 2.2 * number / RATE
        x, y = 320 + 230 * math.sin(swing), 130 + 40 * math.cos(1.7 * swing)
        canvas.show(face, x, y, 70 + 0.7 * number, 20 * math.sin(1.3 * swing))
        canvas.pixels[280:350] = PLATE
        for row, field in enumerate(captions[:2] if number < 1.45 * RATE else captions[2:]):
            canvas.write(30, 285 + 32 * row, *field, colour=(255, 255, 255))
        yield canvas


def scrolling(random, _):
    """A page that speeds up and slows down."""
    rows = [*fields(random), *fields(random)[1:], *fields(random)[1:]]
    for number in range(3 * RATE):
        canvas = Canvas((640, 360))
        offset = 130 * (1 - math.cos(math.pi * number / (3 * RATE)))
        for row, field in enumerate(rows):
            canvas.write(40, 20 + 58 * row - offset, *field, height=20)
        yield canvas


def ticker(random, _):
    _, _, phone, ssn = fields(random)
    for number in range(4 * RATE):
        canvas = Canvas((640, 120))
        canvas.write(560 - 8.3 * number, 20, *phone)
        canvas.write(-260 + 8.3 * number, 70, *ssn)
        yield canvas


def typing(random, _):
    """An address is typed and sent at once. Then a number shows for a third of a second."""
    _, email, _, ssn = fields(random)
    for number in range(4 * RATE):
        canvas = Canvas((640, 200))
        if number < 2 * len(email[1]) + 5:
            canvas.write(30, 40, *email, letters=number // 2)
        if 3.1 * RATE < number < 3.45 * RATE:
            canvas.write(30, 120, *ssn)
        yield canvas


def card(random, face):
    """Held in a hand, and brought nearer."""
    rows, phase = fields(random), random.uniform(0, 6)
    for number in range(3 * RATE):
        canvas, swing = Canvas((640, 360)), phase + 2 * number / RATE
        canvas.show(face, 115, 110, 60)
        for row, field in enumerate(rows):
            canvas.write(90, 180 + 30 * row, *field, height=19)
        canvas.move(5 * math.sin(swing), 0.9 + 0.004 * number, 25 * math.cos(swing), 10 * math.sin(2 * swing))
        yield canvas


def passing(random, face):
    """A face for three frames, and then one that crosses the frame in half a second."""
    x, start = random.randint(100, 540), random.randint(5, 15)
    for number in range(2 * RATE):
        canvas = Canvas((640, 360), (110, 140, 120))
        if start <= number < start + 3:
            canvas.show(face, x, 180, 60)
        elif number > 30:
            canvas.show(face, -40 + 50 * (number - 31), 200, 110)
        yield canvas


SCENES = {scene.__name__: scene for scene in (interview, scrolling, ticker, typing, card, passing)}


def save(path, canvases):
    with av.open(str(path), "w") as film:
        is_webm = path.suffix == ".webm"
        options = {"crf": "26", "b": "0", "deadline": "realtime"} if is_webm else {"preset": "veryfast"}
        stream = film.add_stream("libvpx-vp9" if is_webm else "libx264", RATE, options)
        for number, canvas in enumerate(canvases):
            if not number:
                stream.width, stream.height = canvas.size
            frame = av.VideoFrame.from_ndarray(canvas.pixels, "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, RATE)
            film.mux(stream.encode(frame))
        film.mux(stream.encode())


def judge(path, canvases):
    """A value is gone only if, on every frame, less of its ink shows than half a letter has."""
    counts, planted, shown = Counter(), set(), set()
    with av.open(str(path)) as film:
        for frame, canvas in zip(film.decode(video=0), canvases, strict=True):
            clean = frame.to_ndarray(format="rgb24")
            is_open = _unpainted(frame)
            planted |= {value for value, ink in canvas.values.items() if ink.any()}
            shown |= showing(frame, canvas)
            counts["label ink"] += sum(int(ink.sum()) for ink in canvas.labels)
            counts["label ink kept"] += sum(int(ink[is_open].sum()) for ink in canvas.labels)
            if canvas.face is not None and canvas.face.any():
                counts["face frames"] += 1
                counts["face frames covered"] += is_blurred(canvas.pixels, clean, canvas.face > 0)
    counts.update({"values": len(planted), "values gone": len(planted - shown)})
    return counts


def showing(frame, canvas):
    is_open = _unpainted(frame)
    return {value for value, ink in canvas.values.items() if ink[is_open].sum() > 20}


def _unpainted(frame):
    return frame.to_ndarray(format="gray") > 24


def is_blurred(original, clean, face):
    """Under a twentieth of the face's edges may be left."""
    # The edge of a black box that crosses the face is not the face's.
    face = face & ~cv2.dilate((clean.max(2) < 16).astype(np.uint8), np.ones((9, 9), np.uint8)).astype(bool)
    before, after = (_detail(each)[face] for each in (original, clean))
    edges = abs(before) > 4
    return not edges.any() or bool((after[edges] / before[edges] > 0.5).mean() < 0.05)


def _detail(rgb):
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=2, help="videos of each scene")
    parser.add_argument("--face", type=Path, help="a portrait; without it, a drawn one")
    parser.add_argument("--box", type=int, nargs=4, help="its face in pixels, from hairline to chin")
    options = parser.parse_args()
    if bool(options.face) != bool(options.box):
        parser.error("--face and --box go together")
    face = (
        Face.of(np.array(Image.open(options.face).convert("RGB")), options.box)
        if options.face
        else Face.drawn()
    )
    names = [
        f"{scene}-{number}.{CONTAINERS[(index + number) % 4]}"
        for index, scene in enumerate(SCENES)
        for number in range(options.each)
    ]

    def canvases(name):
        return SCENES[name.partition("-")[0]](Random(f"{options.seed} {name}"), face)

    source, out = options.folder / "source", options.folder / "out"
    source.mkdir(parents=True)
    for name in names:
        save(source / name, canvases(name))
    flags = ["--profile", "standard", "--detectors", "rules", "--ephemeral"]
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "scrubgate", "scrub", source, out, *flags], check=True)
    print(f"The job took {time.monotonic() - started:.0f} s")
    total = Counter()
    for name in names:
        if (out / "clean" / name).exists():
            total.update(counts := judge(out / "clean" / name, canvases(name)))
            print(name, dict(counts))
        else:
            total["held"] += 1
            print(name, "held")
    print("In all", dict(total))


if __name__ == "__main__":
    main()
