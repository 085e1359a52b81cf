"""What happens around every call: who is calling, whether there is room, and how it ended."""

import contextlib
import errno
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, cast

import grpc
from grpc import StatusCode

from scrubgate import rpc
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.telemetry import Metrics, log

# A stream keeps a thread for as long as it lasts. The other threads are there for the short calls.
THREADS = 256
_STREAMS, _STREAMS_PER_CLIENT = 192, 64
_HANDLERS: dict[str, Callable[..., Any]] = {
    "unary_unary": grpc.unary_unary_rpc_method_handler,
    "unary_stream": grpc.unary_stream_rpc_method_handler,
    "stream_unary": grpc.stream_unary_rpc_method_handler,
    "stream_stream": grpc.stream_stream_rpc_method_handler,
}


def client_of(context: grpc.ServicerContext) -> str:
    """TLS has already checked the certificate against the operator's authority."""
    names = cast(list[bytes], context.auth_context().get("x509_common_name", []))
    if len(names) != 1 or not names[0]:
        raise Refusal(StatusCode.UNAUTHENTICATED, "The client's certificate needs one common name.")
    return names[0].decode()


class Calls(grpc.ServerInterceptor):
    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._lock = threading.Lock()
        self._streams: Counter[str] = Counter()
        metrics.streams.set_function(lambda: sum(self._streams.copy().values()))

    def intercept_service(self, continuation: Callable[..., Any], handler_call_details: Any) -> Any:
        if (handler := continuation(handler_call_details)) is None:
            return None
        method = handler_call_details.method.rpartition("/")[2]
        shape = next(shape for shape in _HANDLERS if getattr(handler, shape))
        behaviour = getattr(handler, shape)

        def reply(request: object, context: grpc.ServicerContext) -> object:
            with self._call(method, context, is_stream=handler.request_streaming):
                return behaviour(request, context)

        def replies(request: object, context: grpc.ServicerContext) -> Iterator[object]:
            with self._call(method, context, is_stream=True):
                yield from behaviour(request, context)

        return _HANDLERS[shape](
            replies if handler.response_streaming else reply,
            handler.request_deserializer,
            handler.response_serializer,
        )

    @contextlib.contextmanager
    def _call(self, method: str, context: grpc.ServicerContext, *, is_stream: bool) -> Iterator[None]:
        started, client, code = time.monotonic(), "", StatusCode.CANCELLED
        try:
            client = client_of(context)
            with self._stream_of(client) if is_stream else contextlib.nullcontext():
                yield
            code = StatusCode.OK
        except Exception as error:
            refusal = _refusal_for(error)
            code = refusal.code
            context.abort(code, refusal.message)
        finally:
            self._metrics.calls.labels(method, code.name).inc()
            seconds = round(time.monotonic() - started, 3)
            log("call", method=method, client=client, code=code.name, seconds=seconds)

    @contextlib.contextmanager
    def _stream_of(self, client: str) -> Iterator[None]:
        with self._lock:
            if self._streams[client] >= _STREAMS_PER_CLIENT or self._streams.total() >= _STREAMS:
                message = f"Too many streams are open: {_STREAMS_PER_CLIENT} a client, {_STREAMS} in all."
                raise Refusal(StatusCode.RESOURCE_EXHAUSTED, message)
            self._streams[client] += 1
        try:
            yield
        finally:
            with self._lock:
                self._streams[client] -= 1


def _refusal_for(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case grpc.RpcError():
            return Refusal(StatusCode.CANCELLED, "The call was cut short.")
        case (
            OSError(errno=errno.ENOSPC | errno.EDQUOT)
            | sqlite3.OperationalError(sqlite_errorcode=sqlite3.SQLITE_FULL)
        ):
            log("disk_full", level="error")
            return Refusal(StatusCode.RESOURCE_EXHAUSTED, "The gateway's disk is full.")
    log("call_failed", level="error", error=rpc.safe_trace(error))
    return Refusal(StatusCode.INTERNAL, "The gateway failed; its log says where.")
