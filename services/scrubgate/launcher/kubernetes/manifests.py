"""All that a stage changes in the release's Job, and the two objects that go with that Job."""

import base64
import copy
import secrets
from collections.abc import Sequence

from scrubgate import model_store
from scrubgate.launcher.kubernetes.cluster import Manifest, Release
from scrubgate.launcher.plan import Pin, Stage
from scrubgate.step_names import Step

JOB_LABEL = "scrubgate/job"
STEP_LABEL = "scrubgate/step"
STARTER_LABEL = "scrubgate/started-by"
POD_LABEL = "batch.kubernetes.io/job-name"  # Kubernetes puts it on a Job's pods.
AUDIT_STEP = "audit"

_SIGNING_STEPS = (Step.WHOLE, Step.REPORT)
_RELEASE_CHARS = 28  # A pod's host name, which is the Job's name and an index, has at most 63.


def job_for(stage: Stage, release: Release, pins: Sequence[Pin], starter: str) -> Manifest:
    job = copy.deepcopy(release.job)
    step = AUDIT_STEP if stage.plan.audit else stage.step.value
    name = f"{release.name[:_RELEASE_CHARS]}-{stage.job_id[:8]}-{step}-{secrets.token_hex(3)}"
    job["metadata"]["name"] = name
    for metadata in (job["metadata"], job["spec"]["template"]["metadata"]):
        metadata["labels"] |= {JOB_LABEL: stage.job_id, STEP_LABEL: step, STARTER_LABEL: starter}
    job["spec"] |= {"completions": stage.shards, "parallelism": min(stage.shards, job["spec"]["parallelism"])}

    pod = job["spec"]["template"]["spec"]
    pod["hostAliases"] = [
        {"ip": address, "hostnames": [host]}
        for host, address in sorted({(pin.host.lower(), pin.address) for pin in pins})
        if host != address
    ]
    _named("courier", pod["containers"])["args"] = [step, stage.job_id]
    _named("stage", pod["volumes"])["secret"]["secretName"] = name
    _give_models(_named("detector", pod["initContainers"]), stage.plan.models)
    if stage.step not in _SIGNING_STEPS:
        _remove_signer(pod)
    if stage.plan.audit:
        _named("signer-key", pod["volumes"])["secret"]["secretName"] = name  # Never the operator's key.
        for sidecar in pod["initContainers"]:
            sidecar["env"].append({"name": "SCRUBGATE_AUDIT", "value": "1"})
    return job


def _give_models(detector: Manifest, models: Sequence[str]) -> None:
    detector["args"] += models
    if not set(models) - {model_store.SMALL}:
        detector["volumeMounts"] = [each for each in detector["volumeMounts"] if each["name"] != "models"]
        # A name with a slash is a device's. The small model runs on the CPU.
        for amounts in detector["resources"].values():
            for device in [name for name in amounts if "/" in name]:
                del amounts[device]


def _remove_signer(pod: Manifest) -> None:
    orchestrator = _named("orchestrator", pod["initContainers"])
    for parts in (pod["initContainers"], pod["volumes"], orchestrator["volumeMounts"]):
        parts[:] = [each for each in parts if not each["name"].startswith("signer")]


def _named(name: str, parts: list[Manifest]) -> Manifest:
    return next(each for each in parts if each["name"] == name)


def secret_for(job: Manifest, files: dict[str, bytes]) -> Manifest:
    data = {name: base64.b64encode(content).decode() for name, content in files.items()}
    return {"metadata": _owned_by(job), "immutable": True, "data": data}


def policy_for(job: Manifest, pins: Sequence[Pin]) -> Manifest:
    return {
        "metadata": _owned_by(job),
        "spec": {
            "podSelector": {"matchLabels": {POD_LABEL: job["metadata"]["name"]}},
            "policyTypes": ["Ingress", "Egress"],
            "egress": [
                {"to": [{"ipBlock": {"cidr": f"{address}/32"}}], "ports": [{"protocol": "TCP", "port": port}]}
                for address, port in sorted({(pin.address, pin.port) for pin in pins})
            ],
        },
    }


def _owned_by(job: Manifest) -> Manifest:
    """Kubernetes deletes the object with the Job, whatever becomes of us."""
    name, uid, labels = (job["metadata"][key] for key in ("name", "uid", "labels"))
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid}
    return {"name": name, "labels": labels, "ownerReferences": [owner]}
