"""Transcribes one sound track afresh, cut up by faster-whisper and not as the media service cuts it."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
import numpy as np
from numpy.typing import NDArray

from scrubgate.recheck.readers.plain import readings
from scrubgate.speech.model import RATE, transcribed
from scrubgate.v1.common_pb2 import ROLE_PROSE
from scrubgate.wire import Hint, Segment

_BLOCK_SAMPLES, _OVERLAP_SAMPLES = 300 * RATE, 15 * RATE
_SAME_CHANNEL = 0.99
_TONE_HERTZ, _TONE_FRAME, _TONE_PURITY, _LEAST_TONE_FRAMES = 1000, RATE // 100, 0.98, 10

_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = {word: str(digit) for digit, word in enumerate(_DIGIT_NAMES)}
_DIGIT_WORD = re.compile(rf"(?i)\b(?:{'|'.join(_DIGITS)})\b")
_REPEATED = re.compile(r"(?i)\b(?:(double)|triple)[ -](\d)")
_DIGIT_RUN = re.compile(r"(?<![$€£\d])\d(?:(?:[-,. ]|[,.] )?\d){8,}")
_AMOUNT_OR_YEARS = re.compile(r".*00$|(?:19|20)\d\d\D|\d\d?,? (?:19|20)\d\d")
_SPOKEN_DOT = re.compile(r"(?i),? dot ")
_SPOKEN_AT = re.compile(
    r"(?i)(\b\w+\.\w+|\be-?mail (?:address )?is \w+),? at (?=[\w-]+\.(?:com|org|net|edu|gov)\b)"
)

Sound = NDArray[np.float32]


def readings_of(frames: Iterable[av.AudioFrame]) -> Iterator[Segment]:
    for block in _blocks(frames):
        tones = _silence_tones(block)
        for channel in _distinct(block):
            for text in _passages(channel, tones):
                yield from readings(typed(text), Hint(ROLE_PROSE))


def typed(text: str) -> str:
    text = _DIGIT_WORD.sub(lambda word: _DIGITS[word[0].lower()], text)
    text = _REPEATED.sub(lambda said: said[2] * (2 if said[1] else 3), text)
    return _SPOKEN_AT.sub(r"\1@", _SPOKEN_DOT.sub(".", _DIGIT_RUN.sub(_regrouped, text)))


def _regrouped(run: re.Match[str]) -> str:
    digits = re.sub(r"\D", "", run[0])
    if _AMOUNT_OR_YEARS.match(run[0]) and not re.fullmatch(r"(?:\d{3}\D+){2}\d{4}|(?:\d\D+)+\d|\d+", run[0]):
        return run[0]
    if len(digits) == 10:
        return f"({digits[:3]}) {digits[3:6]}-{digits[6:]}"
    return run[0] if re.fullmatch(r"\d{3}-\d\d-\d{4}", run[0]) else digits


def _blocks(frames: Iterable[av.AudioFrame]) -> Iterator[Sound]:
    """A row a channel. Blocks overlap, so that no value is only ever heard in halves."""
    resampler = av.AudioResampler("flt", rate=RATE)
    pieces: list[Sound] = []
    count = 0
    for frame in chain(frames, [None]):
        for piece in resampler.resample(frame):
            if count >= _BLOCK_SAMPLES + 2 * _OVERLAP_SAMPLES:
                block = np.concatenate(pieces)
                yield block.T
                pieces, count = [block[-_OVERLAP_SAMPLES:].copy()], _OVERLAP_SAMPLES
            pieces.append(np.asarray(piece.to_ndarray(), np.float32).reshape(piece.samples, -1))
            count += piece.samples
    if pieces:
        yield np.concatenate(pieces).T


def _distinct(block: Sound) -> Iterator[Sound]:
    """Never mixed, since channels out of phase would cancel."""
    products = block @ block.T
    for number, channel in enumerate(block):
        alike = (
            products[number, :number] ** 2
            > _SAME_CHANNEL * products.diagonal()[:number] * products[number, number]
        )
        if not alike.any():
            yield channel


def _silence_tones(block: Sound) -> list[float]:
    """Gives the middle of each. A stretch with anything else in it, on any channel, is left to be heard."""
    frames = block[:, : block.shape[1] // _TONE_FRAME * _TONE_FRAME].reshape(len(block), -1, _TONE_FRAME)
    wave = np.exp(2j * np.pi * _TONE_HERTZ / RATE * np.arange(_TONE_FRAME)).astype(np.complex64)
    in_tone = 2 * ((frames @ wave.real) ** 2 + (frames @ wave.imag) ** 2).sum(axis=0) / _TONE_FRAME
    is_pure = in_tone > _TONE_PURITY * np.einsum("cfs,cfs->f", frames, frames)
    middles = []
    for start, end in np.flatnonzero(np.diff(is_pure, prepend=False, append=False)).reshape(-1, 2):
        if end - start >= _LEAST_TONE_FRAMES:
            block[:, max(0, start - 1) * _TONE_FRAME : (end + 1) * _TONE_FRAME] = 0
            middles.append((start + end) / 2 * _TONE_FRAME / RATE)
    return middles


def _passages(channel: Sound, tones: list[float]) -> Iterator[str]:
    """The text between one tone and the next. Joined up, a label would meet a value that is not its own."""
    for _, between in groupby(transcribed(channel), lambda word: bisect(tones, word[1])):
        yield "".join(text for text, _ in between).strip()
