"""The sample and release jobs."""

import itertools
from collections.abc import Iterable, Iterator

from deid_engine.report.release import CONSENTS
from scrubgate.desk import sample
from scrubgate.gateway.store import Store
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import MODE_RELEASE, MODE_SAMPLE, MODE_UNSPECIFIED, RunRequest

MODES = {api.JOB_TYPE_SAMPLE: MODE_SAMPLE, api.JOB_TYPE_RELEASE: MODE_RELEASE}


def needs(request: api.SubmitJobRequest) -> dict[str, object]:
    is_release, review = request.type == api.JOB_TYPE_RELEASE, request.review
    has_only_a_key = request.deal.data_key and not (request.claim_json or request.deal.map_upload_ids)
    return {
        "A sample or release job takes the deal's data key, and no claim or map.": (
            request.type not in MODES or has_only_a_key
        ),
        "A release job needs marks, and no other job takes a review.": (
            review.marks_jsonl if is_release else not review.ByteSize()
        ),
        f"The consents are {' and '.join(CONSENTS)}.": CONSENTS.keys() >= set(review.consent),
    }


def run_fields(request: api.SubmitJobRequest) -> RunRequest:
    """Empty for any other job."""
    return RunRequest(
        mode=MODES.get(request.type, MODE_UNSPECIFIED),
        marks=request.review.marks_jsonl,
        consent=request.review.consent,
    )


def source_of(
    request: api.SubmitJobRequest, items: Iterator[FileItem], store: Store, client: str
) -> Iterator[FileItem]:
    """Any other job's is left as it is."""
    if request.type == api.JOB_TYPE_SAMPLE:
        return _the_sample(items)
    if upload_id := request.review.sample_upload_id:
        store.row("uploads", client, upload_id)  # It must be the client's own.
        return itertools.chain(items, _the_sample(store.read_files(upload_id)))
    return items


def _the_sample(items: Iterable[FileItem]) -> Iterator[FileItem]:
    path = b""
    for item in items:
        if (path := item.entry.path or path) == sample.FILE.encode():
            yield item
