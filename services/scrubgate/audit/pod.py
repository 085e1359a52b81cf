"""The scene of an audit of the `kubernetes` launcher, which the courier of a real pod sets and judges."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Iterator
from pathlib import Path

from scrubgate.audit.listener import on_loopback
from scrubgate.audit.run import run_audit
from scrubgate.audit.scene import Decoys, Scene
from scrubgate.launcher.plan import JobServices


def audit_as_json(services: JobServices, stage_key: Path) -> str:
    @contextlib.contextmanager
    def staged(decoys: Decoys) -> Iterator[Scene]:
        # The pod's containers share this loopback, and no NetworkPolicy stands between them.
        with on_loopback() as listener:
            yield Scene(
                services,
                dataclasses.replace(decoys, deal_key=stage_key),
                services.orchestrator.parent,
                listener,
                listener.is_reached_from(listener),
                key_copies=(Path("/run/signing/signing.key"),),
                writable_folders=(Path("/tmp"), Path("/dev/shm")),
                credentials=(Path(os.environ["AWS_SHARED_CREDENTIALS_FILE"]),),
            )

    return json.dumps(run_audit(staged))
