from collections.abc import Iterator

from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.wire import Segment


def resembles(source: Source, head: bytes) -> bool:
    return False


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    raise NotImplementedError
