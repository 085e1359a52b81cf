"""A file's rows and messages, from what the parser has stored of it."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from deid_engine.report.leaves import Fields, Record
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.surveyed import batches_of
from scrubgate.wire import Segment, unpack


def fields_of(store: Store, item: Item, before: int = 0) -> Iterator[tuple[int, Fields]]:
    """By the record's number. The count goes on through the members of an archive."""
    attached: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for part in item.parts:
        attached[part.record].append(("sha256", part.digest.hex()))
    segments: Iterator[Segment] = itertools.chain.from_iterable(map(unpack, batches_of(store, item)))
    last = before
    for number, record in itertools.groupby(
        (each for each in segments if each.record), lambda each: each.record
    ):
        fields = [(each.hint.path or each.hint.label, each.text) for each in record]
        yield (last := before + number), fields + attached[number]
    for part in item.parts:
        for number, inner in () if part.record else fields_of(store, part, last):
            yield (last := number), inner


def records_of(store: Store, item: Item) -> Iterator[Record]:
    return itertools.starmap(Record.of, fields_of(store, item))


def forget(store: Store, item: Item) -> None:
    store.drop(*(each.stream(what) for each in item.family() for what in ("bytes", "segments", "samples")))
