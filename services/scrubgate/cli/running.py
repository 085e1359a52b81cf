"""Starts a job's services and follows the job to its end."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from scrubgate import custody, model_store, transfer
from scrubgate.claim import MODELS_BY_MODE, Claim
from scrubgate.cli.claim_files import Order
from scrubgate.cli.terminal import progress_bar, warn
from scrubgate.deletion import kept_list
from scrubgate.errors import JobFailure
from scrubgate.job_session import JobSession
from scrubgate.launcher import process
from scrubgate.launcher.plan import JobServices, Plan
from scrubgate.map_store import MapStore, Stored
from scrubgate.source_tree import entries_of
from scrubgate.v1.orchestrator_pb2 import Explained, Mode, RunRequest, RunResponse

_RECORDINGS = (
    *(".wav", ".mp3", ".flac", ".m4a", ".aac", ".ogg", ".oga", ".opus"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm"),
)


def run_job(
    mode: Mode.ValueType,
    order: Order,
    deal: custody.Deal,
    source: Path,
    staging: Path | None = None,
    on_explained: Callable[[Explained], None] = lambda explained: None,
    launcher: str = "process",
) -> dict[str, Any]:
    """Without `staging` the job only looks."""
    maps = MapStore(deal.folder, deal.data_key) if deal.folder else None
    version, parts = maps.read() if maps else Stored()
    plan = Plan(models=_fetched_models(order.claim))
    _fetch_speech_model(source)
    request = RunRequest(
        job_id=secrets.token_hex(16),
        mode=mode,
        claim_json=order.claim.model_dump_json(exclude_unset=True),
        policy_sha256=order.policy_sha256,
        data_key=deal.data_key,
        stand_in_digits=deal.stand_in_digits,
        ephemeral=deal.folder is None,
        keeps_map=maps is not None,
        exclusions=kept_list.read(deal.folder),
        path_key=custody.path_key() if staging else b"",
    )
    in_containers = launcher == "docker"
    with progress_bar() as show:

        def on_reply(reply: RunResponse) -> None:
            if reply.HasField("progress"):
                show(reply.progress.phase, reply.progress.done_bytes, reply.progress.total_bytes)
            elif reply.HasField("explained"):
                on_explained(reply.explained)

        show("Starting the services", 0, 0)
        starting = (
            _launch_containers(request.job_id, plan, signs=staging is not None)
            if in_containers
            else process.launch_on(source, staging, plan)
        )
        with starting as services, JobSession(services) as session:
            if in_containers:
                session.put(transfer.items_of(source))
            if parts:
                session.put_map(parts)
            del parts
            result = session.run(request, on_reply)
            if in_containers and staging:
                transfer.write_items(session.take(), staging)
    if maps and staging:
        maps.commit(staging, version)
    return result


def _launch_containers(job_id: str, plan: Plan, *, signs: bool) -> AbstractContextManager[JobServices]:
    from scrubgate.launcher.docker import DockerLauncher, DockerSettings

    return DockerLauncher(DockerSettings.from_environment(signs=signs))(job_id, plan)


def _fetched_models(claim: Claim) -> tuple[str, ...]:
    """Downloads happen here, outside the sandbox. A profile with a fallback can do without them."""
    aliases: list[str] = []
    for alias in MODELS_BY_MODE[claim.detectors]:
        try:
            model_store.fetch(model_store.default_folder(), [alias])
        except model_store.ModelError as error:
            if not claim.resolved_profile.fallback_allowed:
                raise JobFailure(str(error)) from None
            warn(f"Going on without a large model, so more names will be missed. {error}")
        else:
            aliases.append(alias)
    return tuple(aliases)


def _fetch_speech_model(source: Path) -> None:
    """Goes by names, since no file may be opened outside the sandbox."""
    folder = model_store.default_folder()
    if not model_store.missing(folder, [model_store.SPEECH]):
        return
    if any(entry.path.lower().endswith(_RECORDINGS) for entry in entries_of(source)):
        try:
            model_store.fetch(folder, [model_store.SPEECH])
        except model_store.ModelError as error:
            warn(f"Going on without the speech model, so recordings will be held. {error}")
