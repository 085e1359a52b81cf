"""The real parser service, for the formats that need a confined child of their own."""

import contextlib

import grpc

from scrubgate import rpc
from scrubgate.launcher.process import launched
from scrubgate.v1.common_pb2 import Failure, FileHeader
from scrubgate.v1.parser_pb2 import ExtractRequest, PlantRequest
from scrubgate.v1.parser_pb2_grpc import ParserServiceStub
from scrubgate.wire import CHUNK_BYTES, FileFailure


class ConfinedParser:
    def __init__(self, stub):
        self._stub = stub

    def converted(self, data, seconds=120):
        """The modern form of a legacy file, and the failures that are listed beside it."""
        requests = [ExtractRequest(header=FileHeader(time_limit_seconds=seconds))]
        requests += (
            ExtractRequest(chunk=data[at : at + CHUNK_BYTES]) for at in range(0, len(data), CHUNK_BYTES)
        )
        try:
            replies = list(self._stub.Extract(iter(requests)))
        except grpc.RpcError as error:
            raise FileFailure(Failure.Value(error.details())) from None
        listed = [reply.part_failure for reply in replies if reply.part_failure]
        return b"".join(reply.part_chunk for reply in replies), listed

    def canary(self, name, values):
        request = PlantRequest(
            header=FileHeader(time_limit_seconds=120), format=name, values=values._asdict()
        )
        return b"".join(reply.chunk for reply in self._stub.Plant(iter([request])))


@contextlib.contextmanager
def confined_parser():
    with launched({"parser": []}) as homes, rpc.connect(homes / "parser") as channel:
        yield ConfinedParser(ParserServiceStub(channel))
