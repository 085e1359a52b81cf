import contextlib
import json
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from scrubgate.sandbox.files import landlock_abi

HARMLESS = {"write scratch", "thread"}
STOPPED_BY_LANDLOCK = {"read", "list", "write", "create", "delete", "read process"}
STOPPED_BY_SECCOMP = {"truncate", "chmod", "network socket", "exec", "fork", "signal", "raise limit"}
ORCHESTRATORS_OWN = {"unix socket", "connect", "set time"}
UNENFORCED = set() if landlock_abi() else {*STOPPED_BY_LANDLOCK, "read home"}


def outcome(role, folder):
    home, outside = folder / "home", folder / "outside"
    for path in (home / "home.txt", outside / "private.txt"):
        path.parent.mkdir()
        path.write_text("private")
    waits = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with (
        socket.socket(socket.AF_UNIX) as listener,
        subprocess.Popen(waits, stdin=subprocess.PIPE) as bystander,
        contextlib.chdir(outside),
    ):
        listener.bind("socket")
        listener.listen()
        command = [
            sys.executable,
            Path(__file__).with_name("subject.py"),
            role,
            home,
            outside,
            str(bystander.pid),
        ]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr) == (0, "")
    return json.loads(run.stdout)


@pytest.fixture(scope="module")
def child(tmp_path_factory):
    return outcome("child", tmp_path_factory.mktemp("child"))


def test_every_attempt_works_without_the_sandbox(tmp_path):
    everything = {*HARMLESS, "read home", *STOPPED_BY_LANDLOCK, *STOPPED_BY_SECCOMP, *ORCHESTRATORS_OWN}
    assert set(outcome("unconfined", tmp_path)["attempts"]) == everything


def test_a_worker_has_only_its_home(tmp_path):
    worker = outcome("worker", tmp_path)
    assert set(worker["attempts"]) == {*HARMLESS, "read home", *UNENFORCED}
    assert set(worker["measured"]) >= {"no_new_privs", "seccomp", "rlimits", "network_denied"}
    assert ("landlock_abi" in worker["measured"]) == bool(landlock_abi())


def test_the_orchestrator_also_has_unix_sockets_and_file_times(tmp_path):
    attempts = set(outcome("orchestrator", tmp_path)["attempts"])
    assert attempts == {*HARMLESS, "read home", *ORCHESTRATORS_OWN, *UNENFORCED}


def test_a_child_has_only_a_fresh_scratch_folder(child):
    assert set(child["attempts"]) == {*HARMLESS, *UNENFORCED}
    assert child["scratch"] == []


def test_only_small_plain_text_shares_a_child_and_any_failure_is_retried_alone(tmp_path):
    files = outcome("sharer", tmp_path)
    children = {name: child for name, (child, _, _) in files.items()}
    alone = {name for name, (_, is_shared, _) in files.items() if not is_shared}
    assert set(files["attempts"][2]) == {*HARMLESS, *UNENFORCED}
    assert alone == {
        "refused",
        "exit",
        "sleep",
        "error",
        *(name for name in files if name.startswith("other")),
    }
    assert all(list(children.values()).count(children[name]) == 1 for name in alone)
    assert (
        children["attempts"]
        == children["second"]
        != children["last"]
        == children["many 0"]
        != children["many 199"]
    )


def test_a_child_with_a_program_starts_only_that_one_once_and_takes_it_along(tmp_path):
    (_, (status, attempts)), (_, (other, _)), (long_sleep, failure) = outcome("starter", tmp_path).items()
    assert (status, set(attempts)) == (0, {*HARMLESS, *UNENFORCED})
    assert other == ("refused" if landlock_abi() else 0)
    assert failure == "FAILURE_LIMIT_TIME"
    running = psutil.process_iter(["cmdline"])
    left = [each for each in running if (each.info["cmdline"] or [])[1:] == long_sleep.split()[1:]]
    assert psutil.wait_procs(left, timeout=30)[1] == []


@pytest.mark.parametrize(
    ("work", "failure"),
    [
        ("memory", "LIMIT_MEMORY"),
        ("cpu", "LIMIT_TIME"),
        ("sleep", "LIMIT_TIME"),
        ("disk", "LIMIT_SIZE"),
        ("depth", "LIMIT_DEPTH"),
        ("error", "CRASHED"),
        ("exit", "CRASHED"),
    ],
)
def test_a_child_fails_with_a_code(child, work, failure):
    assert child[work] == f"FAILURE_{failure}"
