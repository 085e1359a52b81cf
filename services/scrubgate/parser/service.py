from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import grpc

from scrubgate import rpc
from scrubgate.parser.formats.dicom import is_dicom
from scrubgate.parser.formats.legacy.pst import is_pst
from scrubgate.sandbox.nursery import Nursery
from scrubgate.v1.parser_pb2 import (
    ApplyRequest,
    ApplyResponse,
    ExtractRequest,
    ExtractResponse,
    LayOutRequest,
    LayOutResponse,
    NormalizeRequest,
    NormalizeResponse,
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
        requests = rpc.unbundled(request_iterator)
        opening = list(islice(requests, 2))
        # A child gives up programs before it sees its file, so the one that needs readpst is chosen here.
        head = opening[-1].chunk
        task = "extract_pst" if is_pst(head) else "extract_dicom" if is_dicom(head) else "extract"
        return rpc.in_child(self._nursery, task, chain(opening, requests), ExtractResponse, context)

    def Apply(
        self, request_iterator: Iterator[ApplyRequest], context: grpc.ServicerContext
    ) -> Iterator[ApplyResponse]:
        return rpc.in_child(self._nursery, "apply", rpc.unbundled(request_iterator), ApplyResponse, context)

    def Plant(
        self, request_iterator: Iterator[PlantRequest], context: grpc.ServicerContext
    ) -> Iterator[PlantResponse]:
        return rpc.in_child(self._nursery, "plant", request_iterator, PlantResponse, context)

    def LayOut(
        self, request_iterator: Iterator[LayOutRequest], context: grpc.ServicerContext
    ) -> Iterator[LayOutResponse]:
        return rpc.in_child(self._nursery, "lay_out", request_iterator, LayOutResponse, context)

    def Normalize(
        self, request_iterator: Iterator[NormalizeRequest], context: grpc.ServicerContext
    ) -> Iterator[NormalizeResponse]:
        return rpc.in_child(self._nursery, "normalize", request_iterator, NormalizeResponse, context)


def serve(home: Path, nursery: Nursery) -> None:
    rpc.serve(
        home, lambda server: add_ParserServiceServicer_to_server(_Parser(nursery), server), nursery=nursery
    )
