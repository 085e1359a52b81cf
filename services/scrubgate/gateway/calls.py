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

# A stream keeps a thread for as long as it lasts, and any call does until its request has arrived.
THREADS = 160
_STREAMS, _STREAMS_PER_CLIENT = 96, 32
_ARRIVING_PER_CLIENT = 32
_REQUEST_SECONDS, _SILENCE_SECONDS = 30, 120
_SHAPES = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
_STALLED = "The client kept the call waiting for too long."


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
        self._arriving: Counter[str] = Counter()  # Calls whose one request is awaited.
        self._deadlines: dict[grpc.ServicerContext, float] = {}
        metrics.streams.set_function(lambda: sum(self._streams.copy().values()))

    def cut_off_stalled(self) -> None:
        with self._lock:
            for context in [each for each, end in self._deadlines.items() if end < time.monotonic()]:
                del self._deadlines[context]
                context.cancel()

    def intercept_service(self, continuation: Callable[..., Any], handler_call_details: Any) -> Any:
        if (handler := continuation(handler_call_details)) is None:
            return None
        method = handler_call_details.method.rpartition("/")[2]
        behaviour = next(filter(None, (getattr(handler, shape) for shape in _SHAPES)))
        argument = self._stream_from if handler.request_streaming else self._one_from

        def reply(requests: Iterator[object], context: grpc.ServicerContext) -> object:
            with self._call(method, context, is_stream=handler.request_streaming):
                return behaviour(argument(requests, context), context)

        def replies(requests: Iterator[object], context: grpc.ServicerContext) -> Iterator[object]:
            with self._call(method, context, is_stream=True):
                for each in behaviour(argument(requests, context), context):
                    with self._waiting(context, _SILENCE_SECONDS):
                        yield each

        # Every call is taken as a stream of requests: gRPC would wait for a single one before any limit.
        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(replies, *codecs)
        return grpc.stream_unary_rpc_method_handler(reply, *codecs)

    def _one_from(self, requests: Iterator[object], context: grpc.ServicerContext) -> object:
        client = client_of(context)
        with self._lock:
            if self._arriving[client] >= _ARRIVING_PER_CLIENT:
                message = f"The requests of {_ARRIVING_PER_CLIENT} of this client's calls have yet to arrive."
                raise Refusal(StatusCode.UNAVAILABLE, message)
            self._arriving[client] += 1
        try:
            with self._waiting(context, _REQUEST_SECONDS):
                request = next(requests, None)
        finally:
            with self._lock:
                self._arriving[client] -= 1
        if request is None:
            raise Refusal(StatusCode.INVALID_ARGUMENT, "The call has no request that can be read.")
        return request

    def _stream_from(self, requests: Iterator[object], context: grpc.ServicerContext) -> Iterator[object]:
        while True:
            with self._waiting(context, _SILENCE_SECONDS):
                request = next(requests, None)
            if request is None:
                return
            yield request

    @contextlib.contextmanager
    def _waiting(self, context: grpc.ServicerContext, seconds: float) -> Iterator[None]:
        """For the client. A stream that was cut off must not pass for one that ended."""
        with self._lock:
            self._deadlines[context] = time.monotonic() + seconds
        try:
            yield
        finally:
            with self._lock:
                was_cut_off = self._deadlines.pop(context, None) is None
        if was_cut_off:
            raise Refusal(StatusCode.CANCELLED, _STALLED)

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
