"""Many rows to a child, and one to a child if that one dies."""

import json
import pickle
from collections.abc import Callable, Iterable, Iterator

from google.protobuf.message import DecodeError
from google.protobuf.wrappers_pb2 import BytesValue

from scrubgate.mail_rows import Limits, Rejection
from scrubgate.parser.corpus.rows import Row, parsed, rejection
from scrubgate.parser.visitors import even_chunks
from scrubgate.sandbox.nursery import Nursery
from scrubgate.wire import FileFailure, in_batches

TASK = "rows"
_BATCH_ROWS = 1000
_BATCH_BYTES = 4 << 20
_SECONDS = 120


def batches_of(rows: Iterable[Row]) -> Iterator[list[Row]]:
    return in_batches(rows, lambda row: len(row.data), _BATCH_BYTES, _BATCH_ROWS)


def replies_to(batch: list[Row], nursery: Nursery) -> list[bytes]:
    # Only the child unpickles.
    requests = (BytesValue(value=chunk) for chunk in even_chunks([pickle.dumps(batch)]))
    try:
        return [
            BytesValue.FromString(reply).value
            for _, reply in zip(batch, nursery.run(TASK, requests, _SECONDS), strict=True)
        ]
    except (FileFailure, ValueError, DecodeError):
        if len(batch) > 1:
            return [reply for row in batch for reply in replies_to([row], nursery)]
        return [_encoded(rejection(batch[0].digest(), Rejection.PARSER_CRASHED))]


def answer(limits: Limits, requests: Iterator[BytesValue], send: Callable[[BytesValue], None]) -> None:
    for row in pickle.loads(b"".join(request.value for request in requests)):
        send(BytesValue(value=_encoded(parsed(row, limits))))


def _encoded(reply: dict[str, object]) -> bytes:
    return json.dumps(reply, ensure_ascii=False).encode()
