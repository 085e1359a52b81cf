"""The caller's side of a job that runs in steps. It writes the order and starts each step, and no more."""

import contextlib
import dataclasses
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from scrubgate import storage
from scrubgate.claim import Claim
from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.job_session import JobSession
from scrubgate.launcher.plan import Plan, Stage, StageRunner
from scrubgate.shelf import Shelf
from scrubgate.step_names import BADLY_CUT, Step
from scrubgate.steps import cutting
from scrubgate.steps.order import JOBS, Order, WorkArea
from scrubgate.steps.sharing import Portion, shared_out
from scrubgate.storage import Entry, Place
from scrubgate.storage.streams import files_in, store_files
from scrubgate.storage.vault import pull_of
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import MODE_SCRUB, Progress, RunRequest, RunResponse

_BEGUN = "begun"
_ABANDONED_SECONDS = 60 * 86_400
_PHASES = {
    Step.WHOLE: "Running the job",
    Step.SURVEY: "Surveying in {} shards",
    Step.FREEZE: "Freezing the known values",
    Step.REWRITE: "Rewriting in {} shards",
    Step.REPORT: "Writing the report",
}


class SteppedSession(contextlib.AbstractContextManager["SteppedSession"]):
    """Used as a JobSession is. Its work area is gone when the block ends."""

    def __init__(self, vault: Place, run_stage: StageRunner, job_id: str, plan: Plan, shards: int) -> None:
        self.source: str | None = None  # In place of `put`: a place that the steps can read themselves.
        self.out: str | None = None  # A claimed OUT. `take` then gives only what the steps did not write.
        self.admit: Callable[[list[Entry]], None] = lambda entries: None  # May refuse the source.
        self._vault, self._run_stage = vault, run_stage
        self._stage = Stage(job_id, Step.WHOLE, shards, plan, secrets.token_bytes(32))
        self._area = WorkArea(vault, job_id, self._stage.key)
        self._cancelled = threading.Event()
        self._maps = 0
        self._stages: list[Stage] = []

    def __enter__(self) -> "SteppedSession":
        begun = self._vault / _BEGUN
        for abandoned in (
            each for each in begun.entries() if each.modified < time.time() - _ABANDONED_SECONDS
        ):
            self._remove(abandoned.path)
        self._area.root.clear()
        begun.write(self._stage.job_id, [])
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(JobFailure):  # Its key is gone, and a later job removes it.
            self._remove(self._stage.job_id)

    def cancel(self) -> None:
        self._cancelled.set()

    def put(self, source: Iterable[FileItem]) -> None:
        store_files(files_in(source), self._area.source)

    def put_map(self, parts: Sequence[bytes]) -> None:
        self._area.write_map(self._maps, list(parts))
        self._maps += 1

    def run(
        self, request: RunRequest, on_reply: Callable[[RunResponse], None], shelf: Shelf | None = None
    ) -> dict[str, Any]:
        source = self._area.opened_source(self.source, request.data_key)
        self.admit(entries := list(source.entries()))
        findings = shelf.findings if shelf else self._area.findings
        order = Order(1, self._maps, str(findings), self.source, pull_of(source), self.out)
        kept_whole: set[str] = set()
        while True:
            shards = self._share_out(source, entries, request, kept_whole)
            self._area.write_order(order._replace(shards=shards), request)
            self._stages = _stages(self._stage, shards)
            for stage in self._stages:
                on_reply(RunResponse(progress=Progress(phase=_PHASES[stage.step].format(shards))))
                self._run(stage)
                if stage.step is Step.FREEZE and (badly_cut := self._area.result().get(BADLY_CUT)):
                    kept_whole.update(badly_cut)
                    break  # The other files' findings are on the shelf, so little is lost.
            else:
                return self._area.result()

    def take(self) -> Iterator[FileItem]:
        for stage in self._stages:
            for shard in range(stage.shards):
                yield from storage.items_of(self._area.output(stage.step, shard))

    def _run(self, stage: Stage) -> None:
        try:
            self._run_stage(stage, self._cancelled)
        except JobFailure as failure:
            told = self._area.failure(stage.step)
            # An outage that an earlier try met is not why the last one ran out of time or memory.
            is_stale = isinstance(told, TransientFailure) and not isinstance(failure, TransientFailure)
            raise failure if is_stale else told or failure from None

    def _share_out(
        self, source: Place, entries: list[Entry], request: RunRequest, kept_whole: set[str]
    ) -> int:
        claim = Claim.model_validate_json(request.claim_json or "{}")
        has_k = bool(claim.policy and claim.policy.k_anonymity)  # It is enforced over a whole table.

        def cut(entry: Entry, count: int) -> list[Portion]:
            # A column's type depends on all its rows, and a `.log` may be JSON Lines.
            may_be_normalized = claim.normalize and not entry.path.lower().endswith(".mbox")
            is_whole = entry.path in kept_whole or may_be_normalized
            return [Portion(entry)] if is_whole else cutting.cut(source, entry, count, tables_too=not has_k)

        shares = shared_out(entries, self._stage.shards if request.mode == MODE_SCRUB else 1, cut) or [[]]
        for shard, portions in enumerate(shares):
            self._area.write_portions(shard, portions)
        return len(shares)

    def _remove(self, job_id: str) -> None:
        (self._vault / JOBS / job_id).clear()
        (self._vault / _BEGUN).remove([job_id])


Session = JobSession | SteppedSession


def _stages(job: Stage, shards: int) -> list[Stage]:
    if shards == 1:
        return [dataclasses.replace(job, shards=1)]
    without_models = dataclasses.replace(job.plan, models=())
    return [
        dataclasses.replace(job, step=Step.SURVEY, shards=shards),
        dataclasses.replace(job, step=Step.FREEZE, shards=1),
        dataclasses.replace(job, step=Step.REWRITE, shards=shards, plan=without_models),
        dataclasses.replace(job, step=Step.REPORT, shards=1),
    ]
