"""Why a Job failed or does not start, in one sentence, from what Kubernetes says of its pods."""

import os
from collections.abc import Iterator, Sequence

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.kubernetes.cluster import Manifest

_HOPELESS = ("ErrImageNeverPull", "InvalidImageName")
_WORDS_CHARS = 400


def of_start(pending: Sequence[Manifest]) -> JobFailure | None:
    """A pod is pending until its courier starts, so no service of it has seen a file."""
    for service in _statuses(pending, "initContainerStatuses"):
        name, waiting = service["name"], service.get("state", {}).get("waiting", {})
        if waiting.get("reason") in _HOPELESS:
            return JobFailure(
                f"A node lacks the image {service['image']}: set images.prefix to your registry."
            )
        if ending := service.get("lastState", {}).get("terminated"):
            if ending["exitCode"] == os.EX_CONFIG:
                return JobFailure(_words(ending))
            return TransientFailure(f"The {name} service could not start ({_words(ending)}).")
    return None


def of_stall(pending: Sequence[Manifest], seconds: int) -> TransientFailure:
    reasons = [
        *(
            condition.get("message")
            for pod in pending
            for condition in pod["status"].get("conditions", [])
            if condition["type"] == "PodScheduled"
        ),
        *(
            waiting.get("message")
            for kind in ("initContainerStatuses", "containerStatuses")
            for status in _statuses(pending, kind)
            if (waiting := status.get("state", {}).get("waiting"))
        ),
    ]
    reason = next(filter(None, reasons), "a Secret, a volume or a quota may be lacking")
    return TransientFailure(
        f"No pod of the job ran for {seconds} seconds ({_one_line(reason)}): see `kubectl get events`."
    )


def of_failure(reason: str, failed: Sequence[Manifest]) -> JobFailure:
    """Only the courier's words are passed on. By now any other container may have seen a file."""
    if reason == "DeadlineExceeded":
        return JobFailure("A step passed its deadline: use more shards, or raise jobs.deadlineSeconds.")
    oldest_first = sorted(failed, key=lambda pod: pod["metadata"]["creationTimestamp"])
    endings = [
        ending
        for courier in _statuses(oldest_first, "containerStatuses")
        if (ending := courier.get("state", {}).get("terminated"))
    ]
    for ending in endings:
        if ending["exitCode"] == os.EX_DATAERR:
            return JobFailure(_words(ending))
    for service in _statuses(failed, "initContainerStatuses"):
        if service.get("lastState", {}).get("terminated", {}).get("reason") == "OOMKilled":
            return TransientFailure(f"The {service['name']} service ran out of memory: raise its limit.")
    last = _words(endings[-1]).removesuffix(".") if endings else reason
    return TransientFailure(f"A shard failed each time that it was tried ({last}).")


def _statuses(pods: Sequence[Manifest], kind: str) -> Iterator[Manifest]:
    for pod in pods:
        if "deletionTimestamp" not in pod["metadata"]:
            yield from pod["status"].get(kind, [])


def _words(ending: Manifest) -> str:
    if ending.get("reason") == "OOMKilled":
        return "it ran out of memory"
    return _one_line(ending.get("message", "")) or f"status {ending['exitCode']}"


def _one_line(words: str) -> str:
    return " ".join(words.split())[:_WORDS_CHARS]
