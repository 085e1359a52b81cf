"""Decoded sound: one format for all its frames, and a copy on disk at the speech model's rate."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
import numpy as np
from av import AudioFrame, AudioLayout
from numpy.typing import NDArray

from scrubgate.speech.model import RATE
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_COUNT, FAILURE_LIMIT_LENGTH
from scrubgate.wire import FileFailure

MAX_SECONDS = 2 * 3600
MAX_CHANNELS = 8


def converted(
    frames: Iterable[AudioFrame], sample_format: str, layout: AudioLayout | None, rate: int
) -> Iterator[AudioFrame]:
    """Joined recordings change their rate or channels midway. With no layout, the first frame's is kept."""
    for _, run in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        first = next(run)
        layout = layout or first.layout
        resampler = av.AudioResampler(sample_format, layout, rate)
        for frame in chain([first], run):
            frame.pts = None
            yield from resampler.resample(frame)
        yield from resampler.resample(None)


def spooled(frames: Iterable[AudioFrame]) -> NDArray[np.int16]:
    """A column a channel. All is decoded before any is heard, so that a bad file is refused quickly."""
    samples = channels = 0
    with tempfile.TemporaryFile() as file:
        for frame in converted(frames, "s16", None, RATE):
            samples, channels = samples + frame.samples, frame.layout.nb_channels
            if samples > MAX_SECONDS * RATE:
                raise FileFailure(FAILURE_LIMIT_LENGTH)
            if channels > MAX_CHANNELS:
                raise FileFailure(FAILURE_LIMIT_COUNT)
            file.write(frame.to_ndarray().tobytes())
        file.flush()
        return (
            np.memmap(file, np.int16, "r", shape=(samples, channels)) if samples else np.zeros((0, 1), "i2")
        )
