"""One real job over a video that shows, says and subtitles values, a subtitle file and a truncated video."""

import re
import subprocess

import pytest

from scrubgate.media import video
from tests.jobs.running import RULES, STAND_IN, User
from tests.media.filming import ffmpeg
from tests.recheck.checking import findings

VALUES = {
    "name": "Ilse Varnhagen",
    "email": "ilse.varnhagen@northfork.example",
    "phone": "(415) 867-2231",
    "ssn": "531-22-8410",
}
MEETING = """WEBVTT

1
00:01.000 --> 00:03.000
<v Corwin Blakeslee>My card is 4111 1111

2
00:03.000 --> 00:05.000
1111 1111, thank you.
"""


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    film = video.show(VALUES)
    user = User(tmp_path_factory.mktemp("home"))
    return user.scrub(user.write({"a.mp4": film, "cut.mp4": film[:-5000], "a.vtt": MEETING}), *RULES)


def on_screen(file):
    frame = ffmpeg("-ss", 2, "-i", file, "-frames:v", 1, "-c:v", "png", "-f", "image2pipe", "-")
    command = ["tesseract", "-", "-", "--psm", "11"]
    return subprocess.run(command, input=frame, check=True, capture_output=True).stdout.decode()


def test_what_is_shown_or_subtitled_is_gone(output):
    assert re.search(r"(?s)Varnhagen.*531-22-8410", on_screen(output.source / "a.mp4"))
    shown = on_screen(output.clean / "a.mp4")
    assert "customer" in shown.lower()
    assert not re.search(r"Ilse|Varnhagen|531|8410", shown)
    subtitles = ffmpeg("-i", output.clean / "a.mp4", "-f", "srt", "-").decode()
    assert re.search(r"Write to user_\w+@\w+\.invalid today", subtitles)


def test_what_is_said_is_gone(output):
    assert {kind for kind, _ in findings((output.source / "a.mp4").read_bytes())} >= {"phone", "ssn"}
    assert not {kind for kind, _ in findings(output.files["a.mp4"])} & {"phone", "ssn"}


def test_only_the_truncated_video_is_held(output):
    assert [(file, reason) for (file, _), reason in output.holds.items()] == [("cut.mp4", "malformed")]


def test_a_subtitle_file_loses_its_speaker_and_a_value_that_wraps(output):
    expected = MEETING.replace("Corwin Blakeslee", "#").replace("4111 1111", "#").replace("1111 1111", "")
    assert re.sub(STAND_IN, "#", output.text("a.vtt")) == expected
