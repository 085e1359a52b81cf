from collections.abc import Iterator
from pathlib import Path

import grpc

from scrubgate import rpc
from scrubgate.sandbox.nursery import Nursery
from scrubgate.v1.parser_pb2 import (
    ApplyRequest,
    ApplyResponse,
    ExtractRequest,
    ExtractResponse,
    PlantRequest,
    PlantResponse,
)
from scrubgate.v1.parser_pb2_grpc import ParserServiceServicer, add_ParserServiceServicer_to_server


class _Parser(ParserServiceServicer):
    def __init__(self, nursery: Nursery) -> None:
        self._nursery = nursery

    def Extract(
        self, request_iterator: Iterator[ExtractRequest], context: grpc.ServicerContext
    ) -> Iterator[ExtractResponse]:
        return rpc.in_child(self._nursery, "extract", request_iterator, ExtractResponse, context)

    def Apply(
        self, request_iterator: Iterator[ApplyRequest], context: grpc.ServicerContext
    ) -> Iterator[ApplyResponse]:
        return rpc.in_child(self._nursery, "apply", request_iterator, ApplyResponse, context)

    def Plant(
        self, request_iterator: Iterator[PlantRequest], context: grpc.ServicerContext
    ) -> Iterator[PlantResponse]:
        return rpc.in_child(self._nursery, "plant", request_iterator, PlantResponse, context)


def serve(home: Path, nursery: Nursery) -> None:
    rpc.serve(
        home, lambda server: add_ParserServiceServicer_to_server(_Parser(nursery), server), nursery=nursery
    )
