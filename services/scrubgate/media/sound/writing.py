"""Writes samples in the container and codec of the original. Nothing else of the original is carried over."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

import av
import soundfile
from av import AudioFrame, AudioLayout, AudioStream
from av.container import OutputContainer
from av.stream import Stream

from scrubgate.media.sound.files import Recording
from scrubgate.media.sound.frames import converted
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

_MUXERS = {"mov": "ipod"}
# PyAV's own Vorbis encoder is for stereo only, and it has none for GSM, in which voicemail is often kept.
_BY_LIBSNDFILE = {("ogg", "vorbis"): ("OGG", "VORBIS"), ("wav", "gsm_ms"): ("WAV", "GSM610")}
_VORBIS_ORDER = ("FL", "FC", "FR", "SL", "SR", "BL", "BR", "BC", "LFE")
_LOSSY = ("mp3", "aac", "opus")
_LEAST_BITS_A_CHANNEL, _MOST_OPUS_BITS_A_CHANNEL = 16_000, 256_000


def require_writable(original: Recording) -> None:
    if original.container == "ogg" and _codec(original) not in ("vorbis", "opus"):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    if (original.container, _codec(original)) not in _BY_LIBSNDFILE:
        try:
            with tempfile.NamedTemporaryFile() as trial:
                _encode(original, [], Path(trial.name))
        except (av.FFmpegError, ValueError):
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT) from None


def write(original: Recording, frames: Iterable[AudioFrame], out: Path) -> None:
    if (original.container, _codec(original)) in _BY_LIBSNDFILE:
        _encode_with_libsndfile(original, frames, out)
    else:
        _encode(original, frames, out)


def _codec(original: Recording) -> str:
    """The one to write. MP4 may hold almost any, but M4A only two."""
    codec = original.stream.codec_context.codec.canonical_name
    return "aac" if original.container == "mov" and codec != "alac" else codec


def _new_file(out: Path, container: str) -> OutputContainer:
    # Without `bitexact`, FFmpeg writes its version as a tag, and Ogg gets a random serial number.
    options = {"fflags": "+bitexact", "id3v2_version": "0", "metadata_header_padding": "0"}
    return av.open(str(out), "w", _MUXERS.get(container, container), container_options=options)


def _layout(stream: AudioStream) -> AudioLayout:
    """A WAV file may count its channels without naming them, which an encoder refuses."""
    return AudioLayout(f"{stream.channels}c") if stream.layout.name.endswith("channels") else stream.layout


def _encode(original: Recording, frames: Iterable[AudioFrame], out: Path) -> None:
    old, codec = original.stream, _codec(original)
    with _new_file(out, original.container) as container:
        new = container.add_stream(codec, old.rate, {"flags": "+bitexact"}, layout=_layout(old))
        assert isinstance(new, AudioStream)
        formats = [each.name for each in new.codec_context.codec.audio_formats or ()]
        new.format = old.format.name if old.format.name in formats else formats[0]
        if codec in _LOSSY:
            least, most = old.channels * _LEAST_BITS_A_CHANNEL, old.channels * _MOST_OPUS_BITS_A_CHANNEL
            bits = max(least, old.bit_rate or original.bit_rate)
            new.bit_rate = min(bits, most) if codec == "opus" else bits
        container.start_encoding()
        samples = 0
        for frame in converted(frames, new.format.name, new.layout, new.rate):
            frame.pts, frame.time_base = samples, new.codec_context.time_base
            samples += frame.samples
            container.mux(new.encode(frame))
        container.mux(new.encode(None))


def _encode_with_libsndfile(original: Recording, frames: Iterable[AudioFrame], out: Path) -> None:
    old, layout = original.stream, _layout(original.stream)
    form, subtype = _BY_LIBSNDFILE[original.container, _codec(original)]
    names = [channel.name for channel in layout.channels]
    order = [names.index(name) for name in _VORBIS_ORDER if name in names]
    with tempfile.NamedTemporaryFile() as draft:
        with soundfile.SoundFile(draft.name, "w", old.rate, old.channels, subtype, format=form) as file:
            for frame in converted(frames, "flt", layout, old.rate):
                samples = frame.to_ndarray().reshape(frame.samples, -1).clip(-1, 1)
                file.write(samples[:, order] if len(order) == len(names) else samples)
            samples_written = file.frames
        # Copied packet by packet, to lose the library's own tag.
        with av.open(draft.name) as encoded, _new_file(out, original.container) as container:
            stream = container.add_stream_from_template(encoded.streams.audio[0], opaque=True)
            packets = (packet for packet in encoded.demux() if packet.size)
            for packet in _retimed(packets, samples_written) if form == "OGG" else packets:
                packet.stream = stream
                container.mux(packet)


def _retimed(packets: Iterator["av.Packet[Stream]"], samples: int) -> Iterator["av.Packet[Stream]"]:
    """FFmpeg times Vorbis that fits one page a packet late, and gives the last a negative length."""
    late = None
    for packet, following in pairwise(chain(packets, [None])):
        assert packet
        if late is None:  # The first packet gives no samples, so it ends at zero.
            late = (packet.pts or 0) + (packet.duration or 0)
        packet.pts = packet.dts = start = (packet.pts or 0) - late
        if following is None:
            packet.duration = max(0, samples - start)
        yield packet
