"""A short call that gives a phone number, spliced from clips that tests/media/make_canary_clips.py made."""

import io
import re
import wave
from importlib.resources import files

import numpy as np
import soundfile
from numpy.typing import NDArray

from scrubgate.media.sound.hearing import guess
from scrubgate.media.sound.spoken import as_typed
from scrubgate.media.sound.voice import Channel
from scrubgate.speech.model import RATE
from scrubgate.wire import FileFailure

# Whisper miscounts a digit that is said several times, so `double zero` is tried too.
_IN_RUNS, _ONE_BY_ONE = r"([0-46-9])\1|\d", r"\d"
_WAYS = [(voice, clips) for clips in (_ONE_BY_ONE, _IN_RUNS) for voice in ("linda", "john")]
_DIGIT_PAUSE, _GROUP_PAUSE = 0.06, 0.4
_CLEARLY = -0.4


def spoken(phone: str) -> NDArray[np.int16]:
    """Mono, at the speech model's rate. A misheard canary would fail the job, so it is rehearsed."""
    digits = re.sub(r"\D", "", phone)
    tried = []
    for voice, clips in _WAYS:
        sound = _spliced(digits, voice, clips)
        try:
            clarity = _clarity(sound, digits)
        except FileFailure:
            return sound  # Reading it will report the missing model.
        tried.append((clarity, sound))
        if clarity > _CLEARLY:
            break
    return max(tried, key=lambda each: each[0])[1]


def call(phone: str) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(spoken(phone).tobytes())
    return file.getvalue()


def _clarity(sound: NDArray[np.int16], digits: str) -> float:
    channel = Channel(sound)
    heard = guess(channel, [(0, channel.seconds)])
    is_right = any(re.sub(r"\D", "", word.text) == digits for word in as_typed(heard.words))
    return heard.confidence if is_right else -np.inf


def _spliced(digits: str, voice: str, clips: str) -> NDArray[np.int16]:
    parts = [_pause(_GROUP_PAUSE), _clip(voice, "opening")]
    for group in (digits[:3], digits[3:6], digits[6:]):
        for place, name in enumerate(re.finditer(clips, group)):
            parts += [_pause(_DIGIT_PAUSE if place else _GROUP_PAUSE), _clip(voice, name[0])]
    return np.concatenate([*parts, _pause(_GROUP_PAUSE), _clip(voice, "closing"), _pause(_GROUP_PAUSE)])


def _clip(voice: str, name: str) -> NDArray[np.int16]:
    with (files(__package__) / "clips" / f"{voice}-{name}.opus").open("rb") as file:
        return np.asarray(soundfile.read(file, dtype="int16")[0])


def _pause(seconds: float) -> NDArray[np.int16]:
    return np.zeros(round(seconds * RATE), np.int16)
