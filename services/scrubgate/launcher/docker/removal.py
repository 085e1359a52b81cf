"""Removes a job's containers and volumes: our own at its end, and those that a crash left behind."""

import contextlib
import fcntl
import os
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, NotFound

from scrubgate.errors import TransientFailure
from scrubgate.launcher.docker.confinement import FOLDER_LABEL
from scrubgate.launcher.docker.settings import DockerSettings

_RELEASE_SECONDS = 10
_STALE_SECONDS = 600  # A live job starts its containers moments after it makes them.


def remove_job(client: docker.DockerClient, folder: Path) -> None:
    ours: dict[str, Any] = {"label": f"{FOLDER_LABEL}={folder}"}
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(lambda each: _remove(client, each["Id"]), client.api.containers(all=True, filters=ours))
        )
    # A container that removes itself leaves the list a moment before it lets go of its volumes.
    deadline = time.monotonic() + _RELEASE_SECONDS
    while (volumes := client.volumes.list(filters=ours)) and time.monotonic() < deadline:
        for volume in volumes:
            with contextlib.suppress(APIError):
                volume.remove(force=True)
        time.sleep(0.05)
    if volumes:
        raise TransientFailure("Docker would not remove the job's volumes; the next job will try again.")


def _remove(client: docker.DockerClient, container_id: str) -> None:
    with contextlib.suppress(NotFound):
        try:
            client.api.remove_container(container_id, v=True, force=True)
        except APIError as error:
            if error.status_code != HTTPStatus.CONFLICT:
                raise
            client.api.wait(container_id, timeout=client.api.timeout, condition="removed")  # Under way.


def sweep(client: docker.DockerClient, settings: DockerSettings) -> None:
    """The lifeline misses a container that never started, and one whose service hangs."""
    labelled: dict[str, Any] = {"label": FOLDER_LABEL}
    jobs: dict[Path, list[dict[str, Any]]] = defaultdict(list)
    for volume in client.volumes.list(filters=labelled):
        jobs.setdefault(Path(volume.attrs["Labels"][FOLDER_LABEL]), [])
    for container in client.api.containers(all=True, filters=labelled):
        jobs[Path(container["Labels"][FOLDER_LABEL])].append(container)
    for folder, containers in jobs.items():
        if _is_dead(folder, containers, settings):
            with contextlib.suppress(
                APIError, TransientFailure
            ):  # Another job's remains must not stop this one.
                remove_job(client, folder)


def _is_dead(folder: Path, containers: list[dict[str, Any]], settings: DockerSettings) -> bool:
    """A live job's launcher holds a lock on its folder. Where that is out of our sight, age decides."""
    beside_ours = folder.parent == settings.jobs_on_host
    try:
        return not _is_locked(settings.jobs / folder.name if beside_ours else folder)
    except OSError as error:
        if beside_ours and isinstance(error, FileNotFoundError):
            return True
    long_ago = time.time() - _STALE_SECONDS
    return bool(containers) and all(c["State"] != "running" and c["Created"] < long_ago for c in containers)


def _is_locked(folder: Path) -> bool:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
