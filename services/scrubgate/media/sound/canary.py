"""A short call that gives a phone number, spliced from clips that tests/media/make_canary_clips.py made."""

import io
import wave
from importlib.resources import files

import numpy as np
import soundfile
from numpy.typing import NDArray

from scrubgate.speech.model import RATE

_DIGIT_PAUSE, _GROUP_PAUSE = 0.06, 0.35
_GROUP_STARTS = (0, 3, 6)


def spoken(phone: str) -> NDArray[np.int16]:
    """Mono, at the speech model's rate."""
    parts = [_pause(_GROUP_PAUSE), _clip("opening")]
    for place, digit in enumerate(filter(str.isdigit, phone)):
        parts += [_pause(_GROUP_PAUSE if place in _GROUP_STARTS else _DIGIT_PAUSE), _clip(digit)]
    return np.concatenate([*parts, _pause(_GROUP_PAUSE), _clip("closing"), _pause(_GROUP_PAUSE)])


def call(phone: str) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(spoken(phone).tobytes())
    return file.getvalue()


def _clip(name: str) -> NDArray[np.int16]:
    with (files(__package__) / "clips" / f"{name}.flac").open("rb") as file:
        return np.asarray(soundfile.read(file, dtype="int16")[0])


def _pause(seconds: float) -> NDArray[np.int16]:
    return np.zeros(round(seconds * RATE), np.int16)
