"""The pinned Whisper model, loaded offline."""

import functools
from collections.abc import Iterator

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from scrubgate import model_store
from scrubgate.sandbox.process import cores
from scrubgate.speech import ALIAS
from scrubgate.speech.weights import converted
from scrubgate.v1.common_pb2 import FAILURE_MISSING_MODEL
from scrubgate.wire import FileFailure

RATE = 16_000

_VOICE = {"threshold": 0.4, "min_silence_duration_ms": 400, "speech_pad_ms": 300}
_MOST_TOKENS = 220


@functools.cache
def files() -> dict[str, bytes]:
    """Starts no thread, so a fork server can do it once for all its children."""
    folder = model_store.default_folder()
    try:
        model_store.verify(folder, ALIAS)
    except model_store.ModelError:
        raise FileFailure(FAILURE_MISSING_MODEL) from None
    return converted(folder / ALIAS)


@functools.cache
def whisper() -> WhisperModel:
    return WhisperModel(ALIAS, "cpu", compute_type="int8", cpu_threads=cores(), files=dict(files()))


def transcribed(channel: NDArray[np.float32]) -> Iterator[tuple[str, float]]:
    """Each word and its middle, in seconds, as faster-whisper cuts the sound. The scrub cuts it otherwise."""
    sound = channel * np.float32(0.7 / np.abs(channel).max(initial=0.01))
    if not get_speech_timestamps(sound, VadOptions(**_VOICE)):
        return  # The model is not loaded for silence or music.
    parts, _ = BatchedInferencePipeline(whisper()).transcribe(
        sound,
        language="en",  # Only a default: with `multilingual`, each window's language is detected.
        multilingual=True,
        beam_size=1,
        batch_size=2,
        max_new_tokens=_MOST_TOKENS,
        word_timestamps=True,
        vad_parameters=dict(_VOICE),
    )
    for part in parts:
        yield from ((word.word, (word.start + word.end) / 2) for word in part.words or ())
