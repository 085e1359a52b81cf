"""What a deal remembers, through the real command."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.jobs.running import RULES, STAND_IN, Output

DEAL = (*RULES, "--deal", "deal")
STAFF = "full name,email\nIlse Varnhagen,iv@northfork.example\nCorwin Blakeslee,cb@tidewater.example\n"
PROSE = "we met ilse varnhagen and corwin blakeslee, and then varnhagen left.\n"
RANDOM = {"random.yaml": "profile:\n  stand_ins: random\n"}
STORED = Path(__file__).parent / "deal-2"


@pytest.fixture(scope="module")
def first(new_user):
    user = new_user()
    return user.scrub(user.write({"staff.csv": STAFF}), *DEAL)


@pytest.fixture
def heir(first, user):
    """A user with a copy of that deal."""
    shutil.copytree(first.user.home / "deal", user.home / "deal")
    user.write({"note.txt": PROSE})
    return user


def test_a_name_from_an_earlier_run_goes_from_prose_with_the_same_stand_in(first, heir):
    ilse, corwin = re.findall(STAND_IN, first.text("staff.csv"))
    later = heir.scrub("source", *DEAL, "--json")
    assert re.fullmatch(
        f"we met {re.escape(ilse)} and {re.escape(corwin)}, and then {STAND_IN} left.\n",
        later.text("note.txt"),
    )
    assert later.run.json["earlier_runs"]["recalled"] >= 2
    assert heir.scrub("source", *RULES, "--deal", "other", out="other-out").text("note.txt") == PROSE


def test_an_allow_term_lifts_a_value_and_is_counted(heir):
    heir.write({"p.yaml": "allow_terms: [Corwin Blakeslee]\n"}, ".")
    later = heir.scrub("source", *DEAL, "--policy", "p.yaml")
    assert "corwin blakeslee" in later.text("note.txt")
    assert "varnhagen" not in later.text("note.txt")
    assert later.report["privacy"]["earlierRuns"]["lifted"] == "<11"


def test_a_dictionary_word_goes_again_where_it_stood_and_nowhere_else(user):
    user.write({"p.yaml": "extra_patterns: [{pattern: 'price', kind: name}]\n"}, ".")
    user.scrub(user.write({"a.txt": "ask price about it\n"}), *DEAL, "--policy", "p.yaml")
    later = user.scrub(user.write({"a.txt": "the price rose, so ask price about it\n"}), *DEAL, out="later")
    assert re.fullmatch(f"the price rose, so ask {STAND_IN} about it\n", later.text("a.txt"))


def test_the_deal_holds_no_value(first):
    stored = b"".join(path.read_bytes() for path in (first.user.home / "deal").rglob("*") if path.is_file())
    assert b"A256GCM" in stored
    assert not re.search(b"(?i)varnhagen|northfork", stored)


@pytest.mark.parametrize("harm", ["flipped", "no parts", "no head", "other mode"])
def test_a_map_that_cannot_be_used_fails_the_job(heir, harm):
    [part] = (heir.home / "deal/map").glob("*/*")
    heir.write(RANDOM, ".")
    if harm == "flipped":
        part.write_bytes(part.read_bytes().replace(b'"map":"', b'"map":"AAAA'))
    elif harm != "other mode":
        (part if harm == "no parts" else heir.home / "deal/map.json").unlink()
    flags = ("--policy", "random.yaml") if harm == "other mode" else ()
    job = heir.scrub("source", *DEAL, *flags, status=1)
    assert ("has keyed stand-ins" if flags else "restore the deal") in job.run.error
    assert not job.folder.exists()


def test_two_jobs_at_once_lose_nothing_and_random_stand_ins_last(user):
    user.write(RANDOM, ".")
    flags, (header, *rows) = (*DEAL, "--policy", "random.yaml"), STAFF.splitlines(keepends=True)
    sources = [user.write({"staff.csv": header + row}, f"source{n}") for n, row in enumerate(rows)]
    runs = [user.start("scrub", source, f"out{n}", *flags) for n, source in enumerate(sources)]
    assert all(run.reaches("Running the canaries") for run in runs)  # Both have read the empty map.
    outputs = [Output(user, None, f"out{n}", run.finish()) for n, run in enumerate(runs)]
    ilse, corwin = (re.search(STAND_IN, each.text("staff.csv"))[0] for each in outputs)
    later = user.scrub(user.write({"note.txt": PROSE}), *flags)
    assert later.text("note.txt").startswith(f"we met {ilse} and {corwin},")

    (user.home / "keyed").mkdir()
    shutil.copy(user.home / "deal/deal.json", user.home / "keyed")
    assert ilse not in user.scrub(sources[0], *RULES, "--deal", "keyed", out="keyed-out").text("staff.csv")


def test_a_wrapped_deal_opens_only_under_its_latest_key(first, heir):
    plain_key = json.loads((heir.home / "deal/deal.json").read_bytes())["data_key"]
    assert [heir.run("keygen", "--kek", name).status for name in ("old", "new", "old")] == [0, 0, 2]
    assert heir.run("rewrap", "deal", "--new-kek", "old").status == 0
    assert heir.run("rewrap", "deal", "--kek", "old", "--new-kek", "new").status == 0
    assert plain_key not in (heir.home / "deal/deal.json").read_text()
    for flags in ((), ("--kek", "old")):
        assert "key-encryption key" in heir.scrub("source", *DEAL, *flags, status=2).run.error
    later = heir.scrub("source", *DEAL, "--kek", "new")
    assert re.search(STAND_IN, first.text("staff.csv"))[0] in later.text("note.txt")


def test_a_stored_map_gives_what_it_always_gave(user):
    """A wrapped deal with random stand-ins, person ids and surrogates. Never regenerate it."""
    shutil.copytree(STORED / "deal", user.home / "deal")
    for name in ("tags", "realistic"):
        flags = ("--kek", STORED / "kek", "--policy", STORED / f"{name}.yaml", "--linkage")
        job = user.scrub(STORED / "later.txt", *DEAL, *flags, out=name)
        assert (
            job.text("later.txt") + job.text("__linkage__/people.jsonl")
            == (STORED / f"{name}.txt").read_text()
        )
