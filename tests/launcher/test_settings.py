"""The docker launcher's settings, and the daemons that it will not use."""

import os
import select
import socket
from pathlib import Path

import pytest

from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.launcher.docker import DockerLauncher, DockerSettings
from scrubgate.launcher.plan import Plan


@pytest.fixture
def settings(tmp_path, monkeypatch):
    def read(signs=False, **variables):
        mine = {"XDG_CONFIG_HOME": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/absent"}
        monkeypatch.setattr(os, "environ", mine | variables)
        return DockerSettings.from_environment(signs=signs)

    return read


def test_a_key_is_made_only_for_a_job_that_signs(settings, tmp_path):
    assert settings().signing_key is None and not list(tmp_path.iterdir())
    assert settings(signs=True).signing_key.is_relative_to(tmp_path)


@pytest.mark.parametrize(
    ("variable", "text", "field", "value"),
    [
        ("MEMORY_GIB", " 16 ", "memory_gib", 16),
        ("MEMORY_GIB", "", "memory_gib", 8),
        ("PIDS", "300", "pids", 300),
        ("CPUS", "2", "cpus", 2),
        ("SPOOL", "Memory", "spool_in_memory", True),
        ("RUNTIME", "runsc", "runtime", "runsc"),
        ("NETWORK", "vault", "network", "vault"),
        ("CLAMD", "/run/clam", "clamd", Path("/run/clam")),
    ],
)
def test_each_variable_is_read(settings, variable, text, field, value):
    assert getattr(settings(**{f"SCRUBGATE_DOCKER_{variable}": text}), field) == value


@pytest.mark.parametrize(
    ("variable", "text"), [("PIDS", "0"), ("PIDS", "-1"), ("MEMORY_GIB", "8g"), ("SPOOL", "ram")]
)
def test_a_limit_cannot_be_switched_off_by_a_slip(settings, variable, text):
    with pytest.raises(UsageProblem, match=variable):
        settings(**{f"SCRUBGATE_DOCKER_{variable}": text})


def test_no_daemon_is_transient(settings):
    with (
        pytest.raises(TransientFailure, match="No Docker daemon"),
        DockerLauncher(settings())("a" * 32, Plan()),
    ):
        pass


def test_a_remote_daemon_is_refused_without_a_call(settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        launcher = DockerLauncher(settings(DOCKER_HOST=f"tcp://127.0.0.1:{listener.getsockname()[1]}"))
        with pytest.raises(JobFailure, match="on this machine") as raised, launcher("a" * 32, Plan()):
            pass
        assert type(raised.value) is JobFailure
        assert not select.select([listener], [], [], 0)[0]
