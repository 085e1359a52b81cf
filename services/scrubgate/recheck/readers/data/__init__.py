"""Databases, data files and notebooks."""

from collections.abc import Callable, Iterator

from scrubgate.recheck.readers.data import dump, notebook, settings, sqlite
from scrubgate.recheck.readers.data.values import Values
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.sandbox.arrow import keep_arrow_small
from scrubgate.wire import Segment

_TEXTS = (notebook, dump, settings)


def resembles(source: Source, head: bytes) -> bool:
    return (
        head.startswith(sqlite.MAGIC)
        or _is_parquet(head)
        or any(each.resembles(source, head) for each in _TEXTS)
    )


def _is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1") and b"\0" in head


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    head = source.file.read(1 << 16)
    source.file.seek(0)
    values = Values(source, read_inner)
    if head.startswith(sqlite.MAGIC):
        return sqlite.read(source, values)
    if _is_parquet(head):
        keep_arrow_small()
        from scrubgate.recheck.readers.data import parquet

        return parquet.read(source, values)
    reader: Callable[[Source, Values], Iterator[Segment]]
    reader = next(each.read for each in _TEXTS if each.resembles(source, head))
    return reader(source, values)
