import gc
import json
import queue
import shutil
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NoReturn

import grpc

from scrubgate import rpc, transfer
from scrubgate.errors import JobFailure, ScratchFull, TransientFailure
from scrubgate.full_disk import is_a_full_disk
from scrubgate.orchestrator.items import Held
from scrubgate.orchestrator.job import Job, Places
from scrubgate.orchestrator.operator_files import FORMAT_VERSION
from scrubgate.orchestrator.received import receive
from scrubgate.orchestrator.shelf import Answers, Shelf
from scrubgate.orchestrator.source import Listed, on_disk
from scrubgate.orchestrator.store import Store
from scrubgate.shelved import Assembly
from scrubgate.v1 import orchestrator_pb2 as pb
from scrubgate.v1.orchestrator_pb2_grpc import (
    OrchestratorServiceServicer,
    add_OrchestratorServiceServicer_to_server,
)
from scrubgate.wire import FileFailure

_REPLIES_BUFFERED = 256


class _Orchestrator(OrchestratorServiceServicer):
    def __init__(self, homes: Path, scratch: Path, source: Path | None, out: Path | None) -> None:
        self._streams_out = out is None
        self._work = scratch / "work"
        self._places = Places(homes, out or self._work / "out")
        self._begin(on_disk(source) if source else [])

    def _begin(self, source: Iterable[Listed]) -> None:
        self._work.mkdir()
        self._places.out.mkdir(exist_ok=True)
        self._store = Store(self._work / "store")
        self._source = source
        self._maps: list[bytes] = []
        self._handed: Answers = queue.SimpleQueue()

    def Put(self, request_iterator: Iterator[pb.PutRequest], context: grpc.ServicerContext) -> pb.PutResponse:
        try:
            self._source = receive((item for each in request_iterator for item in each.items), self._store)
        except Exception as error:
            _abort(context, error)
        return pb.PutResponse()

    def PutMap(
        self, request_iterator: Iterator[pb.PutMapRequest], context: grpc.ServicerContext
    ) -> pb.PutMapResponse:
        self._maps.append(b"".join(each.part for each in request_iterator))
        return pb.PutMapResponse()

    def Hand(
        self, request_iterator: Iterator[pb.HandRequest], context: grpc.ServicerContext
    ) -> pb.HandResponse:
        self._handed.put(Assembly().completed_by(each.shelved for each in request_iterator))
        return pb.HandResponse()

    def Run(self, request: pb.RunRequest, context: grpc.ServicerContext) -> Iterator[pb.RunResponse]:
        replies: queue.Queue[pb.RunResponse | Exception] = queue.Queue(_REPLIES_BUFFERED)

        def run() -> None:
            try:
                shelf = Shelf(replies.put, self._handed) if request.has_shelf else None
                job = Job(self._places, self._store, self._source, request, replies.put, shelf)
                result = job.run(self._maps)
                replies.put(pb.RunResponse(result_json=json.dumps({"version": FORMAT_VERSION, **result})))
            except Exception as error:
                replies.put(error)

        threading.Thread(target=run, daemon=True).start()
        while isinstance(reply := replies.get(), pb.RunResponse):
            yield reply
            if reply.HasField("result_json"):
                return
        # Without a folder to write to, OUT is built among the temporary files.
        _abort(context, ScratchFull() if self._streams_out and is_a_full_disk(reply) else reply)

    def Take(self, request: pb.TakeRequest, context: grpc.ServicerContext) -> Iterator[pb.TakeResponse]:
        try:
            for items in transfer.in_messages(transfer.items_of(self._places.out)):
                yield pb.TakeResponse(items=items)
        except Exception as error:
            _abort(context, error)

    def Clear(self, request: pb.ClearRequest, context: grpc.ServicerContext) -> pb.ClearResponse:
        try:
            self._store.close()
            shutil.rmtree(self._work)
            self._begin([])
        except Exception as error:
            _abort(context, ScratchFull() if is_a_full_disk(error) else error)
        gc.collect()  # A service seldom collects, and the next step needs the memory.
        return pb.ClearResponse()


def _abort(context: grpc.ServicerContext, error: Exception) -> NoReturn:
    is_permanent = isinstance(error, JobFailure) and not isinstance(error, TransientFailure)
    code = grpc.StatusCode.FAILED_PRECONDITION if is_permanent else grpc.StatusCode.ABORTED
    context.abort(code, _sentence_for(error))


def _sentence_for(error: Exception) -> str:
    match error:
        case JobFailure():
            return error.message
        case Held() | FileFailure():
            return f"A service failed where no file can be held for it ({error}); try `scrubgate doctor`."
        case OSError() if is_a_full_disk(error):
            return "The disk that OUT is on is full."
    return f"The job stopped on an internal error ({rpc.safe_trace(error)})."


def serve(home: Path, scratch: Path, source: Path | None, out: Path | None) -> None:
    orchestrator = _Orchestrator(home.parent, scratch, source, out)
    rpc.serve(
        home,
        lambda server: add_OrchestratorServiceServicer_to_server(orchestrator, server),
        calls_others=True,
    )
