"""The scrub job, and those that read its output: manifest, sample and release."""

import functools
import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator
from typing import Any

from deid_engine.report import manifest
from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate import model_store, transfer
from scrubgate.claim import MODELS_BY_MODE, Claim
from scrubgate.gateway import buckets, reviews
from scrubgate.gateway.admission import KEY_BYTES
from scrubgate.gateway.attempt import Attempt, AttemptFailure
from scrubgate.gateway.claims import claim_of
from scrubgate.gateway.workbench import Workbench
from scrubgate.launcher.pins import resolve
from scrubgate.launcher.plan import Plan
from scrubgate.steps.driver import SteppedSession
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.orchestrator_pb2 import MODE_MANIFEST, MODE_SCRUB, RunRequest

_REPORT = f"clean/{manifest.REPORT_FOLDER}/"
_ENVELOPE = (_REPORT + manifest.ENVELOPE_FILE).encode()
_MANIFESTS = (manifest.MANIFEST_FILE.encode(), (_REPORT + manifest.MANIFEST_FILE).encode())
_ENVELOPE_BYTES = 1 << 20


def run(bench: Workbench, attempt: Attempt, request: api.SubmitJobRequest) -> api.Finish:
    is_scrub, claim, client = request.type == api.JOB_TYPE_SCRUB, claim_of(request), attempt.client
    pins = resolve(bench.allowances.endpoints(client, request.hosts))
    source = reviews.source_of(request, bench.source(client, request), bench.store, client)
    plan = Plan(models=_models(bench, claim) if is_scrub else (), pins=pins)
    run_request = _run_request(attempt.job_id, request, claim)
    run_request.MergeFrom(reviews.run_fields(request))
    finish = api.Finish(path_key=b"" if request.path_key or not is_scrub else run_request.path_key)
    with (
        buckets.keeping(
            bench.out(client, request), attempt.job_id, functools.partial(bench.keep, attempt)
        ) as keep,
        bench.session(attempt, plan, request.shards or 1) as session,
    ):
        if is_scrub and isinstance(session, SteppedSession):
            # A pod can reach no other bucket, so the gateway carries those files itself.
            session.source, session.out = (
                url if url.startswith("s3://") else None for url in (request.source.url, request.out_url)
            )
        if not (isinstance(session, SteppedSession) and session.source):
            session.put(source)
        for upload_id in request.deal.map_upload_ids:
            session.put_map(bench.map_parts(client, upload_id))
        result = session.run(run_request, attempt.note, bench.shelf(attempt, request) if is_scrub else None)
        keep(_noting_proof(session.take(), finish))
    finish.MergeFrom(_scrub_counts(result, finish.envelope_json) if is_scrub else _manifest_counts(result))
    return finish


def _models(bench: Workbench, claim: Claim) -> tuple[str, ...]:
    """A profile with a fallback can do without the large ones. The gateway downloads nothing."""
    wanted = MODELS_BY_MODE[claim.detectors]
    missing = model_store.missing(bench.model_folder, wanted) if bench.model_folder else []
    if missing and not claim.resolved_profile.fallback_allowed:
        message = "A model is missing: the gateway's operator must run `scrubgate models fetch`."
        raise AttemptFailure(api.JOB_ERROR_CODE_MISCONFIGURED, message)
    return tuple(alias.value for alias in wanted if alias not in missing)


def _run_request(job_id: str, request: api.SubmitJobRequest, claim: Claim) -> RunRequest:
    return RunRequest(
        job_id=job_id,
        mode=MODE_SCRUB if request.type == api.JOB_TYPE_SCRUB else MODE_MANIFEST,
        claim_json=claim.model_dump_json(exclude_unset=True),
        policy_sha256=request.policy_sha256,
        data_key=request.deal.data_key or secrets.token_bytes(KEY_BYTES),
        stand_in_digits=request.deal.stand_in_digits or DIGIT_CHOICES[0],
        ephemeral=not request.deal.data_key,
        keeps_map=request.deal.keeps_map,
        exclusions=request.deal.exclusions,
        path_key=request.path_key or secrets.token_bytes(KEY_BYTES),
    )


def _noting_proof(items: Iterable[FileItem], finish: api.Finish) -> Iterator[FileItem]:
    path, envelope, manifest_hash = b"", b"", hashlib.sha256()
    for item in items:
        if item.HasField("entry"):
            path = item.entry.path
        elif path in _MANIFESTS:
            manifest_hash.update(item.chunk)
        elif path == _ENVELOPE and len(envelope := envelope + item.chunk) > _ENVELOPE_BYTES:
            raise transfer.InvalidStream("its envelope is too large")
        yield item
    finish.envelope_json, finish.manifest_sha256 = envelope.decode(), manifest_hash.hexdigest()


def _scrub_counts(result: dict[str, Any], envelope_json: str) -> api.Finish:
    report = json.loads(json.loads(envelope_json)["payload"])
    return api.Finish(
        source=_volume(result["source"]),
        shipped=_volume(result["shipped"]),
        held=_volume(result["held"]),
        held_files=result["holds"]["files"],
        held_parts=result["holds"]["parts"],
        held_records=result["holds"]["records"],
        removed=result["removed"],
        merkle_root=report["provenance"]["manifest"]["merkleRoot"],
        summary_json=json.dumps(result),
    )


def _manifest_counts(result: dict[str, Any]) -> api.Finish:
    return api.Finish(
        shipped=_volume(result),
        merkle_root=result["merkle_root"],
        release_json=result.get("release_json", ""),
    )


def _volume(counts: dict[str, int]) -> api.Volume:
    return api.Volume(files=counts["files"], bytes=counts["bytes"])
