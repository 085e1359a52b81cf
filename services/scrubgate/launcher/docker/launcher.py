"""The order in which a job's containers are made, locked, started and removed."""

import contextlib
import stat
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from http import HTTPStatus
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError

from scrubgate import model_store
from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.docker import confinement, daemon, removal
from scrubgate.launcher.docker.confinement import Job
from scrubgate.launcher.docker.container import JobContainer
from scrubgate.launcher.docker.settings import DockerSettings
from scrubgate.launcher.plan import JobServices, Plan
from scrubgate.launcher.workspace import workspace

_START_SECONDS = 600  # Hashing and loading the models from a slow disk takes minutes.


class DockerLauncher:
    def __init__(self, settings: DockerSettings) -> None:
        self._settings = settings

    def options_for(self, service: str, job: Job) -> dict[str, Any]:
        """All that the daemon is told about one container."""
        return confinement.options_for(service, job, self._settings)

    @contextlib.contextmanager
    def __call__(
        self, job_id: str, plan: Plan, cancelled: threading.Event | None = None
    ) -> Iterator[JobServices]:
        settings = self._settings
        workers = ["detector", "parser", "recheck", "media", *(["signer"] if settings.signing_key else [])]
        if plan.fetches:
            workers = []
        else:
            _require_readable_models(settings.models, plan)
        names = [*workers, plan.front, *(["egress"] if plan.pins else [])]
        with contextlib.ExitStack() as stack:
            client = stack.enter_context(daemon.connected(settings))
            folder = stack.enter_context(workspace(settings.jobs, "scrubgate-job-"))
            home = folder / plan.front
            home.mkdir()
            home.chmod(0o777)  # For that service's user. The folder around it keeps others out.
            with daemon.as_job_failures():
                removal.sweep(client, settings)
                images = daemon.find_images(client, settings.image_prefix, names)
                if plan.pins:
                    daemon.require_private_network(client, settings.network)
                job = Job(job_id, plan, settings.jobs_on_host / folder.name, images)
                # Unwound in reverse: removing the containers is what ends a thread that waits on one.
                lifelines = stack.enter_context(contextlib.ExitStack())
                pool = stack.enter_context(ThreadPoolExecutor(len(names)))
                stack.callback(_remove, client, job)
                containers = self._create(client, job, workers, lifelines)
                starts = [pool.submit(_start, name, containers) for name in (*workers, plan.front)]
                _await(starts, cancelled or threading.Event())
            yield JobServices(
                launcher="docker",
                orchestrator=home,
                image_digests={name: str(image.id) for name, image in images.items()},
                egress_pinned=True,
                scans_for_malware=settings.clamd is not None,
            )

    def _create(
        self, client: docker.DockerClient, job: Job, workers: list[str], lifelines: contextlib.ExitStack
    ) -> dict[str, JobContainer]:
        def create(service: str) -> JobContainer:
            options = self.options_for(service, job)
            try:
                container = JobContainer(client, service, options, lifelines)
            except APIError as error:
                # The launcher service cannot see the host's files: only the daemon knows the model is absent.
                if service not in confinement.HEARING or error.status_code != HTTPStatus.BAD_REQUEST:
                    raise
                container = JobContainer(client, service, confinement.without_models(options), lifelines)
            job.container_ids[service] = container.id
            return container

        # Leaving this block waits for every thread, so none can make a container after the removal.
        with ThreadPoolExecutor(len(job.images)) as pool:
            containers = dict(zip(workers, pool.map(create, workers), strict=True))
            job.socket_folders.update({name: each.socket_folder for name, each in containers.items()})
            for name in (job.plan.front, "egress"):
                if name in job.images:
                    containers[name] = pool.submit(create, name).result()
        return containers


def _require_readable_models(folder: Path, plan: Plan) -> None:
    for name in model_store.file_names([*plan.models, model_store.SPEECH]):
        with contextlib.suppress(OSError):  # The launcher service does not see the host's files.
            if not (folder / name).stat().st_mode & stat.S_IROTH:
                raise JobFailure(f"The services run as other users: run `chmod -R a+rX {folder}`.")


def _start(service: str, containers: Mapping[str, JobContainer]) -> None:
    container = containers[service]
    container.start_at_gate()
    if service == "signer":
        container.copy_key_for_signer()
    if service in ("orchestrator", "fetcher") and "egress" in containers:
        status, last_words = containers["egress"].run_to_end()
        if status != 0:
            raise JobFailure(f"The {service}'s network could not be locked to its pins ({last_words}).")
    container.open_gate()


def _await(starts: list[Future[None]], cancelled: threading.Event) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not cancelled.is_set():
        done, pending = wait(starts, timeout=0.2, return_when=FIRST_EXCEPTION)
        for start in done:
            start.result()
        if not pending:
            return
        if time.monotonic() > deadline:
            raise TransientFailure(f"The job's services did not start within {_START_SECONDS} seconds.")
    raise TransientFailure("The job was cancelled as its services started.")


def _remove(client: docker.DockerClient, job: Job) -> None:
    with daemon.as_job_failures():
        removal.remove_job(client, job.folder)
