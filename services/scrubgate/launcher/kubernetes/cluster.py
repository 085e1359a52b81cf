"""Reaching the cluster, and what the chart installed there."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Self

import httpx2
from lightkube import ApiError, Client, ConfigError
from lightkube.resources.core_v1 import ConfigMap

from scrubgate import __version__
from scrubgate.errors import JobFailure, TransientFailure

Manifest = dict[str, Any]

_REPLY_SECONDS = 60
_WORTH_RETRYING = (HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)


@dataclass(frozen=True)
class Release:
    """What the operator decided, through the chart's values, about every job."""

    name: str
    job: Manifest
    vault: str
    hosts: list[tuple[str, int]]  # The vault's.
    max_shards: int
    start_seconds: int

    @classmethod
    def of(cls, name: str, data: Mapping[str, str]) -> Self:
        if data.get("version") != __version__:
            raise JobFailure(f"The release `{name}` is not of version {__version__}: upgrade one of the two.")
        hosts = [each.split(":") for each in json.loads(data["hosts"])]
        return cls(
            name=name,
            job=json.loads(data["job"]),
            vault=data["vault"],
            hosts=[(host, int(port)) for host, port in hosts],
            max_shards=int(data["maxShards"]),
            start_seconds=int(data["startSeconds"]),
        )

    def require(self, shards: int) -> None:
        """What a job needs, and an audit does not."""
        if not self.vault:
            raise JobFailure(f"The release `{self.name}` has no vault: set vault.url in its values.")
        if shards > self.max_shards:
            raise JobFailure(f"This cluster runs at most {self.max_shards} shards (jobs.maxShards).")


def connect() -> Client:
    """As the pod's service account, or else as the current context of the kubeconfig."""
    try:
        return Client(
            namespace=os.environ.get("SCRUBGATE_KUBERNETES_NAMESPACE") or None,
            timeout=httpx2.Timeout(_REPLY_SECONDS),
        )
    except Exception:  # A malformed file raises nearly anything, in words that may quote a token.
        raise JobFailure(
            "There is no usable kubeconfig: set KUBECONFIG to one file that has a current context."
        ) from None


def read_release(client: Client) -> Release:
    name = os.environ.get("SCRUBGATE_KUBERNETES_RELEASE") or "scrubgate"
    with as_job_failures():
        with unless_absent():
            return Release.of(name, client.get(ConfigMap, f"{name}-jobs").data or {})
        raise JobFailure(
            f"The namespace `{client.namespace}` has no release `{name}`: install the chart, or set "
            "SCRUBGATE_KUBERNETES_NAMESPACE and SCRUBGATE_KUBERNETES_RELEASE."
        )


@contextlib.contextmanager
def unless_absent() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status.code != HTTPStatus.NOT_FOUND:
            raise


@contextlib.contextmanager
def as_job_failures() -> Iterator[None]:
    """The API server never sees a job's files, so its words are safe to show."""
    try:
        yield
    except httpx2.HTTPStatusError as error:
        code, words = error.response.status_code, " ".join(str(error).split())
        may_pass = code >= HTTPStatus.INTERNAL_SERVER_ERROR or code in _WORTH_RETRYING
        failure = TransientFailure if may_pass or "exceeded quota" in words else JobFailure
        raise failure(f"Kubernetes refused a request ({words}).") from None
    except httpx2.HTTPError as error:
        raise TransientFailure(f"The cluster's API does not answer ({type(error).__name__}).") from None
    except (ConfigError, FileNotFoundError):
        raise JobFailure(
            "The kubeconfig's credential plugin failed, or is not of version v1beta1: try `kubectl get jobs`."
        ) from None
