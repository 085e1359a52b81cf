"""Pull and quantify jobs."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from grpc import StatusCode

from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.gateway import buckets
from scrubgate.gateway.allowances import Allowances, entries_under
from scrubgate.gateway.attempt import Attempt
from scrubgate.gateway.claims import claim_of
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.workbench import Workbench
from scrubgate.pulling.origin import add_credential, origin_of
from scrubgate.pulling.session import PullSession, plan_for
from scrubgate.quantity import Quantity
from scrubgate.storage import Entry
from scrubgate.storage.folder import entry_of
from scrubgate.storage.streams import files_in
from scrubgate.transfer import file_of
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.fetcher_pb2 import Origin
from scrubgate.v1.files_pb2 import FileItem

TYPES = (api.JOB_TYPE_PULL, api.JOB_TYPE_QUANTIFY)
_FIELDS = {
    api.JOB_TYPE_PULL: {"idempotency_key", "type", "source"},
    api.JOB_TYPE_QUANTIFY: {"idempotency_key", "type", "source", "claim_json", "deal", "cores"},
}


def admit(client: str, request: api.SubmitJobRequest, allowances: Allowances) -> None:
    """Called for every job."""
    given, is_remote = {field.name for field, _ in request.ListFields()}, request.source.HasField("remote")
    needs = {
        "Only a pull or a quantify job reads a remote source.": request.type in TYPES or not is_remote,
        "A pull job needs a remote source.": request.type != api.JOB_TYPE_PULL or is_remote,
        "Only a quantify job takes cores.": request.type == api.JOB_TYPE_QUANTIFY or not request.cores,
        "A pull job takes only its source, and a quantify job also a claim, a deal and cores.": (
            given <= _FIELDS.get(request.type, given)
        ),
    }
    for complaint, is_met in needs.items():
        if not is_met:
            raise Refusal(StatusCode.INVALID_ARGUMENT, complaint)
    if is_remote:
        _allowed_origin(client, request.source.remote, allowances)


def run(bench: Workbench, attempt: Attempt, request: api.SubmitJobRequest) -> api.Finish:
    finish, source = api.Finish(), request.source
    if request.type == api.JOB_TYPE_PULL:
        with _fetcher(bench, attempt, source.remote) as session:
            items = bench.store.within_limits((each.item for each in session.fetch()), finish.source)
            attempt.stored_bytes = bench.store.write_files(
                attempt.client, attempt.job_id, _reporting(items, attempt, finish.source)
            )
        summary: dict[str, Any] = {
            "files": finish.source.files,
            "bytes": finish.source.bytes,
            **session.facts,
        }
    else:
        if source.HasField("remote"):
            with _fetcher(bench, attempt, source.remote) as session:
                quantity = session.measure()
        else:
            quantity = Quantity(_entries(bench, attempt.client, request))
        summary = quantity.summary(claim_of(request).detectors, request.cores or len(os.sched_getaffinity(0)))
        finish.source.CopyFrom(api.Volume(files=summary["files"], bytes=summary["bytes"]))
        bench.keep(attempt, file_of("quantity.json", [json.dumps(summary).encode()]))
    finish.summary_json = json.dumps(summary)
    return finish


def _allowed_origin(client: str, remote: api.Remote, allowances: Allowances) -> Origin:
    try:
        origin = origin_of(remote.url, ca_pem=remote.ca_pem, allows_plaintext=remote.no_tls)
        add_credential(origin, remote.credential)
    except UsageProblem as problem:
        raise Refusal(StatusCode.INVALID_ARGUMENT, problem.message) from None
    allowances.endpoints(client, [f"{origin.host}:{origin.port}"])
    return origin


@contextlib.contextmanager
def _fetcher(bench: Workbench, attempt: Attempt, remote: api.Remote) -> Iterator[PullSession]:
    # The operator's allowances may have changed while the job waited.
    origin = _allowed_origin(attempt.client, remote, bench.allowances)
    with bench.launched(attempt, plan_for(origin)) as services, PullSession(services, origin) as session:
        attempt.begin(session)
        attempt.progress = api.JobProgress(phase="Reading the source")
        try:
            yield session
        except TransientFailure:
            raise
        except JobFailure as failure:
            raise Refusal(StatusCode.NOT_FOUND, failure.message) from None


def _reporting(items: Iterable[FileItem], attempt: Attempt, so_far: api.Volume) -> Iterator[FileItem]:
    for item in items:
        attempt.progress.done_bytes = so_far.bytes
        yield item


def _entries(bench: Workbench, client: str, request: api.SubmitJobRequest) -> Iterator[Entry]:
    """No limit on a source applies: finding out whether one would is what the job is for."""
    source = request.source
    if source.HasField("path"):
        listed = entries_under(bench.allowances.path(client, source.path))
        yield from (entry_of(path, status) for path, _, status in listed)
    elif source.HasField("url"):
        with buckets.opened(
            bench.allowances.sources.place(client, source.url), request.deal.data_key
        ) as place:
            yield from place.entries()
    else:
        for entry, chunks in files_in(bench.store.read_files(source.upload_id or source.job_id)):
            yield entry._replace(size=sum(map(len, chunks)))
