from collections.abc import Iterator
from pathlib import Path

import grpc

from scrubgate import rpc
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, Failure
from scrubgate.v1.media_pb2 import ReadRequest, ReadResponse
from scrubgate.v1.media_pb2_grpc import MediaServiceServicer, add_MediaServiceServicer_to_server


class _Media(MediaServiceServicer):
    def Read(
        self, request_iterator: Iterator[ReadRequest], context: grpc.ServicerContext
    ) -> Iterator[ReadResponse]:
        context.abort(grpc.StatusCode.ABORTED, Failure.Name(FAILURE_UNSUPPORTED_FORMAT))


def serve(home: Path) -> None:
    rpc.serve(home, lambda server: add_MediaServiceServicer_to_server(_Media(), server))
