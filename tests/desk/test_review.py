"""The command, without its page."""

import json

import pytest

from scrubgate import ledger, releases, signing_key, trust
from scrubgate.errors import JobFailure
from tests.delivery.selling import deliver
from tests.desk.reviewing import FLAGS, HELD, MISSED, Copy, clean, miss
from tests.jobs.running import RULES, readable, tree

POLICY = ("--policy", "config/policy.yaml")


def deliverable(copy):
    key = trust.TrustedKey(signing_key.read_public_key(copy.user.config / "signing.pub"))
    return releases.deliverable(copy.clean, [key], copy.user.home / "deal")


def outcomes(copy):
    return [entry["facts"]["outcome"] for entry in ledger.read(copy.user.home / "deal").entries]


def test_the_sample_is_of_what_shipped_and_is_sealed_in_the_deal(unreviewed, windows):
    assert len(windows) == len({window["id"] for window in windows}) == 300
    shipped = (unreviewed.clean / "notes.txt").read_text()
    of_notes = [window for window in windows if window["path"] == "notes.txt"]
    assert all(line in f"notes.txt {shipped}" for window in of_notes for line in window["text"].splitlines())
    assert sum(len(window["text"]) == 240 for window in of_notes) > 290
    assert HELD not in json.dumps(windows)
    home = unreviewed.user.home
    assert not any("sample" in path for path in tree(home / "out"))
    assert "Vossberg" not in readable(tree(home / "deal"))


def test_300_clean_windows_release_and_a_later_miss_withdraws(copy, windows):
    refused = deliver(copy.user, "Acme", "package.age")
    assert refused.status == 1 and "has not been released" in refused.error
    assert "1 of the 300 windows have no mark" in copy.mark(clean(windows[1:]), status=1).error
    answers = [{"id": window["id"], "intruder": "no"} for window in windows if window["ask_intruder"]]
    answers[0]["intruder"] = "unsure"
    assert "0.9936%" in copy.mark(clean(windows[:1]) + answers).stdout
    release = copy.release
    assert release["missBound"]["upper"] == pytest.approx(1 - 0.05 ** (1 / 300), abs=1e-8)
    assert (release["intruder"]["n"], release["intruder"]["unsure"], release["precision"]["value"]) == (
        50,
        1,
        1,
    )
    assert deliverable(copy).release == release
    assert "0.9936%" in (copy.clean / "__report__/release.html").read_text()

    assert "1 high-severity miss" in copy.mark([miss(windows[0])], status=1).error
    assert copy.release is None
    assert outcomes(copy) == ["passed", "withdrawn", "failed"]


def test_a_miss_stays_with_its_version_and_leaves_the_next(copy, windows):
    user = copy.user
    run = copy.mark([miss(windows[0]), *clean(windows[1:])], status=1)
    assert "cannot remove it" in run.stderr
    user.scrub("source", *FLAGS, *POLICY, out="same")
    assert Copy(user, "same").sample() == windows
    assert "1 high-severity miss" in Copy(user, "same").mark(clean(windows[1:]), status=1).error

    copy.mark([miss(windows[0], value=MISSED.upper())], "--release", "health", status=1)
    fresh = user.scrub("source", *FLAGS, *POLICY, out="fresh")
    assert "Vossberg" not in readable(fresh.files)
    assert "diabetes" in fresh.text("leave.csv")
    assert MISSED.upper() not in readable(tree(user.home / "deal"))
    mended = Copy(user, "fresh")
    assert "is not in this copy's sample" in mended.mark(clean(windows), status=2).error
    assert "--consent consumer_health" in mended.mark(clean(mended.sample())).stderr
    with pytest.raises(JobFailure, match="no consent"):
        deliverable(mended)
    mended.review("--consent", "consumer_health")
    assert deliverable(mended).release["consent"] == ["consumer_health"]


def test_refusals(copy, windows):
    assert "can be released" in copy.review("--release", "malware", status=2).error
    assert "outside clean/" in copy.review("--export", "out/clean/sample.jsonl", status=2).error
    assert "is not a deal" in copy.review("--deal", "nowhere", status=2).error
    (copy.clean / "leave.csv").write_text("name\nIlse Varnhagen\n")
    assert "leave.csv has changed" in copy.mark(clean(windows), status=1).error


def test_the_shards_of_a_job_give_one_sample_and_a_bucket_is_released_where_it_lies(bucket, user):
    source = user.write({"a.txt": "Pallets. " * 2000, "b.txt": "Crates.. " * 8000})
    assert user.run("scrub", source, f"{bucket}/out", *RULES, "--shards", "2").status == 0
    copy = Copy(user, f"{bucket}/out")
    windows = copy.sample()
    assert len(windows) == 300 and {window["path"] for window in windows} == {"a.txt", "b.txt"}
    copy.mark(clean(windows))
    assert copy.release["missBound"]["n"] == 300


def test_a_small_copy_is_a_census_and_an_owner_item_blocks_it(user):
    user.write({"terms.txt": "Brightwater\n"}, ".")
    source = user.write({"a.txt": "On 15 March 2024 Brightwater sailed out over the bright water.\n"})
    user.scrub(source, *RULES, "--owner-terms", "terms.txt")
    copy = Copy(user)
    [window], [item] = copy.sample(), copy.sample("owner")
    assert (item["before"] + item["text"])[slice(*item["doubted"])] == "bright water"
    date, owner = (window["text"][start:end] for start, end in window["replaced"])
    assert len(date.split()) == 3 and owner.startswith("[ORG_")
    assert "1 owner-identity item has no mark" in copy.mark(clean([window]), status=1).error
    bound = copy.mark(clean([item]), "--json").json["figures"]["missBound"]
    assert (bound["census"], bound["upper"]) == (True, 0)
