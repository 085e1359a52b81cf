"""Loads the pinned Whisper model, offline."""

import functools

from faster_whisper import WhisperModel

from scrubgate import model_store
from scrubgate.sandbox.process import cores
from scrubgate.speech import ALIAS
from scrubgate.speech.weights import converted
from scrubgate.v1.common_pb2 import FAILURE_MISSING_MODEL
from scrubgate.wire import FileFailure

RATE = 16_000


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
