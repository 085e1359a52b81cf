"""Sealed objects on their way between an orchestrator and the shelf that its caller keeps."""

from collections.abc import Iterable, Iterator, Mapping

from scrubgate.v1.orchestrator_pb2 import Shelved
from scrubgate.wire import CHUNK_BYTES

FINDINGS, HANDOVER = "findings", "handover"  # The first outlives the job.


def in_pieces(objects: Mapping[str, bytes]) -> Iterator[Shelved]:
    """Small objects share a message."""
    message, size = Shelved(), 0
    for name, content in objects.items():
        for at in range(0, len(content), CHUNK_BYTES):
            chunk = content[at : at + CHUNK_BYTES]
            message.pieces.add(name=name, chunk=chunk, is_last=at + CHUNK_BYTES >= len(content))
            if (size := size + len(chunk)) >= CHUNK_BYTES:
                yield message
                message, size = Shelved(), 0
    if message.pieces:
        yield message


class Assembly:
    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def completed_by(self, messages: Iterable[Shelved]) -> dict[str, bytes]:
        objects = {}
        for piece in (piece for message in messages for piece in message.pieces):
            self._chunks.append(piece.chunk)
            if piece.is_last:
                objects[piece.name] = b"".join(self._chunks)
                self._chunks.clear()
        return objects
