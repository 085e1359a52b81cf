"""The launcher service in a cluster: it holds the Role, and runs the release's one Job for a stage."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.plan import Stage, StageRunner
from scrubgate.launcher.plan_file import plan_of
from scrubgate.launcher.remote_stages import KEEPALIVE
from scrubgate.step_names import Step
from scrubgate.v1.launcher_pb2 import RunStageRequest, RunStageResponse
from scrubgate.v1.launcher_pb2_grpc import StageServiceServicer, add_StageServiceServicer_to_server

_SPARE_THREADS = 8  # For refusals.
_MAX_REQUEST_BYTES = 16 << 10
_KEY_BYTES = 32
_SHARDED_STEPS = (Step.SURVEY, Step.REWRITE)


def start_server(listen: str, tls: Path, run: StageRunner, max_jobs: int) -> tuple[grpc.Server, int]:
    """Gives its port too."""
    threads = max_jobs + _SPARE_THREADS
    options = [
        ("grpc.max_receive_message_length", _MAX_REQUEST_BYTES),
        ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
        *KEEPALIVE,
    ]
    server = grpc.server(ThreadPoolExecutor(threads), options=options, maximum_concurrent_rpcs=threads)
    add_StageServiceServicer_to_server(_Stages(run, max_jobs), server)
    key, certificate, authority = ((tls / name).read_bytes() for name in ("tls.key", "tls.crt", "ca.crt"))
    credentials = grpc.ssl_server_credentials([(key, certificate)], authority, require_client_auth=True)
    port = server.add_secure_port(listen, credentials)
    server.start()
    return server, port


class _Stages(StageServiceServicer):
    def __init__(self, run: StageRunner, max_jobs: int) -> None:
        self._run = run
        self._places = threading.Semaphore(max_jobs)

    def RunStage(self, request: RunStageRequest, context: grpc.ServicerContext) -> RunStageResponse:
        if not self._places.acquire(blocking=False):
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "busy")
        cancelled = threading.Event()
        if not context.add_callback(cancelled.set):
            cancelled.set()
        try:
            self._run(_stage_of(request), cancelled)
        except TransientFailure as failure:
            context.abort(grpc.StatusCode.ABORTED, failure.message)
        except JobFailure as failure:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, failure.message)
        finally:
            self._places.release()
        return RunStageResponse()


def _stage_of(untrusted: RunStageRequest) -> Stage:
    """The gateway faces the network, so nothing that it says is believed."""
    plan = plan_of(untrusted.plan_json.encode())
    needs = {
        "A job id is 32 lower-case hex digits.": re.fullmatch("[0-9a-f]{32}", untrusted.job_id),
        "The step is not one that this launcher knows.": untrusted.step in list(Step),
        "A step has one shard; only `survey` and `rewrite` may have more.": (
            untrusted.shards == 1 or (untrusted.shards > 1 and untrusted.step in _SHARDED_STEPS)
        ),
        f"A stage's key is {_KEY_BYTES} bytes.": len(untrusted.key) == _KEY_BYTES,
        "A cluster runs no pull.": not plan.fetches,
        "Only an operator can start an audit.": not plan.audit,
    }
    for complaint, is_met in needs.items():
        if not is_met:
            raise JobFailure(complaint)
    return Stage(untrusted.job_id, Step(untrusted.step), untrusted.shards, plan, untrusted.key)
