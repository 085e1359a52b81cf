"""macOS and Windows, as far as Linux can stand in for them, and a kernel without seccomp."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyseccomp
import pytest

from tests.jobs.running import COMPANY, RULES

ROOT = Path(__file__).parents[2]
SIGNED = ROOT / "tests/report/stored"

_OF_LINUX = ["pyseccomp", "py_landlock", "os.O_PATH", "os.sched_getaffinity", "os.memfd_create"]
_OF_UNIX = [
    *("fcntl", "resource", "termios", "pwd", "grp", "signal.SIGHUP", "signal.SIGKILL", "socket.AF_UNIX"),
    *("os.O_NOFOLLOW", "os.O_DIRECTORY", "os.O_NONBLOCK", "os.geteuid", "os.fchmod", "os.fork", "os.sysconf"),
]
LACKS = {"Darwin": _OF_LINUX, "Windows": _OF_LINUX + _OF_UNIX}
_PRETENDING = """
import importlib, json, platform, sys

system, lacking = sys.argv.pop(1), json.loads(sys.argv.pop(1))
platform.system = lambda: system
for module, _, name in (each.partition(".") for each in lacking):
    if name:
        delattr(importlib.import_module(module), name)
    else:
        sys.modules[module] = None
from scrubgate.cli.main import main

main()
"""


def run_on(system, user, *arguments):
    command = [sys.executable, "-c", _PRETENDING, system, json.dumps(LACKS[system]), *arguments]
    done = subprocess.run(
        command, cwd=user.home, env=user.environment, capture_output=True, text=True, check=False
    )
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.parametrize("system", LACKS)
def test_a_recipient_can_verify(system, user):
    copy = shutil.copytree(SIGNED / "1.6.0", user.home / "copy")
    key = ("--public-key", SIGNED / "signing.pub")
    assert "Verified" in run_on(system, user, "verify", copy, *key).stdout
    assert "Reconciled" in run_on(system, user, "reconcile", copy, *key).stdout
    (copy / ".DS_Store").touch()
    refused = run_on(system, user, "verify", copy, *key)
    assert (refused.returncode, ".DS_Store was added" in refused.stderr) == (1, True)
    assert "Made a signing key" in run_on(system, user, "keygen").stdout


@pytest.mark.parametrize(
    ("system", "arguments"),
    [
        ("Darwin", ["scrub", COMPANY, "out"]),
        ("Darwin", ["audit", "--launcher", "docker"]),
        ("Darwin", ["corpus", "prepare", "--output-dir", "out"]),
        (
            "Darwin",
            ["reconcile", SIGNED / "1.6.0", "--public-key", SIGNED / "signing.pub", "--prove", "a", "1"],
        ),
        ("Windows", ["scrub", COMPANY, "out"]),
        ("Windows", ["trace", COMPANY, "--deal", "deal"]),
    ],
)
def test_a_command_that_starts_services_points_to_docker_and_writes_nothing(system, arguments, user):
    done = run_on(system, user, *arguments)
    assert done.returncode == 2
    assert "needs Linux" in done.stderr
    assert "Docker" in done.stderr
    assert list(user.home.iterdir()) == [user.scratch]


@pytest.mark.parametrize("system", LACKS)
def test_help_and_doctor(system, user):
    assert "Needs Linux." in run_on(system, user, "--help").stdout
    doctor = run_on(system, user, "doctor")
    assert (doctor.returncode, "Docker" in doctor.stdout) == (1, True)


def test_keygen_on_windows(user):
    for arguments in (["keygen"], ["keygen", "--rotate"]):
        assert run_on("Windows", user, *arguments).returncode == 0


def test_submit_gets_as_far_as_its_certificate_on_macos(user):
    done = run_on("Darwin", user, "submit", COMPANY, "out", "--tls", "absent")
    assert (done.returncode, "Cannot read absent/" in done.stderr) == (2, True)


def test_make_points_to_docker(tmp_path):
    (tmp_path / "uname").write_text("#!/bin/sh\necho Darwin\n")
    (tmp_path / "uname").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["make", "--dry-run", "demo"], cwd=ROOT, env=environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout, "Docker" in done.stderr) == (2, "", True)


def without_seccomp():
    syscalls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    syscalls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "seccomp")
    syscalls.load()


def test_no_job_runs_on_a_kernel_without_seccomp(user):
    run = user.run("scrub", COMPANY, "out", *RULES, preexec_fn=without_seccomp)
    assert run.status == 1
    assert "no seccomp filters" in run.error
    assert "Docker" in run.error
    assert not (user.home / "out").exists()
