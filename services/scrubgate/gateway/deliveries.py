"""The job types that follow a release: deliver, reconcile and trace."""

import itertools
import json
import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from grpc import StatusCode

from deid_engine.lexicon import LONGEST_KEY, fused
from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate import signing_key, trust
from scrubgate.delivery import layout, package, record
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.gateway.attempt import Attempt
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.store import Store
from scrubgate.gateway.workbench import Workbench
from scrubgate.launcher.plan import Plan
from scrubgate.storage import Place
from scrubgate.transfer import file_of
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import MODE_DELIVER, MODE_RECONCILE, MODE_TRACE, DeliveryOrder, RunRequest

MODES = {
    api.JOB_TYPE_DELIVER: MODE_DELIVER,
    api.JOB_TYPE_RECONCILE: MODE_RECONCILE,
    api.JOB_TYPE_TRACE: MODE_TRACE,
}
_PACKAGE_FILE, _MARKED_FILE = "package.tar.age", "marked.json"


def needs(request: api.SubmitJobRequest) -> dict[str, object]:
    """For `admit`: each complaint, and whether there is no cause for it."""
    asked = request.delivery
    delivers, reconciles, traces = (request.type == each for each in MODES)
    if delivers:
        try:
            package.checked_buyer(asked.buyer)
            package.checked_recipient(asked.recipient)
        except UsageProblem as problem:
            raise Refusal(StatusCode.INVALID_ARGUMENT, problem.message) from None
    return {
        "Only a deliver job takes a buyer and a recipient.": delivers or not (asked.buyer or asked.recipient),
        "Only a deliver job takes marked misses, each of 2 to 128 letters or digits.": all(
            delivers and 2 <= len(fused(value)) <= LONGEST_KEY for value in asked.marked_misses
        ),
        "A deliver or trace job needs the deal's data key.": request.deal.data_key
        or not (delivers or traces),
        "A trace job needs the upload of the deal's deliveries.": asked.deliveries_upload_id or not traces,
        "Only a deliver or trace job takes deliveries.": delivers or traces or not asked.deliveries_upload_id,
        "Only a reconcile job proves a record, and it needs both a path and a number.": (
            bool(asked.proved_path) == bool(asked.proved_record) and (reconciles or not asked.proved_path)
        ),
        "A reconcile job takes no keys.": not (reconciles and request.deal.ByteSize()),
        "A deliver, reconcile or trace job takes no claim, path key or host.": request.type not in MODES
        or not (request.claim_json or request.policy_sha256 or request.path_key or request.hosts),
    }


def run(bench: Workbench, attempt: Attempt, request: api.SubmitJobRequest) -> api.Finish:
    source = _fed(bench.store, attempt.client, request, bench.source(attempt.client, request))
    order, out, finish = (
        _run_request(attempt.job_id, request),
        bench.out(attempt.client, request),
        api.Finish(),
    )
    with bench.session(attempt, Plan()) as session:
        session.put(source)
        for upload_id in request.deal.map_upload_ids:
            session.put_map(bench.map_parts(attempt.client, upload_id))
        result = session.run(order, attempt.note)
        bench.keep(attempt, _kept(order, result, session.take, out, finish))
    return finish


def _run_request(job_id: str, request: api.SubmitJobRequest) -> RunRequest:
    asked = request.delivery
    order = DeliveryOrder(
        trust_json=trust.serialize(signing_key.local_trust()),
        trusts_signer=True,
        marked_misses=dict.fromkeys(asked.marked_misses, "high"),
        proved_path=asked.proved_path,
        proved_record=asked.proved_record,
    )
    if request.type == api.JOB_TYPE_DELIVER:
        order.buyer, order.recipient = (
            package.checked_buyer(asked.buyer),
            package.checked_recipient(asked.recipient),
        )
    return RunRequest(
        job_id=job_id,
        mode=MODES[request.type],
        data_key=request.deal.data_key or secrets.token_bytes(),
        stand_in_digits=request.deal.stand_in_digits or DIGIT_CHOICES[0],
        delivery=order,
    )


def _fed(
    store: Store, client: str, request: api.SubmitJobRequest, source: Iterable[FileItem]
) -> Iterator[FileItem]:
    records: Iterable[FileItem] = ()
    if upload_id := request.delivery.deliveries_upload_id:
        store.row("uploads", client, upload_id)
        records = store.read_files(upload_id)
    return itertools.chain(layout.under(layout.FILES, source), layout.under(record.FOLDER, records))


def _kept(
    order: RunRequest,
    result: dict[str, Any],
    take: Callable[[], Iterator[FileItem]],
    out: Place | None,
    finish: api.Finish,
) -> Iterator[FileItem]:
    """The job's result. It fills `finish` in."""
    finish.summary_json = json.dumps(result)
    if order.mode != MODE_DELIVER:
        yield from take()
        return
    delivered = package.split(take, order.delivery.recipient)
    finish.merkle_root, finish.envelope_json = (
        result["merkle_root"],
        delivered.record[record.ENVELOPE_FILE].decode(),
    )
    finish.shipped.files, finish.shipped.bytes = result["files"], result["bytes"]
    for name, content in delivered.record.items():
        yield from file_of(f"{record.FOLDER}/{order.job_id}/{name}", [content])
    yield from file_of(_MARKED_FILE, [json.dumps({"version": 1, **delivered.paths}).encode()])
    if out is None:
        yield from file_of(_PACKAGE_FILE, delivered.package)
    elif not out.write_new(_PACKAGE_FILE, delivered.package):
        raise JobFailure("There is a package at out_url already, and it is never overwritten.")
