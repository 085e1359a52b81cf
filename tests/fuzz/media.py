"""Our own readers of media containers, without the models that come after them."""

import io
from collections import deque
from contextlib import suppress
from unittest.mock import patch

import av
import numpy as np
from PIL import Image

from scrubgate.media.sound import lengths
from scrubgate.recheck.readers.picture import accounting
from scrubgate.recheck.readers.sound import bare as sound
from scrubgate.recheck.readers.video import bare as video
from tests.fuzz.checks import refusing

_SOUND_CODECS = {"wav": "pcm_s16le", "mp3": "libmp3lame", "flac": "flac", "ipod": "aac", "ogg": "libopus"}
_CONTAINERS = {b"RIFF": "wav", b"fLaC": "flac", b"OggS": "ogg"}


def reads_picture(data):
    # The real limit goes with a child's real memory, which is several times the fuzzer's.
    with refusing(), patch.object(accounting, "_MAX_PIXELS", 4_000_000):
        deque(accounting.frames_of(data), maxlen=0)


def reads_sound(data):
    name = _CONTAINERS.get(data[:4]) or ("mov" if data[4:8] == b"ftyp" else "mp3")
    file = io.BytesIO(data)
    lengths.is_cut_short(name, file)
    lengths.states_its_duration(name, file)
    lengths.has_every_ogg_page(file)
    with refusing(), suppress(av.FFmpegError):
        sound.require_bare(name, file)


def reads_video(data):
    file, name = io.BytesIO(data), "mov" if data[4:8] == b"ftyp" else "matroska"

    def opened():
        file.seek(0)
        return av.open(file, "r", name, metadata_errors="replace")

    with refusing(), suppress(av.FFmpegError):
        video.require_bare(opened, file)


def pictures():
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("white", "teal"))
    for name in ("PNG", "JPEG", "GIF", "TIFF", "WEBP", "BMP", "AVIF", "HEIF"):
        more = {"save_all": True, "append_images": [second]} if name in ("PNG", "GIF", "TIFF", "WEBP") else {}
        first.save(file := io.BytesIO(), name, **more)
        yield file.getvalue()


def sounds():
    for container, codec in _SOUND_CODECS.items():
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        frame.sample_rate = 16_000
        yield _muxed(container, codec, frame, rate=16_000, layout="mono")


def videos():
    for container, codec in (("mp4", "libx264"), ("webm", "libvpx-vp9")):
        yield _muxed(
            container, codec, av.VideoFrame.from_image(Image.new("RGB", (16, 16))), width=16, height=16
        )


def _muxed(container, codec, frame, **settings):
    untagged = {"fflags": "+bitexact"} | ({"id3v2_version": "0"} if container == "mp3" else {})
    with av.open(file := io.BytesIO(), "w", container, options=untagged) as muxer:
        stream = muxer.add_stream(codec, **settings)
        muxer.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
