"""`scrub`, `verify` and `held` on a real S3 server."""

import json
import random
import time

import pytest

from scrubgate import custody, transfer
from scrubgate.storage import place_at, vault
from scrubgate.storage.streams import files_in, store_files
from tests.jobs.running import RULES, readable, tree

ENVELOPE = "clean/__report__/deid_report.json"
NOTES = 1050
SOURCE = {
    **{f"notes/{n % 7}/{n}.txt": f"Order {n}: write to buyer{n}@northfork.example\n" for n in range(NOTES)},
    "people.csv": "name,email\nIlse Varnhagen,ilse.varnhagen@northfork.example\n",
    "odd names/é +%20&#?*[1].txt": "Ilse Varnhagen signed.\n",
    "Varnhagen's.bin": random.Random(1).randbytes(4096),
}


def shipped(files):
    return {
        path: data for path, data in files.items() if path.startswith("clean/") and "__report__" not in path
    }


def stop_once_writing(s3, run, out):
    assert run.reaches("Writing OUT")
    while not s3.keys(f"{out}/clean"):
        assert run.process.poll() is None
    s3.stop()


@pytest.fixture(scope="module")
def job(s3, new_user):
    """Bucket to bucket, with credentials from a profile, and no server for 20 s while OUT is written."""
    user, bucket = new_user(**s3.environment), s3.new_bucket()
    profile = f"[scrub]\naws_access_key_id={s3.access_key}\naws_secret_access_key={s3.secret_key}\n"
    file = user.write({"credentials": profile}, "aws") / "credentials"
    user.environment |= {"AWS_SHARED_CREDENTIALS_FILE": str(file), "AWS_PROFILE": "scrub"}
    del user.environment["AWS_ACCESS_KEY_ID"], user.environment["AWS_SECRET_ACCESS_KEY"]
    s3.put(f"{bucket}/in", SOURCE | {"notes/": "", "nothing/": ""})
    run = user.start("scrub", f"{bucket}/in/", f"{bucket}/out", *RULES, "--deal", user.pinned_deal())
    stop_once_writing(s3, run, f"{bucket}/out")
    time.sleep(20)
    was_waiting = run.process.poll() is None
    s3.start()
    assert run.finish().status == 0, run.stderr
    assert was_waiting
    return user, bucket, run, s3.tree(f"{bucket}/out")


def test_over_a_thousand_objects_are_scrubbed_through_an_outage_and_verified(s3, job):
    user, bucket, run, out = job
    assert f"Shipped {NOTES + 2:,} of {NOTES + 3:,} files" in run.stdout
    assert f"Report: {bucket}/out/clean/__report__/deid_report.html" in run.stdout
    assert {path.partition("/")[0] for path in out} == {
        "clean",
        "forensics.json",
        "held.jsonl.gz",
        "scrub-report.json",
    }
    for secret in ("northfork", "Varnhagen", s3.secret_key):
        assert secret not in readable(out) + run.stdout + run.stderr
    assert json.loads((user.home / "deal/map.json").read_text())["version"] == 1
    assert list(user.scratch.iterdir()) == []

    verdict = user.run("verify", f"{bucket}/out", "--json").json
    assert (verdict["ok"], verdict["files"], verdict["folder"]) == (True, NOTES + 2, f"{bucket}/out/clean")


def test_a_folder_gives_the_same_copy(job):
    user, _, _, out = job
    some = dict(list(SOURCE.items())[-10:])
    local = shipped(tree(user.scrub(user.write(some), *RULES, "--deal", "deal").folder))
    assert len(local) == 9
    assert (local | {"clean/nothing/": b""}).items() <= out.items()


def test_held_names_the_objects(job):
    user, bucket, _, _ = job
    [hold] = user.run("held", f"{bucket}/out", f"{bucket}/in", "--json").json["holds"]
    assert hold["file"] == "Varnhagen's.bin"


@pytest.fixture(scope="module")
def small_job(s3, new_user):
    """From a folder to a bucket."""
    user, bucket = new_user(**s3.environment), s3.new_bucket()
    source = user.write(dict.fromkeys(("a.txt", "b/c.txt", "b.txt"), "Pallets for ilse@northfork.example\n"))
    user.scrub(source, *RULES, out=f"{bucket}/out")
    return user, bucket


def test_verify_finds_what_changed_in_a_bucket(s3, small_job):
    user, bucket = small_job
    copy = s3.tree(f"{bucket}/out/clean")
    s3.put(f"{bucket}/copy", copy)
    assert user.run("verify", f"{bucket}/copy").status == 0

    s3.put(f"{bucket}/copy", {"a.txt": copy["a.txt"].swapcase(), "new": "x", "__report__/deep/new": "x"})
    s3.client.delete_object(Bucket=bucket.removeprefix("s3://"), Key="copy/b/c.txt")
    run = user.run("verify", f"{bucket}/copy", "--json")
    assert run.status == 1
    assert {each["path"]: each["code"] for each in run.json["problems"]} == {
        "a.txt": "changed",
        "b/c.txt": "missing",
        "new": "added",
        "__report__/deep/new": "added",
    }


def test_one_object_is_a_source(s3, small_job):
    user, bucket = small_job
    s3.put(
        bucket,
        {"in/note.txt": "Write to ilse@northfork.example", "in/note.txt.bak": "corwin@tidewater.example"},
    )
    preview = user.run("scrub", f"{bucket}/in/note.txt", "--dry-run", *RULES)
    assert "ilse@northfork.example" in preview.stdout, preview.stderr
    assert "corwin" not in preview.stdout


@pytest.mark.parametrize(
    ("source", "out", "complaint"),
    [
        ("source", "{bucket}/out", "already exists"),
        ("source", "{bucket}/out/clean/b", "already exists"),
        ("{bucket}/out", "{bucket}/out/again", "inside SOURCE"),
        ("{bucket}/ou", "new", "nothing at"),
        ("{bucket}-absent/in", "new", "does not exist"),
        ("s3://tester:hunter2@bucket/in", "new", "no credentials"),
    ],
)
def test_a_wrong_place_is_refused_before_anything_is_written(s3, small_job, source, out, complaint):
    user, bucket = small_job
    before = s3.keys(bucket)
    run = user.run(
        "scrub", source.format(bucket=bucket), out.format(bucket=bucket), *RULES, "--deal", "unmade"
    )
    assert (run.status, complaint in run.error, "hunter2" in run.stderr) == (2, True, False)
    assert s3.keys(bucket) == before
    assert not (user.home / "unmade").exists()


def test_a_longer_outage_leaves_no_report_and_the_prefix_can_be_used_again(s3, bucket, user):
    user.environment["SCRUBGATE_STORAGE_PATIENCE"] = "0"
    source = user.write({f"{n}.txt": f"Write to buyer{n}@northfork.example" for n in range(300)})
    run = user.start("scrub", source, f"{bucket}/out", *RULES)
    stop_once_writing(s3, run, f"{bucket}/out")
    run.finish()
    s3.start()
    assert (run.status, "try again" in run.error) == (1, True)
    assert ENVELOPE not in s3.keys(f"{bucket}/out")
    assert user.run("verify", f"{bucket}/out").status == 1

    user.scrub(user.write({"other.txt": "Pallets"}, "other"), *RULES, out=f"{bucket}/out")
    assert list(shipped(s3.tree(f"{bucket}/out"))) == ["clean/other.txt"]


def test_a_vault_is_read_with_its_deal_and_no_other(s3, bucket, user):
    files = {"Ilse Varnhagen/people.csv": SOURCE["people.csv"], "Varnhagen's.bin": SOURCE["Varnhagen's.bin"]}
    key = custody.open_deal(user.pinned_deal()).data_key
    custody.open_deal(user.home / "another")
    for location in (bucket, user.home / "deal/vault"):
        with vault.replacing_raw(place_at(location), key) as raw:
            store_files(files_in(transfer.items_of(user.write(files))), raw)
    assert "Varnhagen" not in readable(s3.tree(bucket) | tree(user.home / "deal/vault"))

    [content] = user.scrub(f"{bucket}/raw", *RULES, "--deal", "deal").files.values()
    assert content.startswith(b"name,email\n[NAME_")
    assert (
        user.run("held", "out", "deal/vault", "--deal", "deal", "--json").json["holds"][0]["file"]
        == "Varnhagen's.bin"
    )
    for flags, complaint in [(["--deal", "another"], "another deal"), ([], "is a vault")]:
        run = user.run("scrub", bucket, "third", *RULES, *flags)
        assert (run.status, complaint in run.error) == (2, True)
