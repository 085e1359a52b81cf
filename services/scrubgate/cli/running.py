"""Starts a job's services and follows the job to its end."""

import contextlib
import secrets
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from scrubgate import custody, kept_exclusions, storage, transfer
from scrubgate.cli.buckets import ClaimedOut, Source
from scrubgate.cli.claim_files import Order
from scrubgate.cli.fetched_models import plan_for
from scrubgate.cli.sessions import Venue
from scrubgate.cli.terminal import progress_bar
from scrubgate.desk import lessons
from scrubgate.job_session import JobSession
from scrubgate.launcher import process
from scrubgate.map_store import MapStore, Stored
from scrubgate.steps.driver import Session
from scrubgate.storage.folder import Folder
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import Explained, Mode, RunRequest, RunResponse

_HERE = Venue()


def run_job(
    mode: Mode.ValueType,
    order: Order,
    deal: custody.Deal,
    source: Source,
    staging: Path | None = None,
    on_explained: Callable[[Explained], None] = lambda explained: None,
    venue: Venue = _HERE,
    out: ClaimedOut | None = None,
) -> dict[str, Any]:
    """Without `staging` the job only looks. With `out`, the output goes there and not into `staging`."""
    location, place = source
    maps = MapStore(deal.folder, deal.data_key) if deal.folder else None
    version, parts = maps.read() if maps else Stored()
    plan = plan_for(order.claim, place, venue)
    request = RunRequest(
        job_id=out.job_id if out else secrets.token_hex(16),
        mode=mode,
        claim_json=lessons.taught(order.claim, deal).model_dump_json(exclude_unset=True),
        policy_sha256=order.policy_sha256,
        data_key=deal.data_key,
        stand_in_digits=deal.stand_in_digits,
        ephemeral=deal.folder is None,
        keeps_map=maps is not None,
        exclusions=kept_exclusions.read(deal.folder),
        path_key=custody.path_key() if staging else b"",
    )
    is_local = venue.launcher == "process" and not (venue.is_stepped or out)
    on_disk = location if is_local and isinstance(location, Path) and isinstance(place, Folder) else None
    with progress_bar() as show:

        def on_reply(reply: RunResponse) -> None:
            if reply.HasField("progress"):
                show(reply.progress.phase, reply.progress.done_bytes, reply.progress.total_bytes)
            elif reply.HasField("explained"):
                on_explained(reply.explained)

        show("Starting the services", 0, 0)
        with contextlib.ExitStack() as stack:
            session: Session
            if venue.is_stepped:
                session = stack.enter_context(venue.stepped(deal, request.job_id, plan))
                session.out = out.url if out else None
                if venue.cluster and not str(location).startswith("s3://"):  # Pods can reach nothing else.
                    session.put(_shown(storage.items_of(place), "Copying the source to the vault", show))
                else:
                    session.source = str(location)
            elif on_disk:
                services = stack.enter_context(process.launch_on(on_disk, staging, plan))
                session = stack.enter_context(JobSession(services))
            else:
                services = stack.enter_context(venue.launch(signs=staging is not None)(request.job_id, plan))
                session = stack.enter_context(JobSession(services))
                session.put(_shown(storage.items_of(place), "Reading the source", show))
            if parts:
                session.put_map(parts)
            del parts
            result = session.run(request, on_reply, venue.shelf(deal) if staging else None)
            if staging and not on_disk:
                output = _shown(session.take(), "Writing OUT", show)
                out.take(output) if out else transfer.write_items(output, staging)
    if maps and staging:
        maps.commit(staging, version)
        lessons.keep_sample(deal, staging)
    return result


def _shown(
    items: Iterable[FileItem], phase: str, show: Callable[[str, int, int], None]
) -> Iterator[FileItem]:
    done = 0
    for item in items:
        show(phase, done := done + len(item.chunk), 0)
        yield item
