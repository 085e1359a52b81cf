"""Runs the launcher service, or checks its health. docs/docker-launcher.md lists its settings."""

import contextlib
import dataclasses
import signal
import socket
from pathlib import Path

import click
import docker
import grpc
from docker.errors import NotFound
from grpc_health.v1 import health_pb2, health_pb2_grpc

from scrubgate import rpc
from scrubgate.errors import JobFailure
from scrubgate.launcher.docker import DockerLauncher, DockerSettings, daemon, removal
from scrubgate.launcher.remote import SERVICE_HOME
from scrubgate.launcher.service import own_home, start_server

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.option(
    "--exchange",
    envvar="SCRUBGATE_EXCHANGE",
    type=_PATH,
    default="/exchange",
    show_default=True,
)
@click.option("--signing-key", envvar="SCRUBGATE_SIGNING_KEY", type=_PATH, help="Never opened here.")
@click.option("--models", envvar="SCRUBGATE_MODELS", type=_PATH, default="/models", show_default=True)
@click.option("--clamd", envvar="SCRUBGATE_DOCKER_CLAMD", type=_PATH, help="The folder of a clamd's socket.")
@click.option(
    "--max-jobs", envvar="SCRUBGATE_MAX_JOBS", type=click.IntRange(1, 256), default=4, show_default=True
)
@click.option("--check", is_flag=True, help="Only ask whether the running service is healthy.")
def main(
    exchange: Path, signing_key: Path | None, models: Path, clamd: Path | None, max_jobs: int, check: bool
) -> None:
    """Start each job's containers for the gateway.

    A path is either inside one of this container's mounts, or a path on the host.
    """
    exchange = exchange.resolve()
    if check:
        _check_health(exchange)
        return
    if signing_key is None:
        raise click.UsageError("Give --signing-key.")
    home = own_home(exchange)
    settings = DockerSettings.from_environment(signs=False, jobs=home)
    with daemon.connected(settings) as client, daemon.as_job_failures():
        mounts = _own_mounts(client)
        settings = dataclasses.replace(
            settings,
            jobs_on_host=_on_host(home, mounts),
            models=_on_host(models, mounts),
            signing_key=_on_host(signing_key, mounts),
            clamd=_on_host(clamd, mounts) if clamd else None,
        )
        removal.sweep(client, settings)
    server = start_server(exchange, DockerLauncher(settings), max_jobs)
    for stop in (signal.SIGTERM, signal.SIGINT):
        # Ending its call removes a job's containers, and the interpreter waits for that.
        signal.signal(stop, lambda *_: server.stop(grace=None))
    server.wait_for_termination()


def _own_mounts(client: docker.DockerClient) -> dict[Path, Path]:
    """None outside a container. Docker makes the start of a container's id its host name."""
    name = socket.gethostname()
    with contextlib.suppress(NotFound):
        own = client.api.inspect_container(name)
        if own["Id"].startswith(name):
            return {
                Path(each["Destination"]): Path(each["Source"]) for each in own["Mounts"] if each["Source"]
            }
    return {}


def _on_host(path: Path, mounts: dict[Path, Path]) -> Path:
    path = path.absolute()
    for target in (path, *path.parents):
        if target in mounts:
            return mounts[target] / path.relative_to(target)
    return path


def _check_health(exchange: Path) -> None:
    try:
        with rpc.connect(exchange / SERVICE_HOME) as channel:
            check = health_pb2_grpc.HealthStub(channel).Check  # type: ignore[attr-defined]
            check(health_pb2.HealthCheckRequest(), timeout=5)
    except (OSError, grpc.RpcError):
        raise JobFailure("The launcher service does not answer.") from None


if __name__ == "__main__":
    main()
