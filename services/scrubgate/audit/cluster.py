"""Has a pod of the release's own template audit itself, and fetches what it found."""

import json
import secrets
import threading

from scrubgate.audit.run import Audit
from scrubgate.audit.scene import decoys
from scrubgate.audit.verdicts import Check, Status
from scrubgate.errors import JobFailure
from scrubgate.launcher.kubernetes import KubernetesRunner
from scrubgate.launcher.plan import Plan, Stage
from scrubgate.step_names import Step


def audit_a_pod() -> Audit:
    runner = KubernetesRunner.from_kubeconfig()
    with decoys() as made:
        files = {"signing.key": made.signing_key.read_bytes()}
    stage = Stage(secrets.token_hex(16), Step.WHOLE, 1, Plan(audit=True), secrets.token_bytes(32))
    with runner.finished(stage, threading.Event(), files) as name:
        log = runner.log_of(name)
    try:
        checks, image_digests = json.loads(log.splitlines()[-1])
    except (IndexError, ValueError):
        raise JobFailure("The audit's pod ended, but its log does not hold the result.") from None
    return Audit(
        [Check(service, name, Status(status), detail) for service, name, status, detail in checks],
        image_digests,
    )
