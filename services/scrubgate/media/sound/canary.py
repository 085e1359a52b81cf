"""A short call that gives a phone number, spliced from clips that tests/media/make_canary_clips.py made."""

import io
import re
import wave
from importlib.resources import files

import numpy as np
import soundfile
from numpy.typing import NDArray

from scrubgate.media.sound.hearing import heard
from scrubgate.media.sound.numerals import numerals
from scrubgate.media.sound.spoken import as_typed
from scrubgate.media.sound.voice import Channel, windows
from scrubgate.media.sound.words import Word, rewritten, text_of
from scrubgate.speech.model import RATE, transcribed
from scrubgate.wire import FileFailure

_WAYS = [(voice, pause) for pause in (0.06, 0, 0.2) for voice in ("linda", "john")]
_GROUP_PAUSE = 0.4


def spoken(phone: str) -> NDArray[np.int16]:
    """Mono, at the speech model's rate. A misheard canary would fail the job, so it is rehearsed."""
    digits = re.sub(r"\D", "", phone)
    for way in _WAYS:
        sound = _spliced(digits, *way)
        try:
            if _is_clear(sound, digits):
                break
        except FileFailure:
            break  # Reading it will report the missing model.
    return sound


def call(phone: str) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(spoken(phone).tobytes())
    return file.getvalue()


def _is_clear(sound: NDArray[np.int16], digits: str) -> bool:
    """To both of the ways in which the model is used."""
    text = "".join(word for word, _ in transcribed(np.divide(sound, 1 << 15, dtype=np.float32)))
    text = text_of(rewritten([Word(text, [(0, 0)])], numerals(text)))
    if digits != re.sub(r"\D", "", text) or not re.search(r"(?:[-,. ]?\d|[,.] \d){10}", text):
        return False
    channel = Channel(sound)
    words = as_typed([word for window in windows(channel.utterances()) for word in heard(channel, window)])
    return any(word.kind for word in words)


def _spliced(digits: str, voice: str, pause: float) -> NDArray[np.int16]:
    parts = [_pause(_GROUP_PAUSE), _clip(voice, "opening")]
    for group in (digits[:3], digits[3:6], digits[6:]):
        for place, digit in enumerate(group):
            parts += [_pause(pause if place else _GROUP_PAUSE), _clip(voice, digit)]
    return np.concatenate([*parts, _pause(_GROUP_PAUSE), _clip(voice, "closing"), _pause(_GROUP_PAUSE)])


def _clip(voice: str, name: str) -> NDArray[np.int16]:
    with (files(__package__) / "clips" / f"{voice}-{name}.opus").open("rb") as file:
        return np.asarray(soundfile.read(file, dtype="int16")[0])


def _pause(seconds: float) -> NDArray[np.int16]:
    return np.zeros(round(seconds * RATE), np.int16)
