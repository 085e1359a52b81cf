from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import grpc

from scrubgate import rpc
from scrubgate.media.provenance import has_classifier, model_hashes
from scrubgate.sandbox.nursery import Nursery
from scrubgate.v1.media_pb2 import (
    CleanRequest,
    CleanResponse,
    ReadRequest,
    ReadResponse,
    ShowRequest,
    ShowResponse,
)
from scrubgate.v1.media_pb2_grpc import MediaServiceServicer, add_MediaServiceServicer_to_server


class _Media(MediaServiceServicer):
    def __init__(self, nursery: Nursery) -> None:
        self._nursery = nursery

    def Read(
        self, request_iterator: Iterator[ReadRequest], context: grpc.ServicerContext
    ) -> Iterator[ReadResponse]:
        opening = list(islice(request_iterator, 2))
        task = f"read_{opening[-1].settings.format}"
        return rpc.in_child(self._nursery, task, chain(opening, request_iterator), ReadResponse, context)

    def Clean(
        self, request_iterator: Iterator[CleanRequest], context: grpc.ServicerContext
    ) -> Iterator[CleanResponse]:
        opening = list(islice(request_iterator, 2))
        task = f"clean_{opening[-1].settings.format}"
        return rpc.in_child(self._nursery, task, chain(opening, request_iterator), CleanResponse, context)

    def Show(
        self, request_iterator: Iterator[ShowRequest], context: grpc.ServicerContext
    ) -> Iterator[ShowResponse]:
        request = next(request_iterator)
        return rpc.in_child(self._nursery, f"show_{request.format}", iter([request]), ShowResponse, context)


def serve(home: Path, nursery: Nursery) -> None:
    rpc.serve(
        home,
        lambda server: add_MediaServiceServicer_to_server(_Media(nursery), server),
        nursery=nursery,
        model_hashes=model_hashes(),
        has_classifier=has_classifier(),
    )
