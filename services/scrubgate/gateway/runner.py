"""Runs one attempt at a job of any type, and gives each failure its code."""

from collections.abc import Callable

from grpc import StatusCode

from scrubgate import transfer
from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.gateway import buckets, deletion, deliveries, pulls, scrubs
from scrubgate.gateway.attempt import Attempt, AttemptFailure
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.vault import Unreadable
from scrubgate.gateway.workbench import Workbench
from scrubgate.launcher.remote_stages import LauncherAway, LauncherRefusal
from scrubgate.v1 import gateway_pb2 as api

_NO_SCANNER = "(clamd) does not answer"  # The orchestrator's words.
_CODES = {
    StatusCode.PERMISSION_DENIED: api.JOB_ERROR_CODE_NOT_ALLOWED,
    StatusCode.RESOURCE_EXHAUSTED: api.JOB_ERROR_CODE_QUOTA_EXCEEDED,
}
_BY_TYPE: dict[int, Callable[[Workbench, Attempt, api.SubmitJobRequest], api.Finish]] = {
    api.JOB_TYPE_SHRED: deletion.certify,
    **dict.fromkeys(pulls.TYPES, pulls.run),
    **dict.fromkeys(deliveries.MODES, deliveries.run),
}


def run(bench: Workbench, attempt: Attempt) -> api.Finish:
    """Raises AttemptFailure."""
    try:
        [content] = bench.store.vault.read(f"{attempt.job_id}.request")
        request = api.SubmitJobRequest.FromString(content)
        return _BY_TYPE.get(request.type, scrubs.run)(bench, attempt, request)
    except Refusal as refusal:
        code, message = _CODES.get(refusal.code, api.JOB_ERROR_CODE_SOURCE_UNUSABLE), refusal.message
    except TransientFailure as failure:
        code, message = api.JOB_ERROR_CODE_INTERRUPTED, failure.message
        # A scanner that goes away in mid-job may have been killed by one of this job's files.
        if isinstance(failure, LauncherAway) or (_NO_SCANNER in message and not attempt.is_under_way):
            code = api.JOB_ERROR_CODE_UNAVAILABLE
    except LauncherRefusal as failure:
        code, message = api.JOB_ERROR_CODE_MISCONFIGURED, failure.message
    except JobFailure as failure:
        code, message = api.JOB_ERROR_CODE_REFUSED, failure.message
    except UsageProblem:  # Its sentence may have a URL, which no log may.
        code, message = api.JOB_ERROR_CODE_SOURCE_UNUSABLE, buckets.NOT_THIS_DEALS
    except Unreadable:
        code = api.JOB_ERROR_CODE_DATA_LOSS
        message = "The job's stored request or source is damaged: send it again."
    except OSError as error:
        code = api.JOB_ERROR_CODE_INTERRUPTED
        message = f"The gateway cannot read or write a file ({error.strerror})."
    except transfer.InvalidStream as problem:
        code, message = api.JOB_ERROR_CODE_INTERRUPTED, f"The job's result cannot be used: {problem}."
    raise AttemptFailure(code, message)
