"""A job's containers: what each is denied, and that none outlasts its job."""

import dataclasses
import json
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.docker import DockerLauncher, removal
from scrubgate.launcher.plan import Plan
from scrubgate.model_store import LOCKED, SPEECH, file_names
from tests.containers.launching import altered, containers_of, eventually, new_job_id, remains_of, settings_in

SERVICES = ("orchestrator", "parser", "detector", "recheck", "media", "signer")
HOLD_A_JOB = """
import pickle, sys, time
from scrubgate.launcher.docker import DockerLauncher, launcher
from scrubgate.launcher.plan import Plan

def hold(*_):
    print("held", flush=True)
    time.sleep(600)

settings, job_id, started = pickle.load(sys.stdin.buffer)
if not started:
    launcher._start = lambda service, _: hold() if service == "orchestrator" else None
with DockerLauncher(settings)(job_id, Plan()):
    hold()
"""


@pytest.fixture
def settings(docker_client, tmp_path):
    return settings_in(tmp_path)


@pytest.fixture(scope="module")
def running(docker_client, tmp_path_factory, model_folder):
    settings, job_id = settings_in(tmp_path_factory.mktemp("running"), memory_gib=2, cpus=1), new_job_id()
    os.chown(settings.signing_key, 1234, 1234)
    with DockerLauncher(settings)(job_id, Plan()) as services:
        yield settings, services, containers_of(docker_client, job_id)
    assert remains_of(docker_client, job_id) == []
    assert list(settings.jobs.iterdir()) == []


def shell(container, script):
    return container.exec_run(["sh", "-c", script]).output.decode()


@pytest.mark.parametrize("service", SERVICES)
def test_each_container_is_locked(running, service):
    _, services, containers = running
    container, user = containers[service], str(10001 + SERVICES.index(service))
    status, mounts, devices = shell(
        container, "cat /proc/1/status; echo =; cat /proc/mounts; echo =; ls /sys/class/net"
    ).split("\n=\n")
    status = {name: value.split() for name, _, value in (line.partition(":") for line in status.splitlines())}
    flags = {line.split()[1]: line.split()[3].split(",") for line in mounts.splitlines()}

    assert status["Name"] == ["docker-init"]
    assert {*status["Uid"], *status["Gid"]} == {user}
    assert (status["NoNewPrivs"], status["Seccomp"], int(status["CapBnd"][0], 16)) == (["1"], ["2"], 0)
    assert "ro" in flags["/"] and "noexec" in flags["/tmp"]
    assert devices.split() == ["lo"]
    host = container.attrs["HostConfig"]
    assert host["Memory"] == host["MemorySwap"] == (512 << 20 if service == "signer" else 2 << 30)
    assert (host["PidsLimit"], host["NanoCpus"], host["LogConfig"]["Type"]) == (1024, 10**9, "none")
    assert container.attrs["Config"]["Image"] == container.image.id == services.image_digests[service]


def test_the_allowlist_refuses_what_dockers_own_permits(running):
    probe = """
import ctypes, errno, os, socket
libc = ctypes.CDLL(None, use_errno=True)
libc.syscall(435, 0, 0)
print(errno.errorcode[ctypes.get_errno()])
for attempt in (
    lambda: socket.socket(socket.AF_INET, socket.SOCK_DGRAM),
    lambda: socket.socket(socket.AF_INET6),
    lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 12),
    lambda: os.symlink("/", "/tmp/link"),
    lambda: os.memfd_create("program"),
):
    try:
        attempt()
    except OSError as error:
        print(errno.errorcode[error.errno])
"""
    said = running[2]["parser"].exec_run(["python", "-c", probe]).output.decode()
    assert said.split() == ["ENOSYS", *["EPERM"] * 5]


def test_only_the_orchestrator_sees_other_sockets_and_cannot_replace_them(running):
    _, services, containers = running
    for name, container in containers.items():
        seen = {Path(path).parent.name for path in shell(container, "ls /run/scrubgate/*/socket").split()}
        assert seen == (set(SERVICES) if name == "orchestrator" else {name})
    mounts = containers["orchestrator"].attrs["Mounts"]
    assert {each["Destination"] for each in mounts if each["RW"]} == {
        "/run/scrubgate/orchestrator",
        "/scratch",
    }
    assert services.orchestrator.parent.stat().st_mode & 0o777 == 0o700


def test_only_the_signer_has_the_key_and_only_as_a_file(running):
    settings, _, containers = running
    secret = settings.signing_key.read_text().splitlines()[1]
    for name, container in containers.items():
        assert (secret in shell(container, "cat /run/secrets/* /run/operator/*")) == (name == "signer")
        assert secret not in json.dumps(container.attrs)
    assert settings.signing_key.stat().st_mode & 0o777 == 0o600


def test_only_those_that_hear_have_the_speech_model_and_cannot_change_it(running):
    files = {f"/models/{name}": False for name in file_names([SPEECH])}
    for name, container in running[2].items():
        mounts = {each["Destination"]: each["RW"] for each in container.attrs["Mounts"]}
        models = {path: is_writable for path, is_writable in mounts.items() if path.startswith("/models")}
        assert models == (files if name in ("media", "recheck") else {})


def test_scratch_is_on_disk_only_where_files_are_large(running):
    kinds = {name: shell(each, "stat -f -c %T /scratch").strip() for name, each in running[2].items()}
    assert {name for name, kind in kinds.items() if kind == "tmpfs"} == {"detector", "signer"}


def test_a_failing_job_without_a_signer_leaves_nothing(docker_client, settings):
    job_id = new_job_id()
    launcher = DockerLauncher(dataclasses.replace(settings, signing_key=None, spool_in_memory=True))
    with pytest.raises(KeyboardInterrupt), launcher(job_id, Plan()):
        containers = containers_of(docker_client, job_id)
        assert set(containers) == set(SERVICES) - {"signer"}
        assert shell(containers["parser"], "stat -f -c %T /scratch") == "tmpfs\n"
        raise KeyboardInterrupt
    assert remains_of(docker_client, job_id) == []


def test_a_start_that_hangs_can_be_cancelled(docker_client, settings):
    job_id, cancelled = new_job_id(), threading.Event()
    threading.Timer(2, cancelled.set).start()
    launcher = altered(settings, "media", entrypoint=["sh", "-c", "exec sleep 600"])
    with pytest.raises(TransientFailure, match="cancelled"), launcher(job_id, Plan(), cancelled):
        pass
    assert remains_of(docker_client, job_id) == []


def failure_of(docker_client, launcher, plan=Plan()):  # noqa: B008
    job_id = new_job_id()
    with pytest.raises(JobFailure) as raised, launcher(job_id, plan):
        pass
    assert remains_of(docker_client, job_id) == []
    assert "\n" not in raised.value.message
    return type(raised.value), raised.value.message


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"image_prefix": "absent.invalid/"}, "make images"),
        ({"runtime": "absent"}, "runtime"),
        ({"signing_key": Path("/absent/signing.key")}, "/absent/signing.key"),
        ({"clamd": Path("/absent/clamd")}, "/absent/clamd"),
    ],
)
def test_a_wrong_setting_is_permanent(docker_client, settings, changes, words):
    kind, sentence = failure_of(docker_client, DockerLauncher(dataclasses.replace(settings, **changes)))
    assert kind is JobFailure and words in sentence


@pytest.mark.parametrize(("mode", "words"), [(0o644, "not the pinned one"), (0o600, "chmod")])
def test_a_model_that_cannot_be_loaded_is_permanent(docker_client, settings, tmp_path, mode, words):
    (tmp_path / "ner-a").mkdir()
    for file in LOCKED["ner-a"].files:
        (tmp_path / "ner-a" / file.name).write_text("{}")
        (tmp_path / "ner-a" / file.name).chmod(mode)
    launcher = DockerLauncher(dataclasses.replace(settings, models=tmp_path))
    kind, sentence = failure_of(docker_client, launcher, Plan(models=("ner-a",)))
    assert kind is JobFailure and words in sentence


def test_a_service_that_crashes_as_it_starts_is_named(docker_client, settings):
    launcher = altered(settings, "media", entrypoint=["sh", "-c", "echo no room >&2; exit 1"])
    assert failure_of(docker_client, launcher) == (
        TransientFailure,
        "The media service could not start (no room).",
    )


def kill_a_launcher(settings, job_id, *, started):
    with subprocess.Popen(
        [sys.executable, "-c", HOLD_A_JOB], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as held:
        held.stdin.write(pickle.dumps((settings, job_id, started)))
        held.stdin.flush()
        said = held.stdout.readline()
        held.kill()
    assert said == b"held\n"


def test_a_killed_launcher_takes_its_containers_along(docker_client, settings):
    job_id = new_job_id()
    kill_a_launcher(settings, job_id, started=True)
    eventually(lambda: not remains_of(docker_client, job_id))


def test_the_next_job_sweeps_what_never_started_and_spares_the_living(docker_client, settings, running):
    job_id = new_job_id()
    kill_a_launcher(settings, job_id, started=False)
    removal.sweep(docker_client, running[0])
    assert remains_of(docker_client, job_id) == []

    kill_a_launcher(settings, job_id, started=False)
    with DockerLauncher(settings)(new_job_id(), Plan()):
        assert remains_of(docker_client, job_id) == []
    assert list(settings.jobs.iterdir()) == []
    for container in running[2].values():
        container.reload()
        assert container.status == "running"
