"""Starts a job's services and follows the job to its end."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from scrubgate import custody, model_store, storage, transfer
from scrubgate.claim import MODELS_BY_MODE, Claim
from scrubgate.cli.buckets import Take, as_place
from scrubgate.cli.claim_files import Order
from scrubgate.cli.terminal import progress_bar, warn
from scrubgate.deletion import kept_list
from scrubgate.errors import JobFailure
from scrubgate.job_session import JobSession
from scrubgate.launcher import process
from scrubgate.launcher.plan import JobServices, Plan
from scrubgate.map_store import MapStore, Stored
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import Explained, Mode, RunRequest, RunResponse

_RECORDINGS = (
    *(".wav", ".mp3", ".flac", ".m4a", ".aac", ".ogg", ".oga", ".opus"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm"),
)


def run_job(
    mode: Mode.ValueType,
    order: Order,
    deal: custody.Deal,
    source: Path | storage.Place,
    staging: Path | None = None,
    on_explained: Callable[[Explained], None] = lambda explained: None,
    launcher: str = "process",
    take: Take | None = None,
) -> dict[str, Any]:
    """Without `staging` the job only looks. With `take`, the output goes there and not into `staging`."""
    place = as_place(source)
    maps = MapStore(deal.folder, deal.data_key) if deal.folder else None
    version, parts = maps.read() if maps else Stored()
    plan = Plan(models=_fetched_models(order.claim))
    _fetch_speech_model(place)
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
    on_disk = source if isinstance(source, Path) and launcher == "process" and not take else None
    with progress_bar() as show:

        def on_reply(reply: RunResponse) -> None:
            if reply.HasField("progress"):
                show(reply.progress.phase, reply.progress.done_bytes, reply.progress.total_bytes)
            elif reply.HasField("explained"):
                on_explained(reply.explained)

        show("Starting the services", 0, 0)
        launch = _launch_containers if launcher == "docker" else process.launch
        starting = (
            process.launch_on(on_disk, staging, plan)
            if on_disk
            else launch(request.job_id, plan, signs=staging is not None)
        )
        with starting as services, JobSession(services) as session:
            if not on_disk:
                session.put(_shown(storage.items_of(place), "Reading the source", show))
            if parts:
                session.put_map(parts)
            del parts
            result = session.run(request, on_reply)
            if staging and not on_disk:
                output = _shown(session.take(), "Writing OUT", show)
                take(output) if take else transfer.write_items(output, staging)
    if maps and staging:
        maps.commit(staging, version)
    return result


def _shown(
    items: Iterable[FileItem], phase: str, show: Callable[[str, int, int], None]
) -> Iterator[FileItem]:
    done = 0
    for item in items:
        show(phase, done := done + len(item.chunk), 0)
        yield item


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


def _fetch_speech_model(source: storage.Place) -> None:
    """Goes by names, since no file may be opened outside the sandbox."""
    folder = model_store.default_folder()
    if not model_store.missing(folder, [model_store.SPEECH]):
        return
    if any(entry.path.lower().endswith(_RECORDINGS) for entry in source.entries()):
        try:
            model_store.fetch(folder, [model_store.SPEECH])
        except model_store.ModelError as error:
            warn(f"Going on without the speech model, so recordings will be held. {error}")
