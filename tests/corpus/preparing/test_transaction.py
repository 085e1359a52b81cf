import json
import os
import stat
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from scrubgate.corpus.preparing import private
from scrubgate.corpus.preparing.schemas import INVENTORY
from scrubgate.corpus.preparing.transaction import transaction
from scrubgate.errors import JobFailure, UsageProblem
from tests.corpus.preparing.samples import FIRST, jsonl, prepared


def names_in(folder):
    return sorted(each.name for each in folder.iterdir())


def commit(out, during=lambda run: None, *, allow_unignored=False):
    with transaction(out, allow_unignored=allow_unignored) as run:
        run.write("prepared.jsonl", b"Ilse")
        during(run)
        run.commit(b"done")


def test_a_run_and_the_folders_made_for_it_are_private(run, tmp_path):
    assert names_in(run) == sorted(INVENTORY)
    assert {stat.S_IMODE(each.stat().st_mode) for each in run.iterdir()} == {0o600}
    commit(tmp_path / "a/b/run")
    assert {stat.S_IMODE((tmp_path / each).stat().st_mode) for each in ("a", "a/b", "a/b/run")} == {0o700}


def test_places_that_are_refused(tmp_path, source):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty").chmod(0o755)
    (tmp_path / "link").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to("nowhere")
    refusals = {"empty": "exists", "dangling": "exists", "empty/run": "yours alone", "link/new/run": "a link"}
    for name, words in refusals.items():
        with pytest.raises(UsageProblem, match=words):
            commit(tmp_path / name, allow_unignored=True)
    with pytest.raises(UsageProblem, match="outside the source"):
        prepared("mail", tmp_path, tmp_path / "run")
    assert names_in(tmp_path) == ["dangling", "empty", "link", "source"]


def test_git_must_ignore_the_run_and_never_sees_its_staging(tmp_path):
    def untracked(_):
        listed = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=tmp_path, text=True)
        assert listed == "?? .gitignore\n"

    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("/ignored/\n*.jsonl\n")
    with pytest.raises(UsageProblem, match="--allow-unignored-output"):
        commit(tmp_path / "new/run")
    commit(tmp_path / "ignored", untracked)
    commit(tmp_path / "seen", allow_unignored=True)
    assert names_in(tmp_path) == [".git", ".gitignore", "ignored", "seen"]


def test_a_folder_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(JobFailure, match="appeared"):
        commit(tmp_path / "run", lambda run: (tmp_path / "run").mkdir())
    assert list(tmp_path.rglob("*")) == [tmp_path / "run"]


def test_a_file_that_is_moved_out_of_the_stage_is_emptied_where_it_lies(tmp_path):
    with pytest.raises(JobFailure, match="Something else changed"):
        commit(
            tmp_path / "run", lambda run: (run.work.path / "run/prepared.jsonl").rename(tmp_path / "moved")
        )
    assert (names_in(tmp_path), (tmp_path / "moved").read_bytes()) == (["moved"], b"")


def test_a_failure_to_clear_up_is_not_hidden_by_an_earlier_one(tmp_path):
    def fail(run):
        run.work.path.joinpath(*"x" * private.MAX_LEVELS).mkdir(parents=True)
        raise JobFailure("The first.")

    with pytest.raises(JobFailure, match=r"may be left.*64 levels.*The first"):
        commit(tmp_path / "run", fail)
    assert [each.read_bytes() for each in tmp_path.rglob("prepared.jsonl")] == [b""]


def test_a_sweep_spares_a_living_run_and_whatever_is_linked(tmp_path):
    (tmp_path / "kept").write_text("Ilse")
    dead = tmp_path / f"{private.PREFIXES[0]}dead"
    dead.mkdir()
    (dead / "soft").symlink_to(tmp_path / "kept")
    (dead / "hard").hardlink_to(tmp_path / "kept")
    commit(tmp_path / "one", lambda run: commit(tmp_path / "two"))
    assert (names_in(tmp_path), (tmp_path / "kept").read_text()) == (["kept", "one", "two"], "Ilse")


def test_a_kill_at_any_point_leaves_no_run_or_a_whole_one(tmp_path, source):
    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.corpus.preparing.killing", source, tmp_path],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    kills = list(map(json.loads, printed.splitlines()))
    for left in kills:
        assert left["killed"]
        assert left["verifying"] == [True] * left["run"]
        assert left["after_next"] == ["next", *["run"] * left["run"]]
    # Before the marker, between the marker and the rename, and after that.
    assert {(left["markers"], left["run"]) for left in kills} == {(0, False), (1, False), (1, True)}


def test_the_parser_is_confined_and_dies_with_a_killed_command(user):
    user.write({"rows": jsonl([FIRST]) * 50_000})
    run = user.start("corpus", "prepare", "--input-jsonl", "source/rows", "--output-dir", "new/run")
    assert run.reaches("Reading")
    parser, *children = psutil.Process(run.process.pid).children(recursive=True)
    assert "Seccomp:\t2" in Path(f"/proc/{parser.pid}/status").read_text()
    run.process.kill()
    run.finish()
    assert all(map(has_ended, [parser, *children]))
    [left] = names_in(user.home / "new")
    commit(user.home / "new/next")
    assert (left.startswith(private.PREFIXES), names_in(user.home / "new")) == (True, ["next"])


def has_ended(process):
    """Where nothing reaps orphans, it stays a zombie."""
    for _ in range(100):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False
