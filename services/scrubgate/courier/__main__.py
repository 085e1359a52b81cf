"""python -m scrubgate.courier STEP JOB_ID: one shard of one step, with the services beside it in the pod."""

import json
import os
import resource
import signal
import sys
from pathlib import Path

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.plan import JobServices
from scrubgate.step_names import Step

_ORCHESTRATOR = Path("/run/scrubgate/orchestrator")
_KEY = Path("/run/stage/key")
_LAST_WORDS = Path("/dev/termination-log")


def main(step: str, job_id: str) -> int:
    """The Job tries a pod again after any status but EX_DATAERR."""
    # Process 1 ignores a signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(128 + signal.SIGTERM))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would hold keys.
    from scrubgate.rpc import safe_trace

    try:
        _run(step, job_id)
    except JobFailure as failure:
        _LAST_WORDS.write_text(failure.message)
        return os.EX_TEMPFAIL if isinstance(failure, TransientFailure) else os.EX_DATAERR
    except Exception as error:  # Its traceback could quote a file, and logs outlive the job.
        _LAST_WORDS.write_text(f"The courier stopped on an internal error ({safe_trace(error)}).")
        return os.EX_SOFTWARE
    return os.EX_OK


def _run(step: str, job_id: str) -> None:
    services = JobServices(
        launcher="kubernetes",
        orchestrator=_ORCHESTRATOR,
        image_digests=json.loads(os.environ["SCRUBGATE_IMAGE_DIGESTS"]),
        scans_for_malware=os.environ["SCRUBGATE_SCANS_FOR_MALWARE"] == "true",
    )
    if step == "audit":
        from scrubgate.audit.pod import audit_as_json

        print(audit_as_json(services, _KEY))
        return
    from scrubgate.steps import courier
    from scrubgate.storage import place_at

    vault, index = place_at(os.environ["SCRUBGATE_VAULT"]), int(os.environ["JOB_COMPLETION_INDEX"])
    courier.run(vault, job_id, _KEY.read_bytes(), Step(step), index, services)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
