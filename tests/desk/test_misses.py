"""What becomes of a miss once it is marked."""

import re

import pytest

from scrubgate import custody
from scrubgate.desk.actions import Actions
from scrubgate.desk.drawer import Drawer
from scrubgate.desk.review import Mark, Review
from scrubgate.desk.sample import Entry, Queue, Sample
from scrubgate.desk.session import Session
from scrubgate.errors import JobFailure
from tests.delivery.selling import deliver, release
from tests.desk.reviewing import FLAGS, MISSED, Copy, clean, miss


@pytest.fixture
def page(copy, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(copy.user.config.parent))
    return Actions(Session(copy.user.home / "out", copy.user.home / "deal", None, [])).by_name


def test_a_file_cannot_undo_a_miss_from_the_page_unseen(copy, windows, page):
    page["mark"]({"id": windows[0]["id"], "said": {"verdict": "miss", "values": ["vossberg"]}})
    assert windows[0]["id"] in copy.mark(clean(windows), status=2).error
    assert page["load"]({})["marks"] == {
        windows[0]["id"]: {"verdict": "miss", "severity": "high", "values": ["Vossberg"]}
    }
    assert page["release"]({})["shortfalls"]
    run = copy.mark(clean(windows), "--json")
    assert "is taken back" in run.stderr and run.json["figures"]["missBound"]["withdrawn"] == 1


@pytest.mark.parametrize(
    ("severity", "values", "weakens"),
    [("medium", ["Orla"], True), ("high", [], True), ("high", ["ORLA", "Voss"], False)],
)
def test_a_milder_miss_undoes_one_too(severity, values, weakens):
    earlier = Mark(verdict="miss", values=["Orla"])
    assert Mark(verdict="miss", severity=severity, values=values).weakens(earlier) == weakens


def test_an_open_desk_answers_nothing_after_a_shred(copy, page):
    assert page["load"]({})["entries"]
    (copy.user.home / "deal" / custody.DEAL_SHREDDED).write_text("{}")
    for action in page.values():
        with pytest.raises(JobFailure, match="shredded"):
            action({})


def test_a_value_has_its_worst_severity_and_the_owner_is_high(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    drawer, entries = Drawer(tmp_path, bytes(32)), [Entry(id="owner", queue=Queue.OWNER)]
    sample = Sample(report_sha256="a", merkle_root="b", population=1, entries=entries)
    drawer.keep(sample.sealed(bytes(32)))
    said = {"owner": ("low", "Brightwater"), "w1": ("medium", "Orla"), "w2": ("low", "Orla")}
    marks = {key: Mark(verdict="miss", severity=each, values=[value]) for key, (each, value) in said.items()}
    drawer.save(sample, Review(marks=marks))
    assert drawer.severities() == {"Brightwater": "high", "Orla": "medium"}


def test_no_copy_that_shows_a_miss_is_delivered_and_a_sharded_run_removes_it(user):
    files = {
        "a.txt": f"{MISSED} and Ilse Varnhagen came. The Will Report says that we will ship.\n",
        "people.csv": "full name,plan\nIlse Varnhagen,Basic\n",
    }
    source = user.write(files)
    user.scrub(source, *FLAGS)
    release(user)
    user.scrub(user.write({"Quillfeather%20Vossberg/b.txt": "Pallets.\n"}, "named"), *FLAGS, out="by-name")
    release(user, "by-name")
    user.scrub(user.write({"c.txt": f"{MISSED}, with Will.\n"}, "other"), *FLAGS, out="second")
    second = Copy(user, "second")
    values = [MISSED, "Quillfeather Vossberg", "Will", "Ilse Varnhagen"]
    second.mark([miss(second.sample()[0], value=values)], status=1)
    for out in ("out", "by-name"):
        refused = deliver(user, "Acme", "package.age", out=out)
        assert refused.status == 1 and "has marked as a miss" in refused.error
        assert "Vossberg" not in refused.stderr and not (user.home / "package.age").exists()

    fresh = user.scrub(source, *FLAGS, "--shards", "2", out="fresh")
    [name] = re.findall(r"\[NAME_\w+]", fresh.text("people.csv"))
    text = re.sub(r"\[ID_\w+]", "*", fresh.text("a.txt"))
    assert text == f"* and {name} came. The * Report says that we will ship.\n"
    release(user, "fresh")
    assert deliver(user, "Acme", "package.age", out="fresh").status == 0

    (user.home / "deal/log.jsonl").write_text("")
    assert "may hide an exclusion" in deliver(user, "Birch", "birch.age", out="fresh").error
    assert not (user.home / "birch.age").exists()
