"""What both ends of a stream agree on: sizes, failures and the columnar batch."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple, TypeVar

from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import Failure, Role

_Thing = TypeVar("_Thing")

CHUNK_BYTES = 1 << 20
MAX_MESSAGE_BYTES = 32 << 20
MAX_SEGMENT_CHARS = 1 << 16
BATCH_CHARS = 1 << 16
BATCH_SEGMENTS = 4096


class FileFailure(Exception):
    """A worker cannot handle this file. It carries a code and never any text."""

    def __init__(self, code: Failure.ValueType) -> None:
        super().__init__(Failure.Name(code))
        self.code = code


class Hint(NamedTuple):
    role: Role.ValueType
    label: str = ""
    path: str = ""
    kind: str = ""


class Segment(NamedTuple):
    text: str
    hint: Hint
    record: int = 0

    def __repr__(self) -> str:
        return f"Segment({len(self.text)} characters, record={self.record})"


def pack(segments: Iterable[Segment]) -> common_pb2.SegmentBatch:
    rows = list(segments)
    return pack_columns([row.text for row in rows], [row.hint for row in rows], [row.record for row in rows])


def pack_columns(texts: list[str], hints: list[Hint], records: list[int]) -> common_pb2.SegmentBatch:
    numbers = {hint: number for number, hint in enumerate(dict.fromkeys(hints))}
    return common_pb2.SegmentBatch(
        hint_table=[common_pb2.Hint(**hint._asdict()) for hint in numbers],
        texts=texts,
        hints=list(map(numbers.__getitem__, hints)),
        records=records,
    )


def hints_of(untrusted_batch: common_pb2.SegmentBatch) -> list[Hint]:
    """One for each text. The batch's columns are checked against one another."""
    table = [Hint(hint.role, hint.label, hint.path, hint.kind) for hint in untrusted_batch.hint_table]
    numbers = untrusted_batch.hints[:]
    is_even = len(untrusted_batch.texts) == len(numbers) == len(untrusted_batch.records)
    is_even &= {len(untrusted_batch.people), len(untrusted_batch.clocks)} <= {0, len(numbers)}
    if not is_even or max(numbers, default=-1) >= len(table):
        raise FileFailure(common_pb2.FAILURE_CRASHED)
    return list(map(table.__getitem__, numbers))


def unpack(untrusted_batch: common_pb2.SegmentBatch) -> list[Segment]:
    return list(map(Segment, untrusted_batch.texts, hints_of(untrusted_batch), untrusted_batch.records))


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK_BYTES), b"")


def chunks_in(file: IO[bytes], extent: range) -> Iterator[bytes]:
    """Others may use the file between two of them."""
    for position in extent[::CHUNK_BYTES]:
        file.seek(position)
        yield file.read(min(CHUNK_BYTES, extent.stop - position))


def in_batches(
    things: Iterable[_Thing], size_of: Callable[[_Thing], int], full_size: int, most: int | None = None
) -> Iterator[list[_Thing]]:
    """A batch goes as soon as it is full, so its last thing may take it past `full_size`."""
    batch: list[_Thing] = []
    size = 0
    for thing in things:
        batch.append(thing)
        size += size_of(thing)
        if size >= full_size or len(batch) == most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
