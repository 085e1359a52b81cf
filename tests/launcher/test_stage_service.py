"""The launcher service of a cluster and the gateway's side of it, over the chart's own certificates."""

import base64
import dataclasses
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.kubernetes.service import start_server
from scrubgate.launcher.plan import Pin, Plan, Stage
from scrubgate.launcher.remote_stages import LauncherAway, LauncherRefusal, RemoteStages
from scrubgate.step_names import Step
from tests.launcher.chart import Rendered

PLAN = Plan(("ner-a",), (Pin("vault.example", "192.0.2.7", 443),))
STAGE = Stage("0123456789abcdef" * 2, Step.SURVEY, 3, PLAN, bytes(range(32)))


def certificates(folder):
    chart = Rendered()
    for part in ("gateway", "launcher"):
        (folder / part).mkdir()
        for name, content in chart.find("Secret", f"{part}-link")["data"].items():
            (folder / part / name).write_bytes(base64.b64decode(content))
    return folder


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return certificates(tmp_path_factory.mktemp("tls"))


class Service:
    def __init__(self, tls):
        self.stages, self.then = queue.Queue(), lambda cancelled: None
        self.server, self.port = start_server("127.0.0.1:0", tls / "launcher", self._run, max_jobs=1)
        self.call = self.caller(tls / "gateway")

    def caller(self, tls):
        remote = RemoteStages(f"127.0.0.1:{self.port}", tls)
        return lambda stage=STAGE, cancelled=None: remote(stage, cancelled or threading.Event())

    def _run(self, stage, cancelled):
        self.stages.put((stage, cancelled))
        self.then(cancelled)


@pytest.fixture
def service(tls):
    service = Service(tls)
    yield service
    service.server.stop(None).wait()


def test_a_stage_arrives_as_it_was_sent(service):
    service.call()
    assert service.stages.get_nowait()[0] == STAGE


@pytest.mark.parametrize(
    "changes",
    [
        {"job_id": "../" + "a" * 29},
        {"job_id": "a" * 32 + "\n"},
        {"step": "audit"},
        {"shards": 0},
        {"step": Step.REPORT},
        {"key": b""},
        {"plan": Plan(audit=True)},
        {"plan": Plan(fetches=True)},
        {"plan": Plan(models=("--help",))},
        {"plan": Plan(pins=(Pin("vault.example", "127.0.0.1", 443),))},
        {"plan": Plan(pins=(Pin("vault.example", "0.0.0.0/0", 443),))},
    ],
)
def test_anything_but_a_plain_stage_is_refused_for_good(service, changes):
    with pytest.raises(LauncherRefusal):
        service.call(dataclasses.replace(STAGE, **changes))
    assert service.stages.empty()


@pytest.mark.parametrize("kind", [JobFailure, TransientFailure])
def test_a_failure_keeps_its_kind_and_its_sentence(service, kind):
    def fail(cancelled):
        raise kind("It went wrong.")

    service.then = fail
    with pytest.raises(kind, match="It went wrong") as failure:
        service.call()
    assert isinstance(failure.value, TransientFailure) == (kind is TransientFailure)


def test_one_job_too_many_must_wait_and_a_cancel_reaches_the_runner(service):
    service.then, stop = lambda cancelled: cancelled.wait(60), threading.Event()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(service.call, STAGE, stop)
        _, cancelled = service.stages.get(timeout=60)
        with pytest.raises(LauncherAway, match="as many jobs"):
            service.call()
        stop.set()
        assert isinstance(first.exception(), TransientFailure)
    assert cancelled.wait(30)


def test_a_caller_from_another_authority_is_not_heard(service, tls, tmp_path):
    stranger = certificates(tmp_path) / "gateway"
    (stranger / "ca.crt").write_bytes((tls / "gateway/ca.crt").read_bytes())
    with pytest.raises(LauncherAway, match="does not answer"):
        service.caller(stranger)()
    assert service.stages.empty()
