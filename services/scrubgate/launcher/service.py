"""The launcher service: it holds the Docker socket, and starts one fixed set of containers for a job id."""

import os
import stat
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2_grpc

from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.launcher.docker import DockerLauncher
from scrubgate.launcher.plan_file import read_plan
from scrubgate.launcher.remote import SERVICE_HOME
from scrubgate.v1.launcher_pb2 import LaunchRequest, LaunchResponse
from scrubgate.v1.launcher_pb2_grpc import LauncherServiceServicer, add_LauncherServiceServicer_to_server

_SPARE_THREADS = 8  # For refusals and health checks.
_MAX_REQUEST_BYTES = 1024


def own_home(exchange: Path) -> Path:
    """The folder of our socket and of each job's bind mount, which the gateway must be unable to swap.

    The daemon follows links. In a sticky folder, only an entry's owner and the folder's can rename it.
    """
    home = exchange / SERVICE_HOME
    try:
        if exchange.stat().st_uid == os.geteuid():
            exchange.chmod(0o1777)
        home.mkdir(exist_ok=True)
        outer, inner = exchange.stat(), home.lstat()
    except OSError as error:
        raise UsageProblem(f"Cannot use the exchange folder {exchange} ({error.strerror}).") from None
    if outer.st_uid not in (0, os.geteuid()) or not outer.st_mode & stat.S_ISVTX:
        raise UsageProblem(f"{exchange} must belong to this service's user, or to root with mode 1777.")
    if inner.st_uid != os.geteuid() or not stat.S_ISDIR(inner.st_mode):
        raise UsageProblem(f"{home} is not this service's own folder: remove it.")
    home.chmod(0o711)
    return home


def start_server(exchange: Path, launcher: DockerLauncher, max_jobs: int) -> grpc.Server:
    threads = max_jobs + _SPARE_THREADS
    server = grpc.server(
        ThreadPoolExecutor(threads),
        options=[("grpc.max_receive_message_length", _MAX_REQUEST_BYTES)],
        maximum_concurrent_rpcs=threads,
    )
    add_LauncherServiceServicer_to_server(_Launcher(exchange, launcher, max_jobs), server)
    health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), server)
    home = exchange / SERVICE_HOME
    # By descriptor, since the folder's path need not fit a socket's address.
    server.add_insecure_port(f"unix:/proc/self/fd/{os.open(home, os.O_PATH)}/socket")
    (home / "socket").chmod(0o666)
    server.start()
    return server


class _Launcher(LauncherServiceServicer):
    def __init__(self, exchange: Path, launcher: DockerLauncher, max_jobs: int) -> None:
        self._exchange = exchange
        self._launcher = launcher
        self._places = threading.Semaphore(max_jobs)

    def Launch(
        self, request_iterator: Iterator[LaunchRequest], context: grpc.ServicerContext
    ) -> Iterator[LaunchResponse]:
        job_id = next(request_iterator, LaunchRequest()).job_id
        if not self._places.acquire(blocking=False):
            context.abort(
                grpc.StatusCode.ABORTED, "The launcher service already runs as many jobs as it may."
            )
        cancelled = threading.Event()
        context.add_callback(cancelled.set)
        try:
            with self._launcher(job_id, read_plan(self._exchange, job_id), cancelled) as services:
                services.orchestrator.parent.chmod(0o711)  # The gateway is another user.
                yield LaunchResponse(
                    orchestrator=str(services.orchestrator.relative_to(self._exchange)),
                    image_digests=services.image_digests,
                    egress_pinned=services.egress_pinned,
                    scans_for_malware=services.scans_for_malware,
                )
                next(request_iterator, None)  # Until the caller finishes, or dies.
        except TransientFailure as failure:
            context.abort(grpc.StatusCode.ABORTED, failure.message)
        except JobFailure as failure:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, failure.message)
        finally:
            self._places.release()
