"""The gateway's launcher in a cluster: it may not use the cluster's API, and asks the launcher service."""

import dataclasses
import json
import threading
from pathlib import Path

import grpc

from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.launcher.plan import Stage
from scrubgate.v1.launcher_pb2 import RunStageRequest
from scrubgate.v1.launcher_pb2_grpc import StageServiceStub

# A call is silent for hours, and each side must notice that the other's node is gone.
KEEPALIVE = (("grpc.keepalive_time_ms", 30_000), ("grpc.http2.max_pings_without_data", 0))

_POLL_SECONDS = 0.2


class LauncherAway(TransientFailure):
    """Through no fault of the job's."""


class LauncherRefusal(JobFailure):
    """The cluster's, unless a courier left a sentence of its own in the vault."""


class RemoteStages:
    def __init__(self, address: str, tls: Path) -> None:
        try:
            files = [(tls / name).read_bytes() for name in ("ca.crt", "tls.key", "tls.crt")]
        except OSError as error:
            raise UsageProblem(f"Cannot read {error.filename} ({error.strerror}).") from None
        self._address = address
        self._credentials = grpc.ssl_channel_credentials(*files)

    def __call__(self, stage: Stage, cancelled: threading.Event) -> None:
        request = RunStageRequest(
            job_id=stage.job_id,
            step=stage.step,
            shards=stage.shards,
            plan_json=json.dumps(dataclasses.asdict(stage.plan)),
            key=stage.key,
        )
        options = [*KEEPALIVE, ("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        with grpc.secure_channel(self._address, self._credentials, options) as channel:
            call = StageServiceStub(channel).RunStage.future(request)
            while not call.done():
                if cancelled.wait(_POLL_SECONDS):  # Closing the channel has the Job deleted.
                    raise TransientFailure("The job was cancelled.")
        match call.code():
            case grpc.StatusCode.OK:
                return
            case grpc.StatusCode.FAILED_PRECONDITION:
                raise LauncherRefusal(call.details())
            case grpc.StatusCode.ABORTED:
                raise TransientFailure(call.details())
            case grpc.StatusCode.RESOURCE_EXHAUSTED:
                raise LauncherAway("The launcher service already runs as many jobs as it may.")
            case grpc.StatusCode.UNAVAILABLE | grpc.StatusCode.CANCELLED:
                raise LauncherAway("The launcher service does not answer.")
        raise TransientFailure("The launcher service stopped on an internal error: see its log.")
