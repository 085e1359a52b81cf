"""Runs one shard of one step: it feeds an orchestrator from the vault, and stores what comes back."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator

from deid_engine.report import manifest
from scrubgate import storage
from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.job_session import JobSession
from scrubgate.launcher.plan import JobServices
from scrubgate.shelf import Shelf
from scrubgate.step_names import Step
from scrubgate.steps.order import Order, WorkArea
from scrubgate.steps.sharing import Portion
from scrubgate.storage import EntryType, Place, Unreadable, place_at
from scrubgate.storage.claims import CLEAN
from scrubgate.storage.streams import files_in, store_files
from scrubgate.storage.vault import Replaced, pull_of
from scrubgate.v1.files_pb2 import ENTRY_TYPE_UNREADABLE, FileEntry, FileItem
from scrubgate.v1.orchestrator_pb2 import Cut, RunResponse, Share

_WITH_FILES = (Step.WHOLE, Step.SURVEY, Step.REWRITE)
_REPORT = f"{CLEAN}/{manifest.REPORT_FOLDER}"


def run(
    vault: Place,
    job_id: str,
    key: bytes,
    step: Step,
    index: int,
    services: JobServices,
    cancelled: threading.Event | None = None,
) -> None:
    """A failure's sentence is also left in the vault, for whoever started the job."""
    area = WorkArea(vault, job_id, key)

    def on_reply(_: RunResponse) -> None:
        if cancelled and cancelled.is_set():
            raise TransientFailure("The job was stopped.")

    try:
        with JobSession(services) as session:
            _run(area, session, Share(step=step, shard=index, key=key), on_reply)
    except (JobFailure, UsageProblem) as problem:
        failure = problem if isinstance(problem, JobFailure) else JobFailure(problem.message)
        with contextlib.suppress(JobFailure):
            area.write_failure(step, failure)
        raise failure from None


def _run(area: WorkArea, session: JobSession, share: Share, on_reply: Callable[[RunResponse], None]) -> None:
    order, request = area.order()
    step = Step(share.step)
    portions = area.portions(share.shard) if step in _WITH_FILES else []
    if portions:
        source = area.opened_source(order.source, request.data_key)
        if pull_of(source) != order.pull:
            raise Replaced
        session.put(_items(source, portions))
    for number in range(order.maps if step is not Step.REPORT else 0):
        session.put_map(area.map_parts(number))
    if step is not Step.WHOLE:
        share.shards = order.shards
        share.cuts.extend(
            Cut(path=os.fsencode(each.entry.path), repeated_bytes=each.header_bytes)
            for each in portions
            if each.is_a_piece
        )
        request.share.CopyFrom(share)
    result = session.run(request, on_reply, Shelf(place_at(order.findings), area.handover))
    if step not in (Step.SURVEY, Step.FREEZE):
        _store(session.take(), order, area.output(step, share.shard), request.job_id)
    if order.out and step in (Step.WHOLE, Step.REPORT):
        _remove_strays(place_at(order.out) / CLEAN, area.output(step, share.shard) / _REPORT)
    if step not in (Step.SURVEY, Step.REWRITE):
        area.write_result(result)


def _items(source: Place, portions: list[Portion]) -> Iterator[FileItem]:
    yield from storage.items_of(source, (each.entry for each in portions if not each.is_a_piece))
    for entry, start, end, header_bytes in (each for each in portions if each.is_a_piece):
        path = os.fsencode(entry.path)
        yield FileItem(entry=FileEntry(path=path, modified_seconds=int(entry.modified)))
        try:
            for first, past in ((0, header_bytes), (start, end))[not header_bytes :]:
                yield from (
                    FileItem(chunk=each) for each in source.read(entry.path, first, past, entry.version)
                )
        except Unreadable:
            yield FileItem(entry=FileEntry(path=path, type=ENTRY_TYPE_UNREADABLE))


def _store(items: Iterable[FileItem], order: Order, waiting: Place, job_id: str) -> None:
    """Clean files go straight to a bucket. The report and the deal's things wait for the job's owner."""
    waiting.clear()  # Of an earlier try.
    if order.out is None:
        store_files(files_in(items), waiting)
        return
    others: list[FileItem] = []

    def clean_files() -> Iterator[FileItem]:
        is_clean = False
        for item in items:
            if item.HasField("entry"):
                path = os.fsdecode(item.entry.path)
                is_clean = path.startswith(f"{CLEAN}/") and not manifest.is_proof(
                    path.removeprefix(f"{CLEAN}/")
                )
            if is_clean:
                yield item
            else:
                others.append(item)

    storage.write_files(clean_files(), place_at(order.out), job_id)
    store_files(files_in(others), waiting)


def _remove_strays(clean: Place, report: Place) -> None:
    """A shard's first try may have shipped a file that its second try held."""
    lines = b"".join(report.read(manifest.MANIFEST_FILE)).splitlines(keepends=True)
    listed = {manifest.parse_line(line).path for line in lines}
    clean.remove(
        [each.path for each in clean.entries() if each.type == EntryType.FILE and each.path not in listed]
    )
