import errno
import json
import queue
import sqlite3
import threading
from collections.abc import Iterator

import grpc

from scrubgate import rpc
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.job import Job, Places
from scrubgate.orchestrator.output import FORMAT_VERSION
from scrubgate.v1.orchestrator_pb2 import RunRequest, RunResponse
from scrubgate.v1.orchestrator_pb2_grpc import (
    OrchestratorServiceServicer,
    add_OrchestratorServiceServicer_to_server,
)

_REPLIES_BUFFERED = 256


class _Orchestrator(OrchestratorServiceServicer):
    def __init__(self, places: Places) -> None:
        self._places = places

    def Run(self, request: RunRequest, context: grpc.ServicerContext) -> Iterator[RunResponse]:
        replies: queue.Queue[RunResponse | Exception] = queue.Queue(_REPLIES_BUFFERED)

        def run() -> None:
            try:
                result = Job(self._places, request, replies.put).run()
                replies.put(RunResponse(result_json=json.dumps({"version": FORMAT_VERSION, **result})))
            except Exception as error:
                replies.put(error)

        threading.Thread(target=run, daemon=True).start()
        while isinstance(reply := replies.get(), RunResponse):
            yield reply
            if reply.HasField("result_json"):
                return
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, _sentence_for(reply))


def _sentence_for(error: Exception) -> str:
    match error:
        case JobFailure():
            return error.message
        case sqlite3.OperationalError(sqlite_errorcode=sqlite3.SQLITE_FULL):
            return "The disk for temporary files is full: free some space, or set TMPDIR to a larger one."
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return "The disk that OUT is on is full."
    return f"The job stopped on an internal error ({rpc.safe_trace(error)})."


def serve(places: Places) -> None:
    orchestrator = _Orchestrator(places)
    rpc.serve(
        places.home,
        lambda server: add_OrchestratorServiceServicer_to_server(orchestrator, server),
        calls_others=True,
    )
