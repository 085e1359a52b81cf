"""Databases, data files and notebooks."""

from collections.abc import Iterator

from scrubgate.recheck.readers.data import dump, notebook, settings, sqlite
from scrubgate.recheck.readers.data.values import Values
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.sandbox.arrow import keep_arrow_small
from scrubgate.wire import Segment

_TEXTS = (
    (notebook.resembles, notebook.read),
    (dump.resembles, dump.read),
    (settings.resembles, settings.read),
)


def resembles(source: Source, head: bytes) -> bool:
    return head.startswith(sqlite.MAGIC) or _is_parquet(head) or any(test(source, head) for test, _ in _TEXTS)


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
    return next(reader for test, reader in _TEXTS if test(source, head))(source, values)
