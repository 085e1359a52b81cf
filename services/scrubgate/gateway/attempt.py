"""One try at one job, as the queue follows it."""

import threading
from dataclasses import dataclass, field

from scrubgate.pulling.session import PullSession
from scrubgate.steps.driver import Session
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.orchestrator_pb2 import RunResponse

_RETRYABLE = (
    api.JOB_ERROR_CODE_QUOTA_EXCEEDED,
    api.JOB_ERROR_CODE_UNAVAILABLE,
    api.JOB_ERROR_CODE_INTERRUPTED,
)


class AttemptFailure(Exception):
    def __init__(self, code: api.JobErrorCode.ValueType, message: str) -> None:
        super().__init__(message)
        self.error = api.JobError(code=code, message=message, retryable=code in _RETRYABLE)


@dataclass
class Attempt:
    job_id: str
    client: str
    number: int
    progress: api.JobProgress = field(default_factory=lambda: api.JobProgress(phase="Starting the services"))
    has_begun: bool = False  # Until then, nothing that fails has seen the client's files.
    is_under_way: bool = False  # The orchestrator has replied.
    stored_bytes: int = 0
    stopped: threading.Event = field(default_factory=threading.Event)
    session: Session | PullSession | None = None

    def stop(self) -> None:
        self.stopped.set()
        if self.session:
            self.session.cancel()

    def begin(self, session: Session | PullSession) -> None:
        self.session, self.has_begun = session, True
        if self.stopped.is_set():
            session.cancel()

    def note(self, reply: RunResponse) -> None:
        self.is_under_way = True
        if reply.HasField("progress"):
            now = reply.progress
            self.progress = api.JobProgress(
                phase=now.phase, done_bytes=now.done_bytes, total_bytes=now.total_bytes
            )

    @property
    def launch_id(self) -> str:
        """A launcher may still be removing the services of an attempt that a crash cut short."""
        return f"{(int(self.job_id, 16) + self.number - 1) % (1 << 128):032x}"
