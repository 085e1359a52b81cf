"""The gateway's launcher under compose: it has no Docker socket, and asks the launcher service."""

import contextlib
import dataclasses
import json
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

import grpc

from scrubgate import rpc
from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.plan import JobServices, Plan
from scrubgate.v1.launcher_pb2 import LaunchRequest
from scrubgate.v1.launcher_pb2_grpc import LauncherServiceStub

SERVICE_HOME = "launcher"  # In the exchange folder.
PLAN_FILE = "plan.json"

_NO_ANSWER = "The launcher service does not answer."


class RemoteLauncher:
    def __init__(self, exchange: Path) -> None:
        self._exchange = exchange

    @contextlib.contextmanager
    def __call__(self, job_id: str, plan: Plan) -> Iterator[JobServices]:
        finished = threading.Event()

        def requests() -> Iterator[LaunchRequest]:
            yield LaunchRequest(job_id=job_id)
            finished.wait()

        with contextlib.ExitStack() as stack:
            stack.callback(finished.set)
            with _as_job_failures():
                channel = stack.enter_context(rpc.connect(self._exchange / SERVICE_HOME))
                with _published(plan, self._exchange / job_id):
                    replies = LauncherServiceStub(channel).Launch(requests())
                    reply = next(replies)
            try:
                yield JobServices(
                    launcher="docker",
                    orchestrator=self._exchange / reply.orchestrator,
                    image_digests=dict(reply.image_digests),
                    egress_pinned=reply.egress_pinned,
                    scans_for_malware=reply.scans_for_malware,
                )
            finally:
                finished.set()
                # The stream ends once the containers are gone. A service that died took them along.
                with contextlib.suppress(grpc.RpcError):
                    next(replies, None)


@contextlib.contextmanager
def _published(plan: Plan, folder: Path) -> Iterator[None]:
    """The service is another user."""
    folder.mkdir(exist_ok=True)
    try:
        folder.chmod(0o755)
        (folder / PLAN_FILE).write_text(json.dumps(dataclasses.asdict(plan)))
        (folder / PLAN_FILE).chmod(0o644)
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _as_job_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TransientFailure(f"The launcher service cannot be reached ({error.strerror}).") from None
    except grpc.RpcError as error:
        if error.code() is grpc.StatusCode.FAILED_PRECONDITION:
            raise JobFailure(str(error.details())) from None
        aborted = error.code() is grpc.StatusCode.ABORTED
        raise TransientFailure(str(error.details()) if aborted else _NO_ANSWER) from None
