"""Which stretches of a recording a tone replaces, and the replacing."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from av import AudioFrame

from scrubgate.media.medium import Edit, Marked
from scrubgate.media.sound.words import Range, merged, overlap
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_COUNT
from scrubgate.wire import FileFailure

PADDING_SECONDS = (0.15, 0.4, 0.8)
MAX_RANGES = 2000

_HERTZ, _FADE_SECONDS = 1000, 0.005
_FAINTEST, _LOUDEST = 0.005, 0.1
_SHORTEST_GAP = 0.1


def times_of(edit: Edit, marked: Marked) -> list[Range]:
    times, start = [], 0
    for length, word_times in marked.layout["segments"][edit.segment]:
        if start < edit.end and start + length > edit.start:
            times += [(first, last) for first, last in word_times]
        start += length
    return merged(times)


def ranges(rounds: Sequence[Marked]) -> list[Range]:
    """Each round pads more. An earlier tone widens with it if something was still heard beside it."""
    result: list[Range] = []
    earlier: list[Range] = []
    for marked, padding in zip(rounds, PADDING_SECONDS, strict=False):
        spans = [time for edit in marked.edits for time in times_of(edit, marked)]
        spans = merged([*spans, *map(tuple, marked.layout["always_toned"])])
        beside = [old for old in earlier if any(overlap(old, new) > -2 * padding for new in spans)]
        padded = ((max(0, start - padding), end + padding) for start, end in (*spans, *beside))
        result, earlier = merged([*result, *padded], _SHORTEST_GAP), [*earlier, *spans]
        if len(result) > MAX_RANGES:
            raise FileFailure(FAILURE_LIMIT_COUNT)
    return result


def toned(frames: Iterable[AudioFrame], tones: Sequence[Range], voice_level: float) -> Iterator[AudioFrame]:
    """Frames keep their format and their time stamps. Every channel gets the tone, since lines echo."""
    # A tone that is louder than the voices hurts whoever turns a quiet recording up.
    level = min(max(voice_level / 2, _FAINTEST), _LOUDEST)
    at, passed = 0.0, 0
    for frame in frames:
        start, at = at, at + frame.samples / frame.sample_rate
        while passed < len(tones) and tones[passed][1] <= start:
            passed += 1
        if passed == len(tones) or tones[passed][0] >= at:
            yield frame
        else:
            yield _replaced(frame, start, [tone for tone in tones[passed:] if tone[0] < at], level)


def _replaced(frame: AudioFrame, start: float, tones: list[Range], level: float) -> AudioFrame:
    samples = frame.to_ndarray().copy()
    channels = samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T
    times = start + np.arange(frame.samples) / frame.sample_rate
    for first, last in tones:
        inside = (times >= first) & (times < last)
        fade = np.minimum(1, np.minimum(times[inside] - first, last - times[inside]) / _FADE_SECONDS)
        tone = level * fade * np.sin(2 * np.pi * _HERTZ * times[inside])
        if samples.dtype.kind != "f":
            half = 1 << (8 * samples.itemsize - 1)
            tone = np.rint((tone + (samples.dtype.kind == "u")) * half)
        channels[:, inside] = tone
    new = AudioFrame.from_ndarray(samples, frame.format.name, frame.layout)
    new.sample_rate, new.pts = frame.sample_rate, frame.pts
    if frame.time_base:
        new.time_base = frame.time_base
    return new
