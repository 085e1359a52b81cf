"""Pictures, scans, sound and video under the containers' limits, mounts and seccomp allowlist."""

import subprocess

import pytest
from PIL import Image

from scrubgate.media import faces
from scrubgate.model_store import LOCKED, SPEECH
from tests.jobs.running import COMPANY, RULES, tree

BADGE = COMPANY / "hr/badge.png"
SAID = "Good morning. Please call me back on 4 1 5, 5 5 5, 0 1 3 2. Thank you for your help."
DRAWING = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="700" height="90"><text x="20" y="55" '
    'font-family="sans-serif" font-size="30">Write to ilse@northfork.example today</text></svg>'
)


def speak(path):
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, SAID], check=True)


@pytest.fixture(scope="module")
def jobs(docker_client, new_user, model_folder):
    user = new_user()
    source = user.write({"badge.png": BADGE.read_bytes(), "sign.svg": DRAWING})
    Image.open(BADGE).convert("RGB").save(source / "scan.pdf", resolution=150)
    speak(source / "call.wav")
    inputs = ["-loop", "1", "-r", "5", "-t", "2", "-i", BADGE, "-i", source / "call.wav"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-pix_fmt", "yuv420p", source / "clip.mp4"], check=True)
    return {
        name: user.scrub(source, *RULES, "--deal", "deal", "--json", "--launcher", name, out=name)
        for name in ("docker", "process")
    }


def test_every_medium_ships_cleaned(jobs):
    job = jobs["docker"]
    assert job.holds == {}
    assert len(job.files) == 5 and set(job.files.values()).isdisjoint(tree(job.source).values())
    result = job.run.json
    assert [result["media"][name] for name in ("pictures", "sounds", "videos")] == [3, 1, 1]
    assert result["media"]["faces_blurred"] >= 3 and result["media"]["codes_covered"] >= 3
    assert result["removed"]["email"] >= 4 and result["removed"]["phone"] >= 5
    assert job.report["engine"]["models"] == {"faces": faces.MODEL_SHA256, "speech": LOCKED[SPEECH].digest}


def test_both_launchers_give_the_same_result(jobs):
    docker, process = jobs["docker"], jobs["process"]
    for figure in ("removed", "media", "holds"):
        assert docker.run.json[figure] == process.run.json[figure]
    assert docker.files.keys() == process.files.keys()
    # A drawing's text depends on the fonts at hand.
    assert {path for path in docker.files if docker.files[path] != process.files[path]} <= {"sign.svg"}


def test_without_the_speech_model_only_recordings_are_held(docker_client, user):
    user.environment["SCRUBGATE_MODELS"] = str(user.home / "models")
    source = user.write({"note.txt": "The pallets have come.\n"})
    speak(source / "call.wav")
    job = user.scrub(source, *RULES, "--launcher", "docker")
    assert (list(job.files), job.holds) == (["note.txt"], {("call.wav", "file"): "missing_model"})
