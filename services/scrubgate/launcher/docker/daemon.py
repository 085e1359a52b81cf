"""Reaching the Docker daemon, and putting its failures into one sentence."""

import contextlib
from collections.abc import Iterable, Iterator
from http import HTTPStatus

import docker
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.models.images import Image

from scrubgate import __version__
from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.docker.settings import DockerSettings

_REPLY_SECONDS = 120
_CONNECTIONS = 32  # Each container holds two, and has one call in progress.


@contextlib.contextmanager
def connected(settings: DockerSettings) -> Iterator[docker.DockerClient]:
    if not settings.daemon.startswith("unix://"):
        raise JobFailure(
            "The docker launcher shares sockets with its containers, so it needs a daemon on this machine: "
            "set DOCKER_HOST to a unix:// address."
        )
    try:
        client = docker.DockerClient(settings.daemon, timeout=_REPLY_SECONDS, max_pool_size=_CONNECTIONS)
    except DockerException as error:
        if "PermissionError" in str(error):
            raise JobFailure(
                f"This user may not use {settings.daemon}: join the group that owns it."
            ) from None
        raise TransientFailure(
            f"No Docker daemon answers at {settings.daemon}: start it, or set DOCKER_HOST."
        ) from None
    with contextlib.closing(client):
        yield client


@contextlib.contextmanager
def as_job_failures() -> Iterator[None]:
    """The daemon never sees a job's files, so its words are safe to show."""
    try:
        yield
    except APIError as error:
        failure = JobFailure if error.status_code == HTTPStatus.BAD_REQUEST else TransientFailure
        raise failure(
            f"Docker refused the job's containers ({' '.join(str(error.explanation).split())})."
        ) from None
    except (DockerException, OSError):
        raise TransientFailure("The Docker daemon stopped answering.") from None


def find_images(client: docker.DockerClient, prefix: str, names: Iterable[str]) -> dict[str, Image]:
    """Nothing is ever pulled: a stranger may own the same name on a registry."""
    images, missing = {}, []
    for name in names:
        tag = f"{prefix}{name}:{__version__}"
        try:
            images[name] = client.images.get(tag)
        except ImageNotFound:
            missing.append(tag)
    if missing:
        raise JobFailure(f"Docker lacks {', '.join(missing)}: run `make images`, or load a bundle.")
    return images


def require_private_network(client: docker.DockerClient, name: str) -> None:
    """On the host's network, the lock would cut off the whole machine."""
    with contextlib.suppress(NotFound):
        if client.networks.get(name).attrs["Driver"] not in ("host", "null"):
            return
    raise JobFailure(
        f"Pinned hosts cannot be reached through `{name}`: name a bridge in SCRUBGATE_DOCKER_NETWORK."
    )
