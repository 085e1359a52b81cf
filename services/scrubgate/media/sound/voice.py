"""One channel of a recording: where it has a voice, and how to cut it up for the speech model."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from faster_whisper.vad import get_vad_model
from numpy.typing import NDArray

from scrubgate.media.sound.words import Range, merged
from scrubgate.speech.model import RATE

# Whisper takes 30 s at a time, and drops words more often as that fills up.
WINDOW_SECONDS = 26.0
MARGIN_SECONDS = 0.25

_FRAME = 512
_FRAME_SECONDS = _FRAME / RATE
_FRAMES_AT_ONCE = 2048
_VOICED = 0.3  # Silero's own default is 0.5. A false alarm costs only time.
_AUDIBLE, _LOUDER_THAN_HISS = 0.002, 0.06
_SHORTEST_PAUSE = 0.6
_SHORTEST_VOICE = 0.06
_SHORTEST_OTHER_SOUND = 1.5
_MOST_GAIN = 50
_LEVELLING_FRAMES = 32
_COMPARED_SAMPLES = RATE // 2
_ALIKE = 0.85


class Channel:
    def __init__(self, samples: NDArray[np.int16], muted: Sequence[Range] = ()) -> None:
        self._samples = samples
        self._muted = muted
        self.seconds = len(samples) / RATE
        step = _FRAMES_AT_ONCE * _FRAME_SECONDS
        measures = [_measured(self.sound((at, at + step))) for at in np.arange(0, self.seconds, step)]
        self._voice, self._peaks = np.concatenate([np.zeros((2, 0)), *measures], axis=1)

    def sound(self, stretch: Range) -> NDArray[np.float32]:
        first, after = (round(time * RATE) for time in stretch)
        sound = self._samples[first:after].astype(np.float32) / np.float32(1 << 15)
        for start, end in self._muted:
            if start < stretch[1] and end > stretch[0]:
                sound[max(0, round(start * RATE) - first) : round(end * RATE) - first] = 0
        return sound

    def voiced_seconds(self, stretch: Range, sure: float = 0.5) -> float:
        return np.count_nonzero(self._voice[_frames(stretch)] > sure) * _FRAME_SECONDS

    def voice_level(self) -> float:
        """The usual peak of its speech, or 0."""
        peaks = self._peaks[self._voice > _VOICED]
        return round(float(np.median(peaks)), 4) if len(peaks) else 0

    def utterances(self) -> list[Range]:
        found = merged(_runs(self._voice > _VOICED), _SHORTEST_PAUSE)
        padded = (
            (max(0, start - MARGIN_SECONDS), min(self.seconds, end + MARGIN_SECONDS))
            for start, end in found
            if end - start > _SHORTEST_VOICE
        )
        return [piece for stretch in padded for piece in self._cut(stretch, WINDOW_SECONDS)]

    def other_sounds(self) -> list[Range]:
        """Where singing, or a voice under music, could be. The voice detector misses both."""
        hiss = np.percentile(self._peaks, 10) if len(self._peaks) else 0
        audible = self._peaks > np.clip(2 * hiss, _AUDIBLE, _LOUDER_THAN_HISS)
        for utterance in self.utterances():
            audible[_frames(utterance)] = False
        found = merged(_runs(audible), 2 * MARGIN_SECONDS)
        long = (run for run in found if run[1] - run[0] > _SHORTEST_OTHER_SOUND)
        return [piece for stretch in long for piece in self._cut(stretch, WINDOW_SECONDS)]

    def echoes(self, other: "Channel", stretch: Range) -> bool:
        """Whether all of the stretch is the other channel's sound, at any level and in either phase."""
        ours, theirs = (_rows(each.sound(stretch), _COMPARED_SAMPLES) for each in (self, other))
        energy = (ours * ours).sum(axis=1)
        shared = (ours * theirs).sum(axis=1) ** 2 >= _ALIKE * energy * (theirs * theirs).sum(axis=1) + 1e-12
        return bool(np.all(shared | (energy < energy.max() / 1000)))

    def halves(self, stretch: Range) -> list[Range]:
        return list(self._cut(stretch, (stretch[1] - stretch[0]) * 2 / 3))

    def _cut(self, stretch: Range, longest: float) -> Iterator[Range]:
        """At the clearest pause in the second half of each piece."""
        start, end = stretch
        while end - start > longest:
            frames = _frames((start + longest / 2, start + longest))
            sound = np.convolve(self._voice[frames] + self._peaks[frames], np.ones(5), "valid")
            cut = (frames.start + int(sound.argmin()) + 2.5) * _FRAME_SECONDS
            yield start, cut
            start = cut
        yield start, end


def windows(stretches: Iterable[Range]) -> Iterator[list[Range]]:
    """A window costs the same however little it holds, so long pauses are left out."""
    window: list[Range] = []
    for stretch in stretches:
        if window and sum(end - start for start, end in (*window, stretch)) > WINDOW_SECONDS:
            yield window
            window = []
        window.append(stretch)
    if window:
        yield window


def _measured(sound: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each frame's chance of being a voice, and its peak."""
    frames = _rows(sound, _FRAME)
    peaks = np.abs(frames).max(axis=1)
    # The far end of a call can be too faint for the voice detector.
    around = np.lib.stride_tricks.sliding_window_view(
        np.pad(peaks, _LEVELLING_FRAMES), 2 * _LEVELLING_FRAMES + 1
    )
    gain = 0.5 / np.maximum(around.max(axis=1), 0.5 / _MOST_GAIN)
    return np.stack([get_vad_model()((frames * gain[:, None]).ravel()).ravel(), peaks], dtype=np.float64)


def _rows(sound: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    return np.pad(sound, (0, -len(sound) % width)).reshape(-1, width)


def _frames(stretch: Range) -> slice:
    return slice(round(stretch[0] / _FRAME_SECONDS), round(stretch[1] / _FRAME_SECONDS))


def _runs(flags: NDArray[np.bool_]) -> list[Range]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)) * _FRAME_SECONDS
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
