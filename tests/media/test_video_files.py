"""Containers, streams and timing. The pictures are plain, so that little is spent on reading them."""

import json
import struct
import subprocess

import av
import numpy as np
import pytest

from scrubgate.media import video
from scrubgate.v1.common_pb2 import (
    FAILURE_LIMIT_LENGTH,
    FAILURE_LIMIT_PIXELS,
    FAILURE_MALFORMED,
    FAILURE_UNSUPPORTED_FORMAT,
)
from scrubgate.v1.media_pb2 import MediaSettings
from scrubgate.wire import FileFailure
from tests.media.filming import cleaned, ffmpeg
from tests.recheck.checking import readings

PICTURE = ("-f", "lavfi", "-i", "color=teal:96x64:r=10:d=2")
SOUND = ("-f", "lavfi", "-i", "sine=300:d=2")
SUBTITLES = "1\n00:00:00,200 --> 00:00:00,900\nCall (415)\n\n2\n00:00:01,000 --> 00:00:01,800\n867-2231 Zoë\n"
TAGS = """;FFMETADATA1
title=Varnhagen
location=+43.0740-089.3840/
[CHAPTER]
TIMEBASE=1/1000
START=0
END=1500
title=Mail ilse@northfork.com
"""


def probe(file):
    command = [
        "ffprobe",
        "-v",
        "error",
        "-of",
        "json",
        "-show_streams",
        "-show_format",
        "-show_chapters",
        file,
    ]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def times(file):
    with av.open(file) as film:
        return [frame.time for frame in film.decode(video=0)]


def failure_of(work, *arguments):
    with pytest.raises(FileFailure) as failure:
        work(*arguments)
    return failure.value.code


def refusal(file):
    return failure_of(video.read, file, MediaSettings())


@pytest.mark.parametrize(
    ("extension", "options"),
    [
        ("mp4", "-c:s mov_text -movflags frag_keyframe+empty_moov -bf 0"),
        ("mp4", "-c:s mov_text -c:v libx265 -pix_fmt yuv420p10le -ac 6"),
        ("mov", "-c:s mov_text -c:v prores -c:a pcm_s24le -timecode 01:00:00:00"),
        ("mkv", "-c:s ass -c:a flac -attach {folder}/tags -metadata:s:t mimetype=text/plain"),
        ("mkv", "-c:s srt -c:v png -c:a libvorbis -vf scale=95:63"),
        ("webm", "-c:v libvpx -c:a libopus"),
    ],
)
def test_the_same_container_comes_out_with_clean_texts_and_nothing_else(tmp_path, extension, options):
    (tmp_path / "a.srt").write_text(SUBTITLES)
    (tmp_path / "tags").write_text(TAGS)
    file = tmp_path / f"a.{extension}"
    inputs = (*PICTURE, *SOUND, "-i", tmp_path / "a.srt", "-i", tmp_path / "tags", "-map_metadata", 3)
    ffmpeg(*inputs, "-metadata:s:v", "title=Varnhagen", *options.format(folder=tmp_path).split(), file)
    out, _, _ = cleaned(file)

    data, found = out.read_bytes(), probe(out)
    for left in (b"Varnhagen", b"43.07", b"northfork", b"867-2231", b"x264"):
        assert left not in data
    assert found["format"]["format_name"] == probe(file)["format"]["format_name"]
    assert (b"webm" in data[:64], b"qt  " in data[:64]) == (extension == "webm", extension == "mov")
    assert [each["codec_type"] for each in found["streams"]][:3] == ["video", "audio", "subtitle"]
    assert [each["tags"]["title"] for each in found["chapters"]] == ["Mail [GONE]"]
    assert np.diff(times(out)) == pytest.approx(np.diff(times(file)), abs=0.002)
    assert b"Call [GONE]" in ffmpeg("-i", out, "-f", "srt", "-")
    assert [reading.text for reading in readings(data)] == ["Mail [GONE]", "Call [GONE] Zoë"]
    assert failure_of(readings, file.read_bytes()) == FAILURE_UNSUPPORTED_FORMAT


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_is_applied(tmp_path, degrees, is_mirrored):
    pixels = np.full((64, 96, 3), 128, np.uint8)
    pixels[:32, :48] = (200, 40, 40)
    with av.open(file := tmp_path / "a.mov", "w") as film:
        stream = film.add_stream("libx264", 10, width=96, height=64)
        stream.set_display_rotation(degrees, hflip=is_mirrored)
        film.mux([*stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")), *stream.encode()])
    with av.open(file) as film:
        matrix = next(film.decode(video=0)).side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.sign(struct.unpack_from("5i", bytes(matrix))) if matrix else (1, 0, 0, 0, 1)
    # Where the matrix sends the red corner.
    is_right, is_low = -a - c > 0, -b - d > 0
    with av.open(rewritten(file)) as film:
        frame = next(film.decode(video=0))
    assert (frame.rotation, frame.width) == (0, 64 if degrees % 180 else 96)
    assert frame.to_ndarray(format="rgb24")[-4 if is_low else 4, -4 if is_right else 4, 0] > 180


def rewritten(file):
    film, out = video.Film(file), file.with_stem("out")
    sounds = [video.soundtrack.frames_of(film, stream) for stream in film.sounds]
    video.write(out, film.container, film.picture, film.frames(film.picture), sounds, video.texts_of(film))
    return out


@pytest.mark.parametrize(("size", "expected"), [("3840x128", (1920, 64)), ("128x5120", (48, 1920))])
def test_nothing_ships_finer_than_it_was_read(tmp_path, size, expected):
    ffmpeg("-f", "lavfi", "-i", f"color=teal:{size}:r=10:d=0.2", file := tmp_path / "a.mp4")
    film, out = video.Film(file), cleaned(file)[0]
    assert {still.grey.shape[::-1] for still in video.stills_of(film, film.picture)} == {expected}
    assert [(each["width"], each["height"]) for each in probe(out)["streams"]] == [expected]
    assert readings(out.read_bytes()) == []


def test_the_recheck_refuses_frames_that_are_larger_than_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(video.film, "_LONGEST_SIDE", 3840)
    ffmpeg("-f", "lavfi", "-i", "color=teal:3840x64:r=10:d=0.2", file := tmp_path / "a.mp4")
    assert failure_of(readings, rewritten(file).read_bytes()) == FAILURE_LIMIT_PIXELS


def test_uneven_frames_and_late_or_broken_sound_keep_their_times(tmp_path):
    uneven = ("-vf", r"select=not(between(n\,3\,11))", "-vsync", "vfr")
    broken = ("-af", r"asetpts=PTS+(0.5+gte(T\,1))/TB", "-c:a", "flac")
    ffmpeg(*PICTURE, *SOUND, *uneven, *broken, file := tmp_path / "a.mkv")
    out = rewritten(file)
    assert times(out) == pytest.approx(times(file), abs=0.03)
    with av.open(out) as film:
        loud = np.array([each.time for each in film.decode(audio=0) if abs(each.to_ndarray()).max() > 0.05])
    gap = np.diff(loud).argmax()
    assert loud[[0, gap, gap + 1, -1]] == pytest.approx([0.5, 1.5, 2.5, 3.5], abs=0.12)


@pytest.mark.parametrize("name", ["a.webm", "a.mka", "a.mov"])
def test_a_container_without_a_picture_is_sound(tmp_path, name):
    ffmpeg(*SOUND, file := tmp_path / name)
    out, _, _ = cleaned(file)
    assert [each["codec_type"] for each in probe(out)["streams"]] == ["audio"]
    assert readings(out.read_bytes()) == []


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_a_clip_from_late_in_a_recording_is_as_long_as_it_plays(tmp_path, name):
    ffmpeg(*PICTURE, *SOUND, "-output_ts_offset", 5000, file := tmp_path / name)
    assert times(cleaned(file)[0]) == pytest.approx(np.arange(20) / 10, abs=0.05)


def test_a_browsers_recording_states_no_length(tmp_path):
    (file := tmp_path / "a.webm").write_bytes(ffmpeg(*PICTURE, "-live", 1, "-f", "webm", "-"))
    assert len(times(cleaned(file)[0])) == 20


@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
@pytest.mark.parametrize("name", ["a.mp4", "fast.mp4", "a.mov", "a.mkv", "a.webm"])
def test_a_truncated_video_is_malformed(tmp_path, name, share):
    options = ("-movflags", "faststart") if "fast" in name else ()
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=96x64:d=1", *options, file := tmp_path / name)
    file.write_bytes(file.read_bytes()[: round(share * file.stat().st_size)])
    assert refusal(file) == FAILURE_MALFORMED


def test_a_damaged_video_is_malformed(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=2", file := tmp_path / "a.mp4")
    data = file.read_bytes()
    file.write_bytes(data[: len(data) // 2] + b"\xaa" * 900 + data[len(data) // 2 + 900 :])
    assert refusal(file) == FAILURE_MALFORMED


@pytest.mark.parametrize(
    ("source", "name", "code"),
    [
        ("color=s=16x16:r=0.01:d=4000", "a.mp4", FAILURE_LIMIT_LENGTH),
        ("color=s=8192x4400:r=1:d=1", "a.mov", FAILURE_LIMIT_PIXELS),
        ("color=s=16x16:d=1", "a.avi", FAILURE_UNSUPPORTED_FORMAT),
    ],
)
def test_what_is_past_a_limit_is_refused(tmp_path, source, name, code):
    ffmpeg("-f", "lavfi", "-i", source, "-c:v", "mjpeg", file := tmp_path / name)
    assert refusal(file) == code


@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
@pytest.mark.parametrize("extra", [b"Varnhagen", b"\0\0\0\x11freeVarnhagen", b"\xec\x89Varnhagen"])
def test_the_recheck_refuses_bytes_that_it_cannot_account_for(tmp_path, name, extra):
    ffmpeg(*PICTURE, file := tmp_path / name)
    data = rewritten(file).read_bytes()
    assert readings(data) == []
    assert failure_of(readings, data + extra) == FAILURE_UNSUPPORTED_FORMAT


def test_the_recheck_refuses_a_message_in_the_picture_stream(tmp_path):
    message = "h264_metadata=sei_user_data=086f3693-b7b3-4f2c-9653-21492feee5b8+Varnhagen"
    ffmpeg(*PICTURE, file := tmp_path / "a.mp4")
    copy = ("-i", rewritten(file), "-c", "copy", "-fflags", "+bitexact")
    ffmpeg(*copy, plain := tmp_path / "plain.mp4")
    ffmpeg(*copy, "-bsf:v", message, marked := tmp_path / "marked.mp4")
    assert readings(plain.read_bytes()) == []
    assert failure_of(readings, marked.read_bytes()) == FAILURE_UNSUPPORTED_FORMAT
    assert b"Varnhagen" not in rewritten(marked).read_bytes()
