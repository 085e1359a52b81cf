"""One stage's Job: made, waited for and deleted. Kubernetes schedules its pods, and tries them again."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any, Self

from lightkube import Client
from lightkube.resources.batch_v1 import Job
from lightkube.resources.core_v1 import Pod, Secret
from lightkube.resources.networking_v1 import NetworkPolicy
from lightkube.types import CascadeType

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.kubernetes import cluster, manifests, troubles
from scrubgate.launcher.kubernetes.cluster import Manifest, Release, as_job_failures, unless_absent
from scrubgate.launcher.pins import is_another_host, resolve
from scrubgate.launcher.plan import Pin, Stage

_POLL_SECONDS = 1
_ENDING_SECONDS = 90


class KubernetesRunner:
    def __init__(self, client: Client, starter: str) -> None:
        self._client = client
        self._starter = starter

    @classmethod
    def from_kubeconfig(cls) -> Self:
        return cls(cluster.connect(), "command")

    @property
    def release(self) -> Release:
        """Read each time, so that an upgrade of the values holds from the next step on."""
        return cluster.read_release(self._client)

    def __call__(self, stage: Stage, cancelled: threading.Event) -> None:
        with self.finished(stage, cancelled):
            pass

    @contextlib.contextmanager
    def finished(
        self, stage: Stage, cancelled: threading.Event, files: Mapping[str, bytes] | None = None
    ) -> Iterator[str]:
        """The name of a Job that has succeeded. `files` go in its Secret."""
        release = self.release
        pins = () if stage.plan.audit else _pins(stage, release)
        manifest = manifests.job_for(stage, release, pins, self._starter)
        name = manifest["metadata"]["name"]
        try:
            with as_job_failures():
                job = self._create(Job, manifest)
                # In this order: no pod starts without the Secret.
                self._create(NetworkPolicy, manifests.policy_for(job, pins))
                self._create(Secret, manifests.secret_for(job, {"key": stage.key, **(files or {})}))
            self._await(name, release.start_seconds, cancelled)
            yield name
        finally:
            with contextlib.suppress(JobFailure):  # Its deadline and its time to live are left to end it.
                self._delete([name])

    def sweep(self) -> None:
        """Delete the Jobs that an earlier starter of this name left in this release."""
        ours = {**self.release.job["metadata"]["labels"], manifests.STARTER_LABEL: self._starter}
        with as_job_failures():
            names = [job.to_dict()["metadata"]["name"] for job in self._client.list(Job, labels=ours)]
        self._delete(names)

    def log_of(self, name: str) -> str:
        """The courier's, in a Job of one shard."""
        with as_job_failures():
            pod = self._pods(name, "Succeeded")[0]["metadata"]["name"]
            return "".join(self._client.log(pod, container="courier"))

    def _create(self, kind: type[Job | NetworkPolicy | Secret], manifest: Manifest) -> Manifest:
        resource: Any = kind.from_dict(manifest)
        return dict(self._client.create(resource).to_dict())

    def _await(self, name: str, start_seconds: int, cancelled: threading.Event) -> None:
        last_run, succeeded = time.monotonic(), 0
        while not cancelled.wait(_POLL_SECONDS):
            is_overdue = time.monotonic() - last_run > start_seconds
            try:
                with as_job_failures():
                    status, pending = self._status(name), self._pods(name, "Pending")
            except TransientFailure:
                if is_overdue:
                    raise
                continue  # The pods work on while the API server is away.
            if status is None:
                raise TransientFailure("The step's Job was deleted while it ran.")
            ends = {each["type"]: each for each in status.get("conditions", []) if each["status"] == "True"}
            if "Complete" in ends:
                return
            if "Failed" in ends:
                with as_job_failures():
                    raise troubles.of_failure(ends["Failed"].get("reason", ""), self._pods(name, "Failed"))
            if failure := troubles.of_start(pending):
                raise failure
            # A pod whose sidecar died is not ready, but its courier ends soon after.
            if status.get("ready") or status.get("succeeded", 0) > succeeded:
                last_run, succeeded = time.monotonic(), status.get("succeeded", 0)
            elif is_overdue:
                raise troubles.of_stall(pending, start_seconds)
        raise TransientFailure("The job was cancelled.")

    def _status(self, name: str) -> Manifest | None:
        with unless_absent():
            return dict(self._client.get(Job, name).to_dict().get("status", {}))
        return None

    def _pods(self, name: str, phase: str) -> list[Manifest]:
        pods = self._client.list(Pod, labels={manifests.POD_LABEL: name}, fields={"status.phase": phase})
        return [pod.to_dict() for pod in pods]

    def _delete(self, names: list[str]) -> None:
        """Returns once no pod of theirs can write any more."""
        deadline = time.monotonic() + _ENDING_SECONDS
        with as_job_failures():
            for name in names:
                with unless_absent():
                    self._client.delete(Job, name, cascade=CascadeType.BACKGROUND)
            while any(self._pods(name, phase) for name in names for phase in ("Pending", "Running")):
                if time.monotonic() > deadline:
                    raise TransientFailure("The pods of an earlier attempt have not ended yet.")
                time.sleep(_POLL_SECONDS)


def _pins(stage: Stage, release: Release) -> tuple[Pin, ...]:
    """Never those of the plan: the gateway must not be able to widen a pod's egress."""
    release.require(stage.shards)
    pins = resolve(release.hosts)
    if not all(is_another_host(pin.address) for pin in pins):
        raise JobFailure("A pod cannot reach the vault at a loopback or link-local address.")
    return pins
