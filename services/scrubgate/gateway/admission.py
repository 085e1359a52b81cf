"""Refuses at once a request that could never run."""

import re

from google.protobuf.message import Message
from grpc import StatusCode

from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate.gateway import deletion, deliveries, pulls, reviews
from scrubgate.gateway.allowances import Allowances
from scrubgate.gateway.buckets import admit_urls
from scrubgate.gateway.claims import claim_of
from scrubgate.gateway.refusal import Refusal
from scrubgate.step_names import MOST_SHARDS
from scrubgate.v1 import gateway_pb2 as api

KEY_BYTES = 32
CLAIM_BYTES = 8 << 20
_IDEMPOTENCY_KEY_CHARS = 256
_MOST_MAPS = 8


def require_known_fields(request: Message) -> None:
    size = request.ByteSize()
    request.DiscardUnknownFields()
    if request.ByteSize() != size:
        raise Refusal(StatusCode.INVALID_ARGUMENT, "The request has a field that this gateway does not know.")


def admit(client: str, request: api.SubmitJobRequest, allowances: Allowances) -> None:
    require_known_fields(request)
    is_scrub = request.type == api.JOB_TYPE_SCRUB
    for_scrubs = request.claim_json or request.policy_sha256 or request.path_key or request.deal.ByteSize()
    needs = {
        f"The idempotency key needs 1 to {_IDEMPOTENCY_KEY_CHARS} characters.": (
            0 < len(request.idempotency_key) <= _IDEMPOTENCY_KEY_CHARS
        ),
        "The job's type is not one that this gateway knows.": request.type in api.JobType.values()[1:],
        "The job needs a source.": request.source.WhichOneof("place") or request.type == api.JOB_TYPE_SHRED,
        "A manifest job takes no claim and no keys.": request.type != api.JOB_TYPE_MANIFEST or not for_scrubs,
        f"The data key must be {KEY_BYTES} bytes.": len(request.deal.data_key) in (0, KEY_BYTES),
        "Only a deal with a data key can keep a map.": request.deal.data_key or not request.deal.keeps_map,
        f"A job takes at most {_MOST_MAPS} maps, and only with keeps_map.": (
            len(request.deal.map_upload_ids) <= _MOST_MAPS * request.deal.keeps_map
        ),
        f"The path key must be {KEY_BYTES} bytes.": len(request.path_key) in (0, KEY_BYTES),
        f"Only a scrub job has shards, and at most {MOST_SHARDS:,}.": request.shards
        <= (MOST_SHARDS if is_scrub else 1),
        "Stand-ins have 16 or 10 digits.": request.deal.stand_in_digits in (0, *DIGIT_CHOICES),
        "The policy's hash must be 64 lower-case hex digits.": (
            re.fullmatch("([0-9a-f]{64})?", request.policy_sha256)
        ),
        f"The claim is larger than {CLAIM_BYTES >> 20} MiB.": len(request.claim_json.encode()) <= CLAIM_BYTES,
        **deletion.needs(request),
        **deliveries.needs(request),
        **reviews.needs(request),
    }
    for complaint, is_met in needs.items():
        if not is_met:
            raise Refusal(StatusCode.INVALID_ARGUMENT, complaint)
    pulls.admit(client, request, allowances)
    allowances.endpoints(client, request.hosts)
    admit_urls(client, request, allowances.sources, allowances.outs)
    if request.source.HasField("path"):
        allowances.path(client, request.source.path)
    claim = claim_of(request)
    if problem := claim.certificate_problem():
        raise Refusal(StatusCode.INVALID_ARGUMENT, problem)
    if claim.resolved_profile.draws and request.deal.data_key and not request.deal.keeps_map:
        raise Refusal(
            StatusCode.INVALID_ARGUMENT,
            "Random stand-ins and realistic surrogates need keeps_map, or no data key.",
        )
