"""A short film: a name and an SSN on screen, an address in its subtitles, and a phone number spoken."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scrubgate.media.sound.canary import spoken
from scrubgate.media.video.film import Frame, Picture
from scrubgate.media.video.texts import Cue, Texts
from scrubgate.media.video.writing import write
from scrubgate.speech.model import RATE

_SIZE = (640, 180)
_UNSPECIFIED_COLOURS = (2, 2, 2)


def show(values: Mapping[str, str]) -> bytes:
    slide = Image.new("RGB", _SIZE, "white")
    lines = f"Customer: {values['name']}\nSSN {values['ssn']}"
    ImageDraw.Draw(slide).multiline_text((40, 40), lines, "black", ImageFont.load_default(30), spacing=24)
    pixels = np.asarray(cv2.cvtColor(np.asarray(slide), cv2.COLOR_RGB2YUV_I420), np.uint8)
    samples = spoken(values["phone"])
    call = av.AudioFrame.from_ndarray(samples[np.newaxis], "s16", "mono")
    call.sample_rate, call.pts = RATE, 0
    picture = Picture(0, _SIZE, 0, False, Fraction(1), Fraction(1), Fraction(1), _UNSPECIFIED_COLOURS)
    frames = (Frame(pixels, second, 1) for second in range(len(samples) // RATE + 1))
    texts = Texts([[Cue(0, 2000, f"Write to {values['email']} today")]], [])
    with TemporaryDirectory() as folder:
        write(out := Path(folder, "canary"), "mp4", picture, frames, [iter([call])], texts)
        return out.read_bytes()
