import numpy as np
import pytest

from tests.jobs.running import RULES
from tests.media.voices import judged, pause, said, samples_of, saved

pytestmark = pytest.mark.usefixtures("model_folder")

CALL = (
    "Good morning. Please ask Helen Whitfield about the order. "
    "My number is four one five, five five five, zero one four two. The delivery was late."
)


@pytest.fixture(scope="module")
def job(new_user, model_folder):
    user = new_user()
    source = user.write({"staff.csv": "full_name,team\nHelen Whitfield,Sales\n"})
    content = saved(said(CALL), source / "call.mp3", "-metadata", "artist=Joren Achterberg").read_bytes()
    user.write({"cut.mp3": content[: len(content) // 2]})
    saved(pause(2), source / "silence.flac")
    return user.scrub(source, *RULES)


def test_a_number_and_a_name_known_from_another_file_are_toned(job):
    before, after = (judged(samples_of(folder / "call.mp3")).split() for folder in (job.source, job.clean))
    assert {"helen", "five", "four"} <= set(before)
    assert not {"helen", "whitfield", "five", "four", "two"} & set(after)
    assert {"morning", "order", "number", "delivery", "late"} <= set(after)
    assert b"Achterberg" not in job.files["call.mp3"]


def test_only_the_truncated_file_is_held(job):
    assert [(file, reason) for (file, _), reason in job.holds.items()] == [("cut.mp3", "malformed")]
    assert not np.any(samples_of(job.clean / "silence.flac"))


def test_a_profile_that_holds_voices_holds_speech_and_ships_silence(user):
    source = user.write({"policy.yaml": "profile:\n  voices: hold\n"}, "policy").with_name("source")
    source.mkdir()
    saved(said("The delivery was late."), source / "note.ogg")
    saved(pause(2), source / "silence.wav")
    job = user.scrub(source, *RULES, "--policy", "policy/policy.yaml")
    assert [(file, reason) for (file, _), reason in job.holds.items()] == [("note.ogg", "voice")]
    assert list(job.files) == ["silence.wav"]
