"""A film's sound as one unbroken run of samples from its start, so that it keeps step with the picture."""

from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np

from scrubgate.media.sound.frames import converted
from scrubgate.media.video.film import Film

_RATE = 48_000  # The one that both AAC and Opus take.
_LAYOUTS = {1: "mono", 6: "5.1", 8: "7.1"}
_JITTER_SECONDS = 0.04


def frames_of(film: Film, stream: int) -> Iterator[av.AudioFrame]:
    with film.opened() as opened:
        track = next(each for each in opened.streams.audio if each.index == stream)
        layout = av.AudioLayout(_LAYOUTS.get(track.layout.nb_channels, "stereo"))
        samples = 0
        for frame in converted(_unbroken(opened.decode(track), float(film.start)), "fltp", layout, _RATE):
            frame.pts, frame.time_base = samples, Fraction(1, _RATE)
            samples += frame.samples
            yield frame


def _unbroken(frames: Iterator[av.AudioFrame], at: float) -> Iterator[av.AudioFrame]:
    """Silence fills a gap, as when a caller was muted, and frames ahead of their clock are left out."""
    for frame in frames:
        late = 0 if frame.time is None else frame.time - at
        if late < -5 * _JITTER_SECONDS:
            continue
        missing = round(late * frame.sample_rate) if late > _JITTER_SECONDS else 0
        at += (missing + frame.samples) / frame.sample_rate
        for start in range(0, missing, frame.sample_rate):
            samples = np.zeros(
                (1, frame.layout.nb_channels * min(frame.sample_rate, missing - start)), np.int16
            )
            silence = av.AudioFrame.from_ndarray(samples, "s16", frame.layout)
            silence.sample_rate = frame.sample_rate
            yield silence
        yield frame
