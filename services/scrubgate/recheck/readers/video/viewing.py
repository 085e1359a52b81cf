"""Reads a video's subtitles, chapters and frames, and has its sound transcribed."""

import math
from collections.abc import Callable, Iterator

import av
import cv2
import numpy as np
from av.container import InputContainer
from PIL import Image

from scrubgate.recheck.readers import picture, subtitles
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.sound import listening
from scrubgate.sandbox.process import cores
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_LENGTH, FAILURE_LIMIT_PIXELS, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment

_PHASE = 0.75  # The media service reads on the second and on the half second.
_MAX_SECONDS = 3601
_LONGEST_SIDE = 1920  # A larger frame could hold type that the media service did not see.
_SHRINK, _NOISE = 4, 16


def readings_of(opened: Callable[[], InputContainer]) -> Iterator[Segment]:
    with opened() as film:
        sounds, has_picture = len(film.streams.audio), bool(film.streams.video)
        yield from _written(film)
    if has_picture:
        with opened() as film:
            shown = (
                each
                for frame in _changed(_moments(film))
                for each in picture.readings_of(Image.fromarray(frame.to_ndarray(format="rgb24")))
            )
            yield from dict.fromkeys(shown)
    for number in range(sounds):
        with opened() as film:
            yield from listening.readings_of(film.decode(audio=number))


def _written(film: InputContainer) -> Iterator[Segment]:
    for chapter in film.chapters():
        yield from readings(chapter["metadata"].get("title", ""), Hint(ROLE_PROSE))
    cues: dict[int, list[str]] = {stream.index: [] for stream in film.streams.subtitles}
    for packet in film.demux(*cues) if cues else ():
        start = 2 if packet.stream.codec_context.name == "mov_text" else 0  # After its length.
        cues[packet.stream.index].append(bytes(packet)[start:].decode(errors="replace"))
    for track in cues.values():
        yield from subtitles.readings_of(track)


def _moments(film: InputContainer) -> Iterator[av.VideoFrame]:
    """The frame that shows at each moment, and the last."""
    stream = film.streams.video[0]
    stream.thread_type, stream.thread_count = "AUTO", cores()
    showing, moment = None, _PHASE
    for frame in film.decode(stream):
        if (time := frame.time or 0) > _MAX_SECONDS:
            raise FileFailure(FAILURE_LIMIT_LENGTH)
        if max(frame.width, frame.height) > _LONGEST_SIDE:
            raise FileFailure(FAILURE_LIMIT_PIXELS)
        if showing and time > moment:
            yield showing
            moment = math.ceil(time - _PHASE) + _PHASE
        showing = frame
    if showing:
        yield showing


def _changed(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    last = None
    for frame in frames:
        rgb = frame.reformat(format="rgb24", interpolation="AREA", threads=1)
        size = (math.ceil(frame.width / _SHRINK), math.ceil(frame.height / _SHRINK))
        small = cv2.resize(np.asarray(rgb.to_ndarray()), size, interpolation=cv2.INTER_AREA)
        if last is None or last.shape != small.shape or cv2.norm(small, last, cv2.NORM_INF) > _NOISE:
            last = small
            yield rgb
