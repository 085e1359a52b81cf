"""Pictures through real jobs."""

import io
import json
import zipfile

import pytest
from PIL import Image

from tests.jobs.running import RULES, message
from tests.media.sheets import Sheet, form
from tests.media.test_picture_files import claiming, saved
from tests.media.test_picture_reading import note, photograph

FORM = form(18, seed=5).turned(-3).worn()
MENTION = Sheet((30, 3), seed=5).write(1, 1, "We thank {name} for the pallets")
LOGO = saved(note(seed=7).image, "PNG")


def picture_of(data):
    return Image.open(io.BytesIO(data))


@pytest.fixture(scope="module")
def job(new_user):
    user, bundle = new_user(), io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("logo.png", LOGO)
        archive.writestr("cut.png", LOGO[:400])
    files = {
        "form.jpg": saved(FORM.image, "JPEG"),
        "thanks.webp": saved(MENTION.image, "WEBP"),
        "logo.png": LOGO,
        "bundle.zip": bundle.getvalue(),
        "mail.eml": message("See the logo.", attachment=("logo.png", LOGO)),
        "field.jpg": saved(photograph(), "JPEG"),
        "huge.png": claiming(20_000, 20_000),
        "cut.jpg": saved(FORM.image, "JPEG")[:9000],
    }
    return user.scrub(user.write(files), *RULES)


def test_a_form_loses_its_values_and_keeps_its_words(job):
    clean = picture_of(job.files["form.jpg"])
    assert clean.format == "JPEG" and clean.size == FORM.image.size
    assert FORM.left_in(clean) == [] and FORM.lost_from(clean) == []


def test_a_name_learned_from_one_picture_goes_from_another(job):
    clean = picture_of(job.files["thanks.webp"])
    assert MENTION.left_in(clean) == [] and MENTION.lost_from(clean) == []


def test_a_picture_is_cleaned_alike_wherever_it_is(job):
    assert note(seed=7).left_in(picture_of(job.files["logo.png"])) == []
    assert zipfile.ZipFile(io.BytesIO(job.files["bundle.zip"])).read("logo.png") == job.files["logo.png"]


def test_only_what_is_damaged_or_too_large_is_held(job):
    assert job.holds == {
        ("huge.png", "file"): "limit_pixels",
        ("cut.jpg", "file"): "malformed",
        ("bundle.zip", "part"): "malformed",
    }


def test_no_value_reaches_a_log_or_a_report(job):
    reports = [path.read_text() for path in job.folder.rglob("*.json")]
    said = "\n".join([job.run.stdout, job.run.stderr, *job.run.service_logs, *reports])
    assert not any(value in said for value in FORM.person.values())


def test_a_profile_with_no_fallback_holds_a_photograph_until_it_is_released(user, model_folder):
    source = user.write({"field.jpg": saved(photograph(), "JPEG"), "note.png": LOGO})
    assert user.scrub(source).holds == {("field.jpg", "file"): "image_unclassified"}
    assert user.scrub(source, "--release", "image_unclassified", out="released").holds == {}


def broken(user, patches):
    packages = user.modified_packages() / "scrubgate"
    for module, patch in patches.items():
        with (packages / module).open("a") as code:
            code.write(patch)


CLASSIFIER = {
    "sorter.py": """
def classify(image):
    return {101: ["image_sexual"], 102: ["health"], 103: ["no such class"]}.get(image.width, [])
""",
    "sorter-1.dist-info/METADATA": "Name: sorter\nVersion: 1\n",
    "sorter-1.dist-info/entry_points.txt": "[scrubgate.picture_classifiers]\nsorter = sorter:classify\n",
}
# A picture's width chooses its fault. The canary is grey, and is spared.
WIDTHS = {"late.png": 701, "too late.png": 702, "unseen.png": 703}
FAULTS_BY_WIDTH = """

_paint, _look, _look_again = paint, look, look_again
_IDLE_ROUNDS = {701: 2, 702: 3}


def _fault(frame):
    return frame.mode != "L" and frame.width


def paint(frame, quads, boxes):
    return frame if len(quads) <= _IDLE_ROUNDS.get(_fault(frame), -1) else _paint(frame, quads, boxes)


def look(frame, **how):
    return Seen([], [], []) if _fault(frame) == 703 else _look(frame, **how)


def look_again(frame, *more):
    return look(frame, for_faces=False) if _fault(frame) in _IDLE_ROUNDS else _look_again(frame, *more)
"""
MISREADS = """

_spell = spell


def spell(rgb, corners):
    line = _spell(rgb, corners)
    return line._replace(text=line.text.replace("Varnhagen", "Vamnhaqen"))
"""
MISREAD = Sheet((30, 3))
MISREAD.person["name"] = "Varnhagen"
MISREAD.write(1, 1, "We thank {name} for the pallets")


@pytest.fixture(scope="module")
def altered(new_user):
    """A job with a classifier, and with a first engine that goes wrong."""
    user = new_user()
    broken(user, {"media/picture/frame.py": FAULTS_BY_WIDTH, "media/ocr/spelling.py": MISREADS})
    user.write(CLASSIFIER, "packages")
    notes = {name: note(seed=seed).image for seed, name in enumerate(WIDTHS, 7)}  # Each has its own value.
    files = {
        **{f"{width}.png": saved(photograph().resize((width, 90)), "PNG") for width in range(100, 104)},
        **{name: saved(notes[name].crop((0, 0, width, 110)), "PNG") for name, width in WIDTHS.items()},
        "thanks.png": saved(MISREAD.image, "PNG"),
        "people.csv": "full name,team\nIlse Varnhagen,north\n",
    }
    return user.scrub(user.write(files), *RULES)


def reasons(job, *names):
    return [job.holds.get((name, "file")) for name in names]


def test_a_fault_costs_no_other_file(altered):
    assert set(altered.holds) == {(f"{name}.png", "file") for name in ("101", "103", "too late", "unseen")}


def test_a_registered_classifier_decides(altered):
    names = (f"{width}.png" for width in range(100, 104))
    assert reasons(altered, *names) == [None, "image_sexual", None, "parser_crashed"]
    report = json.loads((altered.folder / "scrub-report.json").read_bytes())
    assert report["sensitive_flagged"] == {"health": 1}


def test_a_value_that_still_shows_gets_three_rounds(altered):
    assert reasons(altered, "late.png", "too late.png") == [None, "residual"]
    assert note(seed=7).left_in(picture_of(altered.files["late.png"])) == []


def test_the_second_engine_holds_what_the_first_did_not_see(altered):
    assert reasons(altered, "unseen.png") == ["residual"]


def test_a_name_that_only_the_second_engine_spells_right_is_painted(altered):
    clean = picture_of(altered.files["thanks.png"])
    assert MISREAD.left_in(clean) == [] and MISREAD.lost_from(clean) == []


@pytest.mark.parametrize(
    ("module", "patch", "cause"),
    [
        ("media/picture/frame.py", "\n\npaint = lambda frame, *_: frame\n", "the file was held"),
        ("recheck/readers/picture/words.py", "\n\nread_words = lambda image: iter(())\n", "is blind"),
    ],
)
def test_the_canary_fails_a_job_with_pictures_and_no_other(user, module, patch, cause):
    broken(user, {module: patch})
    error = user.scrub(user.write({"note.png": LOGO}), *RULES, status=1).run.error
    assert "The picture canary failed" in error and cause in error
    assert user.scrub(user.write({"a.txt": "Nothing here."}, "text"), *RULES).holds == {}


def test_without_the_second_engine_pictures_are_held_and_the_rest_ships(user):
    broken(user, {"programs.py": "\n\ntessdata_folder = lambda: None\n"})
    job = user.scrub(user.write({"note.png": LOGO, "a.txt": "Nothing here."}), *RULES)
    assert job.holds == {("note.png", "file"): "missing_program"} and set(job.files) == {"a.txt"}
