"""The launcher service and its client, around a launcher that starts no container."""

import contextlib
import os
import queue
import subprocess
import sys

import pytest

from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.launcher.plan import JobServices, Pin, Plan
from scrubgate.launcher.remote import RemoteLauncher
from scrubgate.launcher.service import own_home, start_server
from scrubgate.launcher.workspace import workspace

JOB, OTHER = "a" * 32, "b" * 32
CALLER = f"""
import pathlib, sys, time
from scrubgate.launcher.plan import Plan
from scrubgate.launcher.remote import RemoteLauncher
with RemoteLauncher(pathlib.Path(sys.argv[1]))({JOB!r}, Plan()):
    print(flush=True)
    time.sleep(600)
"""


class Recorder:
    def __init__(self, home):
        self.home, self.started, self.ended = home, queue.Queue(), queue.Queue()
        self.failure, self.hangs = None, False

    @contextlib.contextmanager
    def __call__(self, job_id, plan, cancelled):
        if self.failure:
            raise self.failure
        self.started.put((job_id, plan))
        try:
            if self.hangs:
                cancelled.wait()
            with workspace(self.home, "job-") as folder:
                (folder / "orchestrator").mkdir()
                yield JobServices("docker", folder / "orchestrator", {"parser": "sha256:1"}, True, True)
        finally:
            self.ended.put(job_id)


@pytest.fixture
def recorder(tmp_path):
    recorder = Recorder(own_home(tmp_path))
    server = start_server(tmp_path, recorder, max_jobs=1)
    yield recorder
    server.stop(None).wait()


def test_the_plan_goes_in_and_the_services_last_as_long_as_the_block(tmp_path, recorder):
    plan = Plan(("ner-a",), (Pin("vault.example", "192.0.2.7", 443),), audit=True)
    with RemoteLauncher(tmp_path)(JOB, plan) as services:
        assert recorder.started.get_nowait() == (JOB, plan)
        assert services == JobServices("docker", services.orchestrator, {"parser": "sha256:1"}, True, True)
        assert services.orchestrator.is_dir() and recorder.ended.empty()
    assert recorder.ended.get_nowait() == JOB
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["launcher", "socket"]


def test_live_jobs_are_bounded(tmp_path, recorder):
    launch = RemoteLauncher(tmp_path)
    with launch(JOB, Plan()), pytest.raises(TransientFailure, match="as many jobs"), launch(OTHER, Plan()):
        pass
    with launch(OTHER, Plan()):
        assert recorder.started.qsize() == 2


@pytest.mark.parametrize("failure", [JobFailure("No image."), TransientFailure("No daemon.")])
def test_a_failure_keeps_its_kind_and_words(tmp_path, recorder, failure):
    recorder.failure = failure
    with pytest.raises(JobFailure) as raised, RemoteLauncher(tmp_path)(JOB, Plan()):
        pass
    assert (type(raised.value), raised.value.message) == (type(failure), failure.message)


@pytest.mark.parametrize("while_starting", [False, True])
def test_the_job_ends_with_a_killed_caller(tmp_path, recorder, while_starting):
    recorder.hangs = while_starting
    with subprocess.Popen([sys.executable, "-c", CALLER, tmp_path], stdout=subprocess.PIPE) as caller:
        recorder.started.get(timeout=60)
        assert while_starting or caller.stdout.readline()
        caller.kill()
    assert recorder.ended.get(timeout=60) == JOB


@pytest.mark.parametrize("has_run", [False, True])
def test_no_service_is_transient(tmp_path, has_run):
    if has_run:
        own_home(tmp_path)
    with pytest.raises(TransientFailure, match="launcher service"), RemoteLauncher(tmp_path)(JOB, Plan()):
        pass
    assert not (tmp_path / JOB).exists()


def test_the_health_check_tells_a_service_from_none(tmp_path, recorder):
    def status(exchange):
        command = [sys.executable, "-m", "scrubgate.launcher", "--check", "--exchange", exchange]
        return subprocess.run(command, capture_output=True).returncode

    assert (status(tmp_path), status(tmp_path / "absent")) == (0, 1)


def test_the_service_makes_the_exchange_sticky(tmp_path):
    assert own_home(tmp_path).stat().st_mode & 0o7777 == 0o711
    assert tmp_path.stat().st_mode & 0o7777 == 0o1777


def test_a_linked_home_is_refused(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "launcher").symlink_to("elsewhere")
    with pytest.raises(UsageProblem, match="not this service's own"):
        own_home(tmp_path)


def test_an_exchange_that_another_user_could_rearrange_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(UsageProblem, match="1777"):
        own_home(tmp_path)
