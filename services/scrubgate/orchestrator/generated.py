"""Files that the job makes itself. They go through the gates like any of the source's."""

from collections.abc import Iterable

from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.workers import holding


def in_memory(name: str, content: bytes, media_type: str = "") -> Item:
    return Item(name=name, read=lambda: iter([content]), size=len(content), media_type=media_type)


def in_the_store(context: Context, name: str, chunks: Iterable[bytes] = ()) -> Item:
    file = Item(name=name, read=lambda: context.store.read(file.stream("clean")))
    for chunk in chunks:
        append(context, file, chunk)
    return file


def append(context: Context, file: Item, chunk: bytes) -> None:
    file.size += len(chunk)
    context.store.append(file.stream("clean"), chunk)


def passes_the_gates(context: Context, file: Item, lookalikes: Lookalikes) -> bool:
    with holding(file):
        for hit in gate_hits(context, file, file.read(), lookalikes):
            context.tally.gate_hits[hit.kind] += 1
            file.hold = hit.reason
    return file.hold is None
