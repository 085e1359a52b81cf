"""What both ends of a stream agree on: sizes, failures and the columnar batch."""

from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import Failure, Role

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
    hint_index: dict[Hint, int] = {}
    hints = [hint_index.setdefault(row.hint, len(hint_index)) for row in rows]
    return common_pb2.SegmentBatch(
        hint_table=[common_pb2.Hint(**hint._asdict()) for hint in hint_index],
        texts=[row.text for row in rows],
        hints=hints,
        records=[row.record for row in rows],
    )


def unpack(untrusted_batch: common_pb2.SegmentBatch) -> list[Segment]:
    table = [Hint(hint.role, hint.label, hint.path, hint.kind) for hint in untrusted_batch.hint_table]
    columns = zip(untrusted_batch.texts, untrusted_batch.hints, untrusted_batch.records, strict=True)
    try:
        return [Segment(text, table[hint], record) for text, hint, record in columns]
    except (IndexError, ValueError):
        raise FileFailure(common_pb2.FAILURE_CRASHED) from None


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK_BYTES), b"")
