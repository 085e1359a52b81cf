"""Lists and cuts up the source, has children parse its rows, and writes their answers to standard output."""

import json
import os
import sys
from functools import partial
from pathlib import Path

from google.protobuf.wrappers_pb2 import BytesValue

from scrubgate.mail_rows import Frame, Limits, SourceKind
from scrubgate.sandbox import frames
from scrubgate.sandbox.child import Task
from scrubgate.sandbox.nursery import Nursery
from scrubgate.sandbox.process import enter, measure, seal


def main(home: Path, kind: SourceKind, source: Path, limits: Limits, max_rows: int | None) -> None:
    enter(home, read=[source])
    from scrubgate.parser.corpus import batches, parquet
    from scrubgate.parser.corpus.sources import Refused, Walk

    nursery = Nursery(
        {
            batches.TASK: Task(partial(batches.answer, limits), BytesValue),
            parquet.TASK: Task(parquet.send_as_lines, BytesValue, read=[source]),
        }
    )
    seal()
    confinement = measure()

    def send(frame: Frame, content: bytes) -> None:
        frames.write_message(sys.stdout.buffer, frame + content)

    walk = Walk(kind, source, nursery, max_rows)
    try:
        for batch in batches.batches_of(walk.rows()):
            for reply in batches.replies_to(batch, nursery):
                send(Frame.ROW, reply)
            send(Frame.PROGRESS, json.dumps([walk.bytes_read, walk.total_bytes]).encode())
    except Refused as refused:
        send(Frame.REFUSAL, json.dumps(refused.reason).encode())
    else:
        is_confined = confinement.seccomp and confinement.landlock_abi > 0
        send(Frame.TRANSPORT, json.dumps({**walk.transport(), "confined": is_confined}).encode())
    frames.write_end(sys.stdout.buffer)
    os._exit(0)


if __name__ == "__main__":
    home, kind, source, *numbers = sys.argv[1:]
    *bounds, max_rows = map(int, numbers)
    main(Path(home), SourceKind(kind), Path(source), Limits(*bounds), max_rows or None)
