"""The caller's side of one job. The command line and the gateway both run jobs through it."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import grpc

from scrubgate import rpc, transfer
from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.plan import JobServices
from scrubgate.shelf import Shelf
from scrubgate.shelved import Assembly, in_pieces
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import (
    ClearRequest,
    HandRequest,
    PutMapRequest,
    PutRequest,
    RunRequest,
    RunResponse,
    TakeRequest,
)
from scrubgate.v1.orchestrator_pb2_grpc import OrchestratorServiceStub


class JobSession(contextlib.AbstractContextManager["JobSession"]):
    def __init__(self, services: JobServices) -> None:
        self._services = services
        self._channel = rpc.connect(services.orchestrator)
        self._orchestrator = OrchestratorServiceStub(self._channel)

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def cancel(self) -> None:
        """From any thread. The call in progress ends in a TransientFailure."""
        self._channel.close()

    def put(self, source: Iterable[FileItem]) -> None:
        # grpc draws requests in a thread of its own, and would turn an error there into a log line.
        errors: list[Exception] = []

        def requests() -> Iterator[PutRequest]:
            try:
                yield from (PutRequest(items=items) for items in transfer.in_messages(source))
            except Exception as error:
                errors.append(error)

        with _as_job_failures():
            self._orchestrator.Put(requests())
        if errors:
            raise errors[0]

    def put_map(self, parts: Sequence[bytes]) -> None:
        with _as_job_failures():
            self._orchestrator.PutMap(PutMapRequest(part=part) for part in parts)

    def run(
        self, request: RunRequest, on_reply: Callable[[RunResponse], None], shelf: Shelf | None = None
    ) -> dict[str, Any]:
        """Gives scrub-report.json, or what the request's mode answers with."""
        services = self._services
        launched = RunRequest(
            launcher=services.launcher,
            image_digests=services.image_digests,
            egress_pinned=services.egress_pinned,
            scan_for_malware=services.scans_for_malware,
            has_shelf=shelf is not None,
        )
        launched.MergeFrom(request)
        assembly = Assembly()
        with _as_job_failures():
            for reply in self._orchestrator.Run(launched):
                if shelf and reply.HasField("shelved"):
                    shelf.put(assembly.completed_by([reply.shelved]))
                elif shelf and reply.HasField("wanted"):
                    found = in_pieces(shelf.get(reply.wanted.names))
                    self._orchestrator.Hand(HandRequest(shelved=each) for each in found)
                else:
                    on_reply(reply)
        result: dict[str, Any] = json.loads(reply.result_json)
        return result

    def take(self) -> Iterator[FileItem]:
        """OUT, with `clean/` in it."""
        with _as_job_failures():
            replies = self._orchestrator.Take(TakeRequest())
            yield from transfer.checked(item for reply in replies for item in reply.items)

    def clear(self) -> None:
        with _as_job_failures():
            self._orchestrator.Clear(ClearRequest())


@contextlib.contextmanager
def _as_job_failures() -> Iterator[None]:
    stopped = TransientFailure("The orchestrator stopped unexpectedly; try `scrubgate doctor`.")
    try:
        yield
    except grpc.RpcError as error:
        if error.code() is grpc.StatusCode.FAILED_PRECONDITION:
            raise JobFailure(str(error.details())) from None
        raise (
            TransientFailure(str(error.details())) if error.code() is grpc.StatusCode.ABORTED else stopped
        ) from None
    except ValueError:  # A closed channel, or a reply that makes no sense.
        raise stopped from None
