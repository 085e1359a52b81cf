"""The launcher service in its own image, as compose runs it, with a caller that is another user."""

import contextlib
import os
from pathlib import Path

import pytest
from docker.types import Mount

from scrubgate import __version__
from tests.containers.launching import containers_of, eventually, new_job_id, remains_of, settings_in

EXCHANGE = "/exchange"
CALLER = f"""
import os, pathlib, sys, time
from grpc_health.v1 import health_pb2, health_pb2_grpc
from scrubgate import rpc
from scrubgate.launcher.plan import Plan
from scrubgate.launcher.remote import RemoteLauncher

with RemoteLauncher(pathlib.Path({EXCHANGE!r}))(sys.argv[1], Plan()) as services:
    with rpc.connect(services.orchestrator) as channel:
        health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=60)
    moved = 0
    for folder in (services.orchestrator, *services.orchestrator.parents[:2]):
        try:
            folder.rename(folder.with_name("moved"))
            moved += 1
        except PermissionError:
            pass
    os.write(1, b"running, moved %d" % moved + os.linesep.encode())
    time.sleep(600)
"""


class Stack:
    def __init__(self, client, folder, closing):
        self._client, self._closing = client, closing
        self._settings = settings = settings_in(folder)
        self._exchange = client.volumes.create()
        closing.callback(self._exchange.remove)
        socket = Path(settings.daemon.removeprefix("unix://"))
        self.service = self._run(
            mounts=[Mount("/run/docker.sock", str(socket), "bind")],
            group_add=[socket.stat().st_gid],
            environment={
                "DOCKER_HOST": "unix:///run/docker.sock",
                "SCRUBGATE_SIGNING_KEY": os.fspath(settings.signing_key),
                "SCRUBGATE_IMAGE_PREFIX": settings.image_prefix,
            },
        )
        self.await_health()

    def _run(self, mounts=(), **options):
        container = self._client.containers.run(
            f"{self._settings.image_prefix}launcher:{__version__}",
            mounts=[Mount(EXCHANGE, self._exchange.name), *mounts],
            network_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            detach=True,
            **options,
        )
        self._closing.callback(container.remove, force=True)
        return container

    def await_health(self):
        check = ["python", "-m", "scrubgate.launcher", "--check"]
        eventually(lambda: self.service.exec_run(check).exit_code == 0)

    def start_job(self):
        job_id = new_job_id()
        caller = self._run(entrypoint=["python", "-c", CALLER, job_id], user="10007:10007")
        assert eventually(caller.logs) == b"running, moved 0\n"
        assert len(containers_of(self._client, job_id)) == 6
        return job_id, caller

    def job_folders(self):
        return self.service.exec_run(["ls", "-I", "socket", f"{EXCHANGE}/launcher"]).output.split()


@pytest.fixture(scope="module")
def stack(docker_client, tmp_path_factory):
    with contextlib.ExitStack() as closing:
        yield Stack(docker_client, tmp_path_factory.mktemp("stack"), closing)


def test_the_containers_go_when_the_caller_dies(docker_client, stack):
    job_id, caller = stack.start_job()
    caller.kill()
    eventually(lambda: not remains_of(docker_client, job_id) and not stack.job_folders())


@pytest.mark.parametrize(("sent", "status"), [("SIGTERM", 0), ("SIGKILL", 137)])
def test_the_containers_go_with_the_service_which_can_start_again(docker_client, stack, sent, status):
    job_id, _ = stack.start_job()
    stack.service.kill(sent)
    assert stack.service.wait()["StatusCode"] == status
    eventually(lambda: not remains_of(docker_client, job_id))
    stack.service.start()
    stack.await_health()
