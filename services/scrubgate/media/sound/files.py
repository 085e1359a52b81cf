"""Opens a sound file, and refuses one that is cut short, damaged or too long."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import av
from av import AudioFrame, AudioStream
from av.container import InputContainer
from av.stream import Disposition

from scrubgate.media.sound.frames import MAX_SECONDS
from scrubgate.media.sound.lengths import has_every_ogg_page, is_cut_short, states_its_duration
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_LENGTH, FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

_CONTAINERS = ("wav", "mp3", "flac", "mov", "ogg")
# ADTS, AIFF, AMR and MIDI, which are known to be sound but are not written.
_OTHER_SOUND = (b"\xff\xf1", b"\xff\xf9", b"FORM", b"#!AMR", b"MThd")
# Encoders pad, and headers round.
_SLACK_SECONDS, _SLACK_SHARE = 0.15, 0.0005
# Junk at either end may hold what passes for a few frames.
_JUNK_SECONDS = 0.5


class Recording(NamedTuple):
    container: str
    stream: AudioStream
    frames: Iterator[AudioFrame]
    bit_rate: int


@contextmanager
def opened(path: Path) -> Iterator[Recording]:
    with path.open("rb") as file:
        if file.read(8).startswith(_OTHER_SOUND):
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
        try:
            only = {"format_whitelist": ",".join(_CONTAINERS)}
            container = av.open(str(path), container_options=only, metadata_errors="ignore")
        except av.FFmpegError:
            raise FileFailure(FAILURE_MALFORMED) from None
        with container:
            name, stream = container.format.name.partition(",")[0], _only_sound(container)
            if is_cut_short(name, file):
                raise FileFailure(FAILURE_MALFORMED)
            seconds = _stated_seconds(name, stream) if states_its_duration(name, file) else 0
            if seconds > MAX_SECONDS:
                raise FileFailure(FAILURE_LIMIT_LENGTH)

            def may_pause() -> bool:
                return name == "mov" or (name == "ogg" and has_every_ogg_page(file))

            yield Recording(
                name, stream, _whole(container, stream, seconds, may_pause), container.bit_rate or 0
            )


def _stated_seconds(container: str, stream: AudioStream) -> float:
    # Of Ogg Opus, FFmpeg gives the time at which it ends.
    is_end = (container, stream.codec_context.codec.canonical_name) == ("ogg", "opus")
    ticks = (stream.duration or 0) - (max(0, stream.start_time or 0) if is_end else 0)
    return float(ticks * (stream.time_base or 0))


def _only_sound(container: InputContainer) -> AudioStream:
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    if any(not stream.disposition & stills for stream in container.streams.video):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    tracks = container.streams.audio
    if len(tracks) > 1:
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    if not tracks or not tracks[0].codec_context or not tracks[0].rate:
        raise FileFailure(FAILURE_MALFORMED)
    return tracks[0]


def _decoded(
    container: InputContainer, stream: AudioStream
) -> Iterator[tuple["av.Packet[AudioStream]", list[AudioFrame] | None]]:
    """Each packet with its frames, or with None if it is junk."""
    if container.format.name == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    seconds, damage = 0.0, None
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            # Where two MP3 files were joined, their tags are between the frames.
            is_seam = b"ID3" in bytes(packet) or bytes(packet).startswith(b"TAG")
            if damage is None and seconds > _JUNK_SECONDS and not is_seam:
                damage = seconds
            yield packet, None
            continue
        seconds += sum(frame.samples / frame.sample_rate for frame in frames)
        if damage is not None and seconds > damage + _JUNK_SECONDS:
            raise FileFailure(FAILURE_MALFORMED)
        yield packet, frames


def _whole(
    container: InputContainer, stream: AudioStream, stated_seconds: float, may_pause: Callable[[], bool]
) -> Iterator[AudioFrame]:
    """A paused recording has fewer samples than it states, but its packets reach the end."""
    seconds, end, lost = 0.0, 0, 0
    try:
        for packet, frames in _decoded(container, stream):
            end = max(end, (packet.pts or 0) + (packet.duration or 0))
            lost += (packet.duration or 0) if frames is None else 0
            for frame in frames or ():
                seconds += frame.samples / frame.sample_rate
                yield frame
    except av.FFmpegError:
        raise FileFailure(FAILURE_MALFORMED) from None
    least = stated_seconds * (1 - _SLACK_SHARE) - _SLACK_SECONDS
    spanned = (end - (stream.start_time or 0) - lost) * (stream.time_base or 0)
    if not seconds or (seconds < least and (spanned < least or not may_pause())):
        raise FileFailure(FAILURE_MALFORMED)
