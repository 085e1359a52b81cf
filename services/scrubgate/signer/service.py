"""Signs a report, a release or a delivery, and nothing that their closed schemas would not hold."""

import grpc

from deid_engine.report import envelope, schema
from scrubgate.v1.signer_pb2 import PublicKeyRequest, PublicKeyResponse, SignRequest, SignResponse
from scrubgate.v1.signer_pb2_grpc import SignerServiceServicer


class Signer(SignerServiceServicer):
    def __init__(self, seed: bytes) -> None:
        self._seed = seed

    def Sign(self, request: SignRequest, context: grpc.ServicerContext) -> SignResponse:
        try:
            schema.parse_any(request.report_json)
        except schema.InvalidReport as problem:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(problem))
        return SignResponse(envelope_json=envelope.seal(request.report_json, self._seed))

    def PublicKey(self, request: PublicKeyRequest, context: grpc.ServicerContext) -> PublicKeyResponse:
        return PublicKeyResponse(public_key=envelope.public_key_of(self._seed))
