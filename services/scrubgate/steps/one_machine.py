"""Runs a job's steps one after another, where there is no cluster."""

import contextlib
import functools
import secrets
import threading
from collections.abc import Iterator

from scrubgate.job_session import JobSession
from scrubgate.launcher.plan import JobServices, Launcher, Plan, Stage, StageRunner
from scrubgate.step_names import Step
from scrubgate.steps import courier
from scrubgate.storage import Place


@contextlib.contextmanager
def one_after_another(launch: Launcher, vault: Place) -> Iterator[StageRunner]:
    """Steps with the same plan share their services, since loading the models can take minutes.

    Those of the freeze go when it ends: a process keeps much of the memory that it once had.
    """
    with contextlib.ExitStack() as running:

        @functools.lru_cache(1)
        def services_for(plan: Plan, is_frozen: bool) -> JobServices:
            running.close()
            return running.enter_context(launch(secrets.token_hex(16), plan))

        def run_stage(stage: Stage, cancelled: threading.Event) -> None:
            services = services_for(stage.plan, stage.step in (Step.REWRITE, Step.REPORT))
            for shard in range(stage.shards):
                courier.run(vault, stage.job_id, stage.key, stage.step, shard, services, cancelled)
                with JobSession(services) as session:
                    session.clear()

        yield run_stage
