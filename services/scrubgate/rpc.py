"""gRPC on Unix sockets, as every service and its caller use it."""

import itertools
import os
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message
from grpc_health.v1 import health, health_pb2_grpc

from scrubgate.code_hash import code_hash
from scrubgate.full_disk import is_a_full_disk
from scrubgate.v1 import audit_pb2_grpc, common_pb2, worker_pb2, worker_pb2_grpc
from scrubgate.wire import MAX_MESSAGE_BYTES, FileFailure

if TYPE_CHECKING:
    from scrubgate.sandbox.nursery import Nursery

Request = TypeVar("Request", bound=Message)
Reply = TypeVar("Reply", bound=Message)

_THREADS = 12
# Between two pings, and for the answer to one. A server with grpc's defaults allows one in five minutes.
_PING_MS = 360_000
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    # A service that is still starting is asked again soon, and no proxy setting applies.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    # A call may be quiet for hours, and is pinged all the while.
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.max_ping_strikes", 0),
    # An address names a descriptor, whose number another service's folder may get later.
    ("grpc.use_local_subchannel_pool", 1),
]


def connect(home: Path, *, reads_in_the_caller: bool = False) -> grpc.Channel:
    """`reads_in_the_caller` spares a stream of replies to one request grpc's thread for it."""
    folder = os.open(home, os.O_PATH)
    # grpc's own threads answer a ping however busy the service is, so only a frozen one is given up.
    pings = [
        (f"grpc.{name}_ms", _PING_MS)
        for name in ("keepalive_time", "keepalive_timeout", "http2.ping_timeout")
    ]
    options = [*_OPTIONS, *pings, *[("SingleThreadedUnaryStream", 1)] * reads_in_the_caller]
    channel = grpc.insecure_channel(_address_in(folder), options=options)
    weakref.finalize(channel, os.close, folder)
    return channel


def _address_in(folder: int) -> str:
    """A socket's address is a URI of at most 107 bytes, which a folder's own path need not fit."""
    return f"unix:/proc/self/fd/{folder}/socket"


def serve(
    home: Path,
    register: Callable[[grpc.Server], None],
    *,
    rule_hashes: Mapping[str, str] | None = None,
    model_hashes: Mapping[str, str] | None = None,
    has_classifier: bool = False,
    calls_others: bool = False,
    nursery: "Nursery | None" = None,
) -> None:
    """Bind, give up the system calls that binding needed, and only then answer."""
    # A mere caller needs no libseccomp.
    from scrubgate.sandbox.facts import is_audited
    from scrubgate.sandbox.probe_service import Prober
    from scrubgate.sandbox.process import measure, seal

    server = grpc.server(ThreadPoolExecutor(_THREADS), options=_OPTIONS)
    register(server)
    health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), server)
    if is_audited():
        prober = Prober(nursery, lambda sibling: connect(home.parent / sibling))
        audit_pb2_grpc.add_AuditServiceServicer_to_server(prober, server)
    server.add_insecure_port(_address_in(os.open(home, os.O_PATH)))
    (home / "socket").chmod(0o666)  # Its caller may be another user. Only the caller can reach the folder.
    seal(calls_others=calls_others)
    description = worker_pb2.DescribeResponse(
        confinement=measure(),
        rule_hashes=rule_hashes,
        model_hashes=model_hashes,
        has_classifier=has_classifier,
    )
    worker_pb2_grpc.add_WorkerServiceServicer_to_server(_Worker(description), server)
    server.start()
    server.wait_for_termination()


class _Worker(worker_pb2_grpc.WorkerServiceServicer):
    def __init__(self, description: worker_pb2.DescribeResponse) -> None:
        self._description = description

    def Describe(
        self, request: worker_pb2.DescribeRequest, context: grpc.ServicerContext
    ) -> worker_pb2.DescribeResponse:
        if request.wants_code_hash:
            self._description.code_hash = code_hash()
        return self._description


def unbundled(requests: Iterator[Request]) -> Iterator[Request]:
    """A bundle is its call's only request."""
    first: Any = next(requests)
    return iter(first.bundle) if first.bundle else itertools.chain([first], requests)


def in_child(
    nursery: "Nursery", task: str, requests: Iterator[Any], reply: type[Reply], context: grpc.ServicerContext
) -> Iterator[Reply]:
    """Answer a call whose first request is a FileHeader from a confined child."""
    first = next(requests)
    try:
        replies = nursery.run(task, itertools.chain([first], requests), first.header.time_limit_seconds)
        yield from map(reply.FromString, replies)
    except FileFailure as failure:
        context.abort(grpc.StatusCode.ABORTED, common_pb2.Failure.Name(failure.code))
    except DecodeError:
        context.abort(grpc.StatusCode.ABORTED, common_pb2.Failure.Name(common_pb2.FAILURE_CRASHED))
    except OSError as error:
        if not is_a_full_disk(error):
            raise
        context.abort(grpc.StatusCode.ABORTED, common_pb2.Failure.Name(common_pb2.FAILURE_DISK_FULL))


def safe_trace(error: BaseException) -> str:
    """An error's type and place. Its message is left out, since it may quote a file."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}"
