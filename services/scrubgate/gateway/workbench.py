"""What every type of job works with: its services, its source, and the place for its result."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grpc import StatusCode

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.gateway import buckets
from scrubgate.gateway.allowances import Allowances, items_under
from scrubgate.gateway.attempt import Attempt, AttemptFailure
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.store import Store
from scrubgate.job_session import JobSession
from scrubgate.launcher.plan import JobServices, Launcher, Plan, StageRunner
from scrubgate.shelf import Shelf, findings_in
from scrubgate.steps.driver import Session, SteppedSession
from scrubgate.steps.one_machine import one_after_another
from scrubgate.storage import Entry, Place, place_at
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem

_MAP_BYTES = 2 << 30


@dataclass(frozen=True)
class Workbench:
    store: Store
    allowances: Allowances
    launch: Launcher | None  # None if every job goes through `stages`.
    model_folder: Path | None  # None if only the launcher can see it.
    vault: Place | None = None  # Without one, a job's findings and work last only as long as the job.
    stages: StageRunner | None = None

    @contextlib.contextmanager
    def session(self, attempt: Attempt, plan: Plan, shards: int = 1) -> Iterator[Session]:
        with contextlib.ExitStack() as stack:
            session: Session
            if self.launch and shards == 1:
                session = stack.enter_context(JobSession(stack.enter_context(self.launched(attempt, plan))))
            else:
                vault = self._vault(attempt)
                stages = self.stages or stack.enter_context(one_after_another(self._launcher(), vault))
                session = stack.enter_context(SteppedSession(vault, stages, attempt.launch_id, plan, shards))
                session.admit = self._admit_listing
            attempt.begin(session)
            attempt.progress = api.JobProgress(phase="Sending the source")
            yield session

    def _vault(self, attempt: Attempt) -> Place:
        return self.vault or place_at(self.store.work / attempt.job_id)

    def shelf(self, attempt: Attempt, request: api.SubmitJobRequest) -> Shelf | None:
        data_key = request.deal.data_key
        return Shelf(findings_in(self._vault(attempt), data_key)) if data_key else None

    def _admit_listing(self, entries: list[Entry]) -> None:
        self.store.require_size(api.Volume(files=len(entries), bytes=sum(each.size for each in entries)))

    def _launcher(self) -> Launcher:
        if self.launch is None:
            raise JobFailure("This gateway's launcher cannot run a job of this type.")
        return self.launch

    @contextlib.contextmanager
    def launched(self, attempt: Attempt, plan: Plan) -> Iterator[JobServices]:
        with contextlib.ExitStack() as stack:
            try:
                services = stack.enter_context(self._launcher()(attempt.launch_id, plan))
            except TransientFailure as failure:
                raise AttemptFailure(api.JOB_ERROR_CODE_UNAVAILABLE, failure.message) from None
            except JobFailure as failure:
                raise AttemptFailure(api.JOB_ERROR_CODE_MISCONFIGURED, failure.message) from None
            yield services

    def source(self, client: str, request: api.SubmitJobRequest) -> Iterator[FileItem]:
        """The operator's allowances, and where a link leads, may have changed while the job waited."""
        source, data_key = request.source, request.deal.data_key
        if source.HasField("url"):
            place = self.allowances.sources.place(client, source.url)
            return self.store.within_limits(buckets.items_at(place, data_key), api.Volume())
        if source.HasField("path"):
            path = self.allowances.path(client, source.path)
            return self.store.within_limits(items_under(path), api.Volume())
        return self.store.read_files(source.upload_id or source.job_id)

    def out(self, client: str, request: api.SubmitJobRequest) -> Place | None:
        return self.allowances.outs.place(client, request.out_url) if request.out_url else None

    def keep(self, attempt: Attempt, result: Iterable[FileItem]) -> None:
        attempt.progress = api.JobProgress(phase="Storing the result")
        attempt.stored_bytes = self.store.write_files(attempt.client, attempt.job_id, result)

    def map_parts(self, client: str, upload_id: str) -> list[bytes]:
        if self.store.row("uploads", client, upload_id)["bytes"] > _MAP_BYTES:
            raise Refusal(
                StatusCode.OUT_OF_RANGE, f"An identity map may have at most {_MAP_BYTES >> 30} GiB."
            )
        chunks: list[tuple[bytes, bytes]] = []
        path = b""
        for item in self.store.read_files(upload_id):
            path = item.entry.path or path
            chunks.append((path, item.chunk))
        return [chunk for _, chunk in sorted(chunks, key=lambda each: each[0])]
