"""The calls of fetcher.proto."""

import contextlib
import errno
import importlib
import os
import socket
import ssl
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import certifi
import grpc

from scrubgate import rpc, transfer
from scrubgate.fetcher.reading import Failed, Reading, Source
from scrubgate.v1 import fetcher_pb2 as pb
from scrubgate.v1.fetcher_pb2_grpc import FetcherServiceServicer
from scrubgate.v1.files_pb2 import FileEntry, FileItem
from scrubgate.wire import CHUNK_BYTES

# Imported on use: each brings a client library that the others do not need.
_MODULES = {
    pb.ORIGIN_KIND_BUCKET: "bucket",
    pb.ORIGIN_KIND_POSTGRESQL: "databases.postgresql",
    pb.ORIGIN_KIND_MYSQL: "databases.mysql",
    pb.ORIGIN_KIND_IMAP: "mailbox",
    pb.ORIGIN_KIND_GIT: "git",
    pb.ORIGIN_KIND_GIT_OVER_HTTP: "git",
}


class Fetcher(FetcherServiceServicer):
    def Fetch(
        self, request_iterator: Iterator[pb.FetchRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.FetchResponse]:
        reading = _begin(next(request_iterator).origin)
        reading.known.update(stamp for request in request_iterator for stamp in request.stamps)
        with _noting_failure(reading.ending):
            yield from (pb.FetchResponse(items=each) for each in transfer.in_messages(_fetched(reading)))
        yield pb.FetchResponse(ending=reading.ending)

    def Measure(self, request: pb.MeasureRequest, context: grpc.ServicerContext) -> pb.MeasureResponse:
        reading, reply = _begin(request.origin), pb.MeasureResponse()
        with _noting_failure(reading.ending):
            for kind, size in _source(reading).sizes(reading):
                reply.kinds[kind].files += 1
                reply.kinds[kind].bytes += size
        reply.ending.CopyFrom(reading.ending)
        return reply


def _source(reading: Reading) -> Source:
    return importlib.import_module(f"{__package__}.{_MODULES[reading.origin.kind]}")


def _begin(origin: pb.Origin) -> Reading:
    def pinned(host: str, port: object, *_: Any, **__: Any) -> list[Any]:
        """The sandbox has no resolver, and a redirect must lead nowhere."""
        if (host, str(port)) != (origin.host, str(origin.port)):
            raise Failed(pb.FETCH_FAILURE_ELSEWHERE)
        tcp = (socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "")
        return [(*tcp, (address, origin.port)) for address in origin.addresses]

    socket.getaddrinfo = pinned  # type: ignore[assignment]
    if not origin.ca_pem:
        return Reading(origin, Path(certifi.where()))
    ca_file = Path(tempfile.gettempdir(), "ca.pem")
    ca_file.write_text(origin.ca_pem)
    return Reading(origin, ca_file)


def _fetched(reading: Reading) -> Iterator[pb.Fetched]:
    for file in _source(reading).files(reading):
        entry = FileEntry(path=os.fsencode(file.path), modified_seconds=file.modified, type=file.type)
        is_known = not file.type and file.stamp in reading.known
        yield pb.Fetched(item=FileItem(entry=entry), stamp=file.stamp, is_known=is_known)
        for chunk in () if is_known else file.chunks:
            for start in range(0, len(chunk), CHUNK_BYTES):
                yield pb.Fetched(item=FileItem(chunk=chunk[start : start + CHUNK_BYTES]))


@contextlib.contextmanager
def _noting_failure(ending: pb.FetchEnding) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Libraries wrap one another's errors, and the innermost says the most.
        codes = filter(None, map(_code_of, reversed(list(_causes(error)))))
        ending.failure = next(codes, pb.FETCH_FAILURE_UNFORESEEN)
        ending.trace = rpc.safe_trace(error)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _code_of(error: BaseException) -> pb.FetchFailure.ValueType | None:
    match error:
        case Failed():
            return error.code
        case ssl.SSLCertVerificationError():
            return pb.FETCH_FAILURE_CERTIFICATE
        case ssl.SSLError(reason="WRONG_VERSION_NUMBER" | "RECORD_LAYER_FAILURE"):
            return pb.FETCH_FAILURE_NO_TLS
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return pb.FETCH_FAILURE_NO_ROOM
        case OSError():
            return pb.FETCH_FAILURE_UNREACHABLE
    return None
