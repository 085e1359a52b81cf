"""Runs the stored jobs a few at a time, tries again what may yet succeed, and erases what has expired."""

import contextlib
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable

from scrubgate import rpc
from scrubgate.gateway import runner
from scrubgate.gateway.attempt import Attempt, AttemptFailure
from scrubgate.gateway.store import Store
from scrubgate.gateway.telemetry import Metrics, label, log
from scrubgate.gateway.vault import Unreadable
from scrubgate.gateway.workbench import Workbench
from scrubgate.v1 import gateway_pb2 as api

_TICK_SECONDS = 0.5
_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 2, 300
_CRASHES = 10  # A job that was running at this many may be their cause.
_OUTAGE_TRIES, _LONGEST_OUTAGE_BACKOFF_SECONDS = 360, 60  # About six hours.
_OLDEST_OF_EACH_CLIENT = f"""
    SELECT *, min(created) FROM jobs WHERE state = {api.JOB_STATE_QUEUED} AND not_before <= ? GROUP BY client
"""

Outcome = api.Finish | api.JobError


class JobQueue:
    def __init__(self, bench: Workbench, metrics: Metrics, concurrency: int, attempts: int) -> None:
        self._bench = bench
        self._store: Store = bench.store
        self._metrics = metrics
        self._most_failures = attempts
        self._running: dict[str, Attempt] = {}
        self._last_served: dict[str, float] = {}  # By client.
        self.stopping = threading.Event()
        steps = [self._expire, *[self._run_next] * concurrency]
        self._threads = [threading.Thread(target=self._repeat, args=[step], daemon=True) for step in steps]

    def start(self) -> None:
        self._survive(self._store.expire)  # First, since it may be what frees a full disk.
        self._store.change(
            "UPDATE jobs SET state = ?, crashes = crashes + 1 WHERE state = ?",
            *(api.JOB_STATE_QUEUED, api.JOB_STATE_RUNNING),
        )
        for thread in self._threads:
            thread.start()

    def stop(self, seconds: float) -> None:
        """Running jobs go back into the queue, at no cost to their attempts."""
        with self._store.changed:
            self.stopping.set()
            self._store.change(
                "UPDATE jobs SET state = ? WHERE state = ?", api.JOB_STATE_QUEUED, api.JOB_STATE_RUNNING
            )
            attempts = list(self._running.values())
        for attempt in attempts:
            attempt.stop()
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def job(self, client: str, job_id: str) -> api.Job:
        with self._store.changed:
            return self.described(self._store.row("jobs", client, job_id))

    def described(self, row: sqlite3.Row) -> api.Job:
        job = api.Job(id=row["id"], type=row["type"], state=row["state"], attempts=row["attempts"])
        job.create_time.FromNanoseconds(row["created"])
        if row["finished"]:
            job.finish_time.FromNanoseconds(row["finished"])
            job.expire_time.FromNanoseconds(row["expires"])
        with contextlib.suppress(Unreadable):  # One damaged file must not stop a list, or a delete.
            if job.state == api.JOB_STATE_SUCCEEDED:
                job.finish.ParseFromString(b"".join(self._store.vault.read(f"{job.id}.finish")))
            elif job.state in (api.JOB_STATE_QUEUED, api.JOB_STATE_FAILED) and job.attempts:
                job.error.ParseFromString(b"".join(self._store.vault.read(f"{job.id}.error")))
        if job.state == api.JOB_STATE_RUNNING and (attempt := self._running.get(job.id)):
            job.progress.CopyFrom(attempt.progress)
        return job

    def cancel(self, client: str, job_id: str) -> None:
        with self._store.changed:
            row = self._store.row("jobs", client, job_id)
            if not row["finished"]:
                self._finish(row, api.JOB_STATE_CANCELLED)
                self._store.erase_leftovers(job_id)
        self.stop_attempt(job_id)

    def delete(self, client: str, job_id: str) -> None:
        self._store.delete("jobs", client, job_id)
        self.stop_attempt(job_id)

    def stop_attempt(self, job_id: str) -> None:
        if attempt := self._running.get(job_id):
            attempt.stop()

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self.stopping.is_set():
            self._survive(step)

    def _survive(self, step: Callable[[], object]) -> bool:
        """A full disk passes, and must not end the thread."""
        try:
            step()
        except Exception as error:
            log("queue_error", level="error", error=rpc.safe_trace(error))
            self.stopping.wait(_FIRST_BACKOFF_SECONDS)
            return False
        return True

    def _expire(self) -> None:
        if erased := self._store.expire():
            log("expired", jobs=erased["jobs"], uploads=erased["uploads"])
        self.stopping.wait(_TICK_SECONDS)

    def _run_next(self) -> None:
        with self._store.changed:
            rows = [] if self.stopping.is_set() else self._store.query(_OLDEST_OF_EACH_CLIENT, time.time_ns())
            if not rows:
                self._store.changed.wait(_TICK_SECONDS)
                return
            row = self._whose_turn(rows)
            self._last_served[row["client"]] = time.monotonic()
            self._store.change(
                "UPDATE jobs SET state = ?, attempts = attempts + 1 WHERE id = ?",
                *(api.JOB_STATE_RUNNING, row["id"]),
            )
            attempt = self._running[row["id"]] = Attempt(row["id"], row["client"], row["attempts"] + 1)
        log("job_started", job=attempt.job_id, client=attempt.client, attempt=attempt.number)
        with self._metrics.attempt_seconds.labels(label(api.JobType, row["type"])).time():
            outcome = self._outcome(attempt, row["crashes"])
        while not (self._survive(lambda: self._settle(attempt, outcome)) or self.stopping.is_set()):
            pass

    def _whose_turn(self, rows: list[sqlite3.Row]) -> sqlite3.Row:
        """So that one client's backlog cannot take every turn."""
        busy = Counter(attempt.client for attempt in self._running.values())
        return min(
            rows,
            key=lambda row: (busy[row["client"]], self._last_served.get(row["client"], 0), row["created"]),
        )

    def _outcome(self, attempt: Attempt, crashes: int) -> Outcome:
        if crashes >= _CRASHES:
            message = f"The gateway died {_CRASHES} times while this job ran."
            return api.JobError(code=api.JOB_ERROR_CODE_INTERRUPTED, message=message)
        try:
            return runner.run(self._bench, attempt)
        except AttemptFailure as failure:
            error = failure.error
            cause = "see the job" if attempt.has_begun else error.message
        except Exception as fault:
            cause = rpc.safe_trace(fault)
            message = f"The gateway could not run the job ({cause})."
            error = api.JobError(code=api.JOB_ERROR_CODE_INTERNAL, message=message, retryable=True)
        if not attempt.stopped.is_set():
            facts = {"code": api.JobErrorCode.Name(error.code), "retryable": error.retryable, "cause": cause}
            log("attempt_failed", "warning", job=attempt.job_id, **facts)
        return error

    def _settle(self, attempt: Attempt, outcome: Outcome) -> None:
        with self._store.changed:
            # There is no such row if the job was cancelled, deleted or put back meanwhile.
            for row in self._store.query(
                "SELECT * FROM jobs WHERE id = ? AND state = ?", attempt.job_id, api.JOB_STATE_RUNNING
            ):
                if isinstance(outcome, api.Finish):
                    size = self._store.vault.write(f"{row['id']}.finish", [outcome.SerializeToString()])
                    self._finish(row, api.JOB_STATE_SUCCEEDED, size + attempt.stored_bytes)
                else:
                    self._fail(row, outcome)
            if self._running.get(attempt.job_id) is attempt:
                del self._running[attempt.job_id]
            self._store.erase_leftovers(attempt.job_id)

    def _fail(self, row: sqlite3.Row, error: api.JobError) -> None:
        self._store.vault.write(f"{row['id']}.error", [error.SerializeToString()])
        is_an_outage = error.code == api.JOB_ERROR_CODE_UNAVAILABLE  # No fault of the job's.
        if is_an_outage:
            tries = row["attempts"] - row["failures"]
            is_over, seconds = tries >= _OUTAGE_TRIES, min(2**tries, _LONGEST_OUTAGE_BACKOFF_SECONDS)
        else:
            is_over = not error.retryable or row["failures"] + 1 >= self._most_failures
            seconds = min(_FIRST_BACKOFF_SECONDS * 4 ** row["failures"], _LONGEST_BACKOFF_SECONDS)
        if is_over:
            self._finish(row, api.JOB_STATE_FAILED)
            return
        self._store.change(
            "UPDATE jobs SET state = ?, failures = failures + ?, not_before = ? WHERE id = ?",
            *(api.JOB_STATE_QUEUED, not is_an_outage, time.time_ns() + seconds * 10**9, row["id"]),
        )
        self._metrics.retries.inc()

    def _finish(self, row: sqlite3.Row, state: api.JobState.ValueType, stored_bytes: int = 0) -> None:
        self._store.change(
            "UPDATE jobs SET state = ?, failures = failures + ?, stored_bytes = ?, finished = ?, expires = ? "
            "WHERE id = ?",
            *(state, state == api.JOB_STATE_FAILED, stored_bytes),
            *(time.time_ns(), self._store.expiry(), row["id"]),
        )
        self._metrics.finished.labels(label(api.JobType, row["type"]), label(api.JobState, state)).inc()
        log("job_finished", job=row["id"], client=row["client"], state=label(api.JobState, state))
