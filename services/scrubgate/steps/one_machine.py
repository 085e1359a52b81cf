"""Runs a job's steps one after another, where there is no cluster."""

import contextlib
import functools
import secrets
import threading
from collections.abc import Iterator

from scrubgate.job_session import JobSession
from scrubgate.launcher.plan import JobServices, Launcher, Plan, Stage, StageRunner
from scrubgate.steps import courier
from scrubgate.storage import Place


@contextlib.contextmanager
def one_after_another(launch: Launcher, vault: Place) -> Iterator[StageRunner]:
    """Steps with the same plan share their services, since loading the models can take minutes."""
    with contextlib.ExitStack() as running:

        @functools.lru_cache(1)
        def services_for(plan: Plan) -> JobServices:
            running.close()
            return running.enter_context(launch(secrets.token_hex(16), plan))

        def run_stage(stage: Stage, cancelled: threading.Event) -> None:
            services = services_for(stage.plan)
            for shard in range(stage.shards):
                courier.run(vault, stage.job_id, stage.key, stage.step, shard, services, cancelled)
                with JobSession(services) as session:
                    session.clear()

        yield run_stage
