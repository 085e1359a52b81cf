"""The signer alone, for a command that signs something and runs no job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import grpc

from scrubgate import rpc, signing_key
from scrubgate.errors import TransientFailure
from scrubgate.launcher.process import launched
from scrubgate.v1.signer_pb2 import SignRequest
from scrubgate.v1.signer_pb2_grpc import SignerServiceStub

_CALL_SECONDS = 60


@contextmanager
def confined_signer() -> Iterator[Callable[[str], str]]:
    """Gives a function from a payload to its envelope."""
    services = {"signer": [signing_key.ensure_key().absolute()]}
    with launched(services) as homes, rpc.connect(homes / "signer") as channel:

        def sign(payload: str) -> str:
            try:
                reply = SignerServiceStub(channel).Sign(
                    SignRequest(report_json=payload), timeout=_CALL_SECONDS
                )
            except grpc.RpcError as error:
                raise TransientFailure(f"The signer did not sign ({error.code().name}): try again.") from None
            return reply.envelope_json

        yield sign
