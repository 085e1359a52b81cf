"""A video file as it is read: its container, its streams and its frames, upright."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import IO, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import Colorspace

from scrubgate.media.shapes import Pixels
from scrubgate.sandbox.process import cores
from scrubgate.v1.common_pb2 import (
    FAILURE_LIMIT_COUNT,
    FAILURE_LIMIT_LENGTH,
    FAILURE_LIMIT_PIXELS,
    FAILURE_MALFORMED,
    FAILURE_UNSUPPORTED_FORMAT,
)
from scrubgate.wire import FileFailure

MAX_SECONDS = 3600
MAX_PIXELS = 8192 * 4320
_LONGEST_SIDE = 1920
_MAX_SOUNDS, _MAX_STREAMS = 8, 64
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_FIRST_ATOMS = (b"ftyp", b"moov", b"mdat", b"free", b"skip", b"wide", b"pnot", b"junk", b"uuid")
_RGB, _BT601, _FULL_RANGE, _LIMITED_RANGE = 0, 5, 2, 1


class Frame(NamedTuple):
    pixels: Pixels  # I420: the rows of brightness, then both colour planes at half the size.
    pts: int  # In the stream's time base, from the start of the file.
    duration: int


class Picture(NamedTuple):
    """The picture stream as its first frame has it."""

    stream: int
    stored_size: tuple[int, int]  # Even, as the encoders need.
    turns: int  # Quarters, counterclockwise.
    is_mirrored: bool
    time_base: Fraction
    rate: Fraction
    pixel_aspect: Fraction
    colours: tuple[int, int, int]  # Matrix, primaries and transfer.

    @property
    def size(self) -> tuple[int, int]:
        """As it is both read and written, so that nothing ships finer than it was read."""
        scale = min(1, _LONGEST_SIDE / max(self.stored_size))
        width, height = (max(2, round(side * scale) & ~1) for side in self.stored_size)
        return (height, width) if self.turns % 2 else (width, height)


class Film:
    def __init__(self, file: Path) -> None:
        self._file = file
        with file.open("rb") as raw:
            self.container = _container_of(raw)
        with self.opened() as opened:
            streams = opened.streams
            self.sounds = [each.index for each in streams.audio if each.codec_context]
            self.start = Fraction(opened.start_time or 0, av.time_base)
            # The stated length may count from zero. `check` corrects it if it does not.
            self.seconds = max(0, (opened.duration or 0) / av.time_base - max(0, float(self.start)))
            if self.seconds > MAX_SECONDS:
                raise FileFailure(FAILURE_LIMIT_LENGTH)
            if len(self.sounds) > _MAX_SOUNDS or len(streams) > _MAX_STREAMS:
                raise FileFailure(FAILURE_LIMIT_COUNT)
            self.picture = _picture_of(opened)
        if not (self.picture or self.sounds):
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)

    @contextmanager
    def opened(self) -> Iterator[InputContainer]:
        # The format is given, so that no playlist is taken for a video and made to open other files.
        demuxer = "mov" if self.container in ("mp4", "mov") else "matroska"
        try:
            with av.open(str(self._file), format=demuxer, metadata_errors="replace") as opened:
                yield opened
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            raise FileFailure(FAILURE_MALFORMED) from None

    def check(self) -> None:
        """Decoding is quick beside reading, so damage near the end is found before any is read."""
        with self.opened() as opened:
            for packet in opened.demux():
                if packet.is_corrupt:
                    raise FileFailure(FAILURE_MALFORMED)
                # A recording made in a browser does not state its length.
                self.seconds = max(
                    self.seconds, float((packet.pts or 0) * (packet.time_base or 0) - self.start)
                )
                if self.seconds > MAX_SECONDS:
                    raise FileFailure(FAILURE_LIMIT_LENGTH)
        for _ in self._decoded(self.picture) if self.picture else ():
            pass

    def frames(self, picture: Picture) -> Iterator[Frame]:
        origin, last = round(self.start / picture.time_base), -1
        usual = max(1, round(1 / (picture.rate * picture.time_base)))
        width, height = picture.size
        sizes = [(width, height), *[(width // 2, height // 2)] * 2]
        reformatter = av.video.reformatter.VideoReformatter()
        for frame in self._decoded(picture):
            last = last + usual if frame.pts is None else max(last + 1, frame.pts - origin)
            is_full = frame.color_range == _FULL_RANGE or frame.format.name.startswith("yuvj")
            plain = reformatter.reformat(
                frame,
                *picture.stored_size,
                "yuv420p",
                dst_colorspace=Colorspace.ITU601 if frame.format.is_rgb else None,
                src_color_range=_FULL_RANGE if is_full else None,
                dst_color_range=_LIMITED_RANGE if is_full else None,
                threads=1,
            )
            pixels = np.asarray(plain.to_ndarray(), np.uint8)
            if picture.turns or picture.is_mirrored:
                step = -1 if picture.is_mirrored else 1
                pixels = joined([np.rot90(plane[::step], picture.turns) for plane in planes(pixels)])
            if max(picture.stored_size) > _LONGEST_SIDE:
                pixels = joined(list(map(resized, planes(pixels), sizes)))
            yield Frame(pixels, last, frame.duration or usual)

    def _decoded(self, picture: Picture) -> Iterator[av.VideoFrame]:
        with self.opened() as opened:
            stream = next(each for each in opened.streams.video if each.index == picture.stream)
            stream.thread_type, stream.thread_count = "AUTO", cores()
            for frame in opened.decode(stream):
                if frame.is_corrupt:
                    raise FileFailure(FAILURE_MALFORMED)
                if frame.width * frame.height > MAX_PIXELS:
                    raise FileFailure(FAILURE_LIMIT_PIXELS)
                yield frame


def planes(i420: Pixels) -> list[Pixels]:
    """Views of its brightness and its two colour planes."""
    height = len(i420) * 2 // 3
    return [i420[:height], *i420[height:].reshape(2, height // 2, -1)]


def joined(three: list[Pixels]) -> Pixels:
    return np.concatenate([plane.ravel() for plane in three]).reshape(-1, three[0].shape[1])


def resized(plane: Pixels, size: tuple[int, int]) -> Pixels:
    return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_AREA))


def _picture_of(opened: InputContainer) -> Picture | None:
    moving = [each for each in opened.streams.video if not each.disposition & Disposition.attached_pic]
    if not moving:
        return None
    stream = max(moving, key=lambda each: bool(each.disposition & Disposition.default))
    if not (stream.codec_context and stream.time_base):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    if stream.width * stream.height > MAX_PIXELS:
        raise FileFailure(FAILURE_LIMIT_PIXELS)
    first = next(opened.decode(stream), None)
    if first is None:
        raise FileFailure(FAILURE_MALFORMED)
    matrix = first.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
    turns = round(math.atan2(-b, a) / (math.pi / 2)) % 4
    aspect = Fraction(stream.sample_aspect_ratio or 1)
    is_rgb = first.format.is_rgb or first.colorspace == _RGB
    return Picture(
        stream.index,
        (max(2, first.width & ~1), max(2, first.height & ~1)),
        turns,
        a * d < b * c,
        stream.time_base,
        Fraction(rate if 0 < (rate := stream.guessed_rate or 0) <= 240 else 30),
        1 / aspect if turns % 2 else aspect,
        (_BT601 if is_rgb else first.colorspace, first.color_primaries, first.color_trc),
    )


def _container_of(raw: IO[bytes]) -> str:
    """Its muxer's name. Sizes are checked here, since a demuxer takes a cut file for a shorter film."""
    head, length = raw.read(1024), raw.seek(0, 2)
    if head.startswith(_MATROSKA):
        before, _, segment = head.partition(_SEGMENT)
        width = 9 - segment[0].bit_length() if segment else 9
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(segment[:width]) & unknown
        if width > 8 or (size != unknown and len(before) + 4 + width + size > length):
            raise FileFailure(FAILURE_MALFORMED)
        return "webm" if b"webm" in before else "matroska"
    if head[4:8] not in _FIRST_ATOMS:
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    position = 0
    while position + 16 <= length:
        raw.seek(position)
        size, name, long_size = struct.unpack(">I4sQ", raw.read(16))
        if (size := long_size if size == 1 else size) < 8:
            break
        position += size
        # Some phones add bytes of their own after the last atom.
        if position > length and name in (b"mdat", b"moov", b"moof"):
            raise FileFailure(FAILURE_MALFORMED)
    return "mp4" if head[4:8] == b"ftyp" and head[8:12] != b"qt  " else "mov"
