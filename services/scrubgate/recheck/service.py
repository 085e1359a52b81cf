from collections.abc import Iterator
from pathlib import Path

import grpc

from scrubgate import rpc
from scrubgate.sandbox.nursery import Nursery
from scrubgate.v1.recheck_pb2 import CheckRequest, CheckResponse
from scrubgate.v1.recheck_pb2_grpc import RecheckServiceServicer, add_RecheckServiceServicer_to_server


class _Recheck(RecheckServiceServicer):
    def __init__(self, nursery: Nursery) -> None:
        self._nursery = nursery

    def Check(
        self, request_iterator: Iterator[CheckRequest], context: grpc.ServicerContext
    ) -> Iterator[CheckResponse]:
        return rpc.in_child(self._nursery, "check", rpc.unbundled(request_iterator), CheckResponse, context)


def serve(home: Path, nursery: Nursery, rules_hash: str) -> None:
    rpc.serve(
        home,
        lambda server: add_RecheckServiceServicer_to_server(_Recheck(nursery), server),
        rule_hashes={"recheck": rules_hash},
        nursery=nursery,
    )
