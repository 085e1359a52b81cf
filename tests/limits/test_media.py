"""Limits of the media service that its own tests do not reach."""

import pytest

from scrubgate.media import sound, tasks, video
from scrubgate.media.page import Page
from scrubgate.v1.media_pb2 import MediaSettings, ReadRequest
from scrubgate.wire import FileFailure
from tests.capped import capped
from tests.limits.page import lower
from tests.media.filming import ffmpeg
from tests.media.test_video_files import PICTURE, SOUND, SUBTITLES


def test_a_picture_of_too_many_bytes_or_lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lower(monkeypatch, "media.tasks._MAX_PICTURE_BYTES", 1000)
    requests = [
        ReadRequest(),
        ReadRequest(settings=MediaSettings(format="picture")),
        ReadRequest(chunk=bytes(1001)),
    ]
    with capped(), pytest.raises(FileFailure, match="LIMIT_SIZE"):
        tasks.read(iter(requests), print)
    with capped(), pytest.raises(FileFailure, match="LIMIT_LENGTH"):
        Page([None] * 20_001)


def test_sound_in_too_many_channels(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "anullsrc=cl=hexadecagonal:d=1:r=8000", file := tmp_path / "a.wav")
    with capped(), pytest.raises(FileFailure, match="LIMIT_COUNT"):
        sound.read(file, MediaSettings())


@pytest.mark.parametrize(
    ("sounds", "subtitles", "code"), [(9, 0, "COUNT"), (0, 64, "COUNT"), (0, 1, "LENGTH")]
)
def test_a_video_with_too_many_tracks_or_too_much_text(tmp_path, monkeypatch, sounds, subtitles, code):
    lower(monkeypatch, "media.video.texts._MAX_CHARS", 10)
    (cues := tmp_path / "a.srt").write_text(SUBTITLES)
    tracks = ["-map", "0", *["-map", "1"] * sounds, *["-map", "2"] * subtitles]
    ffmpeg(*PICTURE, *SOUND, "-i", cues, *tracks, "-c:a", "flac", file := tmp_path / "a.mkv")
    with capped(), pytest.raises(FileFailure, match=f"LIMIT_{code}"):
        video.read(file, MediaSettings())
