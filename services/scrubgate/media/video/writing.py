"""Writes a film anew from frames and texts, so that nothing else of the original can come along."""

import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from scrubgate.media.video.film import Frame, Picture
from scrubgate.media.video.texts import Cue, Texts
from scrubgate.sandbox.process import cores

_MILLISECOND = Fraction(1, 1000)
# With more threads, or its processor's own arithmetic, x264 gives other bytes for the same frames.
_H264 = (
    "libx264",
    {"preset": "veryfast", "crf": "20", "bf": "0", "x264-params": "threads=1:cpu-independent=1"},
)
_VP9 = ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "7", "crf": "26", "b": "0", "row-mt": "1"})
# For the picture, the sound and the subtitles.
_CODECS = {
    "mp4": (_H264, "aac", "mov_text"),
    "mov": (_H264, "aac", "mov_text"),
    "matroska": (_H264, "aac", "subrip"),
    "webm": (_VP9, "libopus", "webvtt"),
}
_BITS_A_CHANNEL = 64_000
_LONGEST_MOV_TEXT = 0xFFFF


def write(
    out: Path,
    container: str,
    picture: Picture | None,
    frames: Iterable[Frame],
    sounds: Sequence[Iterator[av.AudioFrame]],
    texts: Texts,
) -> None:
    picture_codec, sound_codec, text_codec = _CODECS[container]
    options = {"fflags": "+bitexact"} | ({"movflags": "+faststart"} if text_codec == "mov_text" else {})
    with av.open(str(out), "w", format=container, container_options=options) as output:
        streams = [_picture(output, *picture_codec, picture, frames)] if picture else []
        streams += [each for sound in sounds if (each := _sound(output, sound_codec, sound))]
        streams += [_subtitles(output, text_codec, cues) for cues in texts.subtitles]
        output.set_chapters(
            [
                {
                    "id": number,
                    "start": start,
                    "end": end,
                    "time_base": _MILLISECOND,
                    "metadata": {"title": title},
                }
                for number, (start, end, title) in enumerate(texts.chapters, 1)
            ]
        )
        output.start_encoding()
        for packet in heapq.merge(*streams, key=lambda each: (each.pts or 0) * (each.time_base or 0)):
            output.mux(packet)


def _picture(
    output: OutputContainer, codec: str, options: dict[str, str], picture: Picture, frames: Iterable[Frame]
) -> Iterator["av.Packet[Any]"]:
    stream = output.add_stream(codec, picture.rate, dict(options), time_base=picture.time_base)
    assert isinstance(stream, av.VideoStream)
    context = stream.codec_context
    context.width, context.height = picture.size
    context.pix_fmt, context.time_base, context.thread_count = "yuv420p", picture.time_base, cores()
    context.sample_aspect_ratio = picture.pixel_aspect
    context.colorspace, context.color_primaries, context.color_trc = picture.colours

    def packets() -> Iterator["av.Packet[Any]"]:
        # x264 signs its work in a message of this type, the same that carries closed captions.
        unsigned = av.BitStreamFilterContext(
            "filter_units=remove_types=6" if "264" in codec else "null", stream
        )
        durations: dict[int | None, int] = {}
        for frame in itertools.chain(frames, [None]):
            raw = None
            if frame:
                raw = av.VideoFrame.from_ndarray(frame.pixels, "yuv420p")
                raw.pts, raw.time_base, durations[frame.pts] = frame.pts, picture.time_base, frame.duration
            for packet in itertools.chain.from_iterable(map(unsigned.filter, stream.encode(raw))):
                packet.stream, packet.time_base = stream, picture.time_base
                packet.duration = durations.pop(packet.pts, 0)
                yield packet

    return packets()


def _sound(
    output: OutputContainer, codec: str, frames: Iterator[av.AudioFrame]
) -> Iterator["av.Packet[Any]"] | None:
    if (first := next(frames, None)) is None:
        return None
    stream = output.add_stream(codec, first.sample_rate, {"flags": "+bitexact"}, layout=first.layout)
    assert isinstance(stream, av.AudioStream)
    stream.bit_rate = _BITS_A_CHANNEL * first.layout.nb_channels
    return (packet for frame in itertools.chain([first], frames, [None]) for packet in stream.encode(frame))


def _subtitles(output: OutputContainer, codec: str, cues: Sequence[Cue]) -> Iterator["av.Packet[Any]"]:
    stream = output.add_stream(codec, time_base=_MILLISECOND)
    # The encoder opens only with a header. It then gives the container the default style.
    stream.codec_context.subtitle_header = b"[Script Info]\nScriptType: v4.00+\n"  # type: ignore[union-attr]

    def packet_of(cue: Cue) -> "av.Packet[Any]":
        data = cue.text.encode()
        if codec == "mov_text":
            data = len(data := data[:_LONGEST_MOV_TEXT]).to_bytes(2) + data
        packet = av.Packet(data)
        packet.stream, packet.time_base, packet.is_keyframe = stream, _MILLISECOND, True
        packet.pts = packet.dts = cue.start
        packet.duration = cue.end - cue.start
        return packet

    return map(packet_of, cues)
