"""Reads the claim of a request."""

import json

from grpc import StatusCode
from pydantic import ValidationError

from scrubgate.claim import Claim, without_repeats
from scrubgate.gateway.refusal import Refusal
from scrubgate.v1 import gateway_pb2 as api

_COMPLAINT_CHARS = 500  # It travels in a header.


def claim_of(request: api.SubmitJobRequest) -> Claim:
    text = request.claim_json.removeprefix("\ufeff").strip() or "{}"
    try:
        return Claim.model_validate(json.loads(text, object_pairs_hook=without_repeats))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        reason = f"{place}: {first['msg']}".removeprefix(": ").replace("Value error, ", "")
    except KeyError:
        reason = "a key appears twice"
    except (ValueError, RecursionError):
        reason = "it is not valid JSON"
    printable = reason[:_COMPLAINT_CHARS].encode(errors="replace").decode()
    raise Refusal(StatusCode.INVALID_ARGUMENT, f"The claim cannot be used: {printable}.")
