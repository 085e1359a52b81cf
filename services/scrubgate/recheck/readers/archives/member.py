from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from scrubgate.v1 import common_pb2
from scrubgate.wire import CHUNK_BYTES, FileFailure


class Member(NamedTuple):
    path: str
    chunks: Iterable[bytes] | None  # Lazy. None for a folder.


def stretch(file: IO[bytes], start: int, size: int) -> Iterator[bytes]:
    for position in range(start, start + size, CHUNK_BYTES):
        file.seek(position)
        wanted = min(CHUNK_BYTES, start + size - position)
        chunk = file.read(wanted)
        require(len(chunk) == wanted)
        yield chunk


def require(is_as_written: bool) -> None:
    if not is_as_written:
        raise FileFailure(common_pb2.FAILURE_MALFORMED)
