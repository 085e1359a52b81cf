"""What `deliver`, `reconcile` and `trace` share: a deal that exists, and a job that is fed by stream."""

import contextlib
import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from scrubgate import custody, transfer
from scrubgate.cli.terminal import progress_bar
from scrubgate.delivery import keeping, layout, record
from scrubgate.errors import UsageProblem
from scrubgate.job_session import JobSession
from scrubgate.launcher import process
from scrubgate.launcher.plan import JobServices, Plan
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import MODE_DELIVER, DeliveryOrder, Mode, RunRequest, RunResponse


def existing_deal(folder: Path, kek_file: Path | None) -> custody.Deal:
    if not custody.is_a_deal(folder):
        raise UsageProblem(f"{folder} is not a deal: give --deal the folder that the scrub used.")
    return custody.open_deal(folder, kek_file=kek_file)


@contextlib.contextmanager
def finished_job(
    mode: Mode.ValueType,
    files: Iterable[FileItem],
    deal: custody.Deal,
    order: DeliveryOrder | None = None,
    *,
    launcher: str = "process",
    map_parts: Sequence[bytes] = (),
) -> Iterator[tuple[dict[str, Any], Callable[[], Iterator[FileItem]]]]:
    """Gives its answer, and a way to fetch what it wrote."""
    request = RunRequest(
        job_id=secrets.token_hex(16),
        mode=mode,
        data_key=deal.data_key,
        stand_in_digits=deal.stand_in_digits,
        delivery=order,
    )
    records = (
        layout.under(f"{record.FOLDER}/{path.parent.name}", transfer.items_of(path))
        for path in (keeping.marks_in(deal.folder) if deal.folder else ())
    )
    signs = mode == MODE_DELIVER
    starting: contextlib.AbstractContextManager[JobServices]
    if launcher == "docker":
        from scrubgate.launcher.docker import DockerLauncher, DockerSettings

        starting = DockerLauncher(DockerSettings.from_environment(signs=signs))(request.job_id, Plan())
    else:
        starting = process.launch(request.job_id, Plan(), signs=signs)
    with contextlib.ExitStack() as stack:
        with progress_bar() as show:

            def on_reply(reply: RunResponse) -> None:
                if reply.HasField("progress"):
                    show(reply.progress.phase, reply.progress.done_bytes, reply.progress.total_bytes)

            show("Starting the services", 0, 0)
            session = stack.enter_context(JobSession(stack.enter_context(starting)))
            session.put(itertools.chain(layout.under(layout.FILES, files), *records))
            if map_parts:
                session.put_map(map_parts)
            result = session.run(request, on_reply)
        yield result, session.take
