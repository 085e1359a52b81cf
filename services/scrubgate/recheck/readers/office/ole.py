"""An OLE package as the parser writes it: one stream, with one file in it."""

import io
import re
from collections.abc import Iterator

import olefile

from scrubgate.recheck.readers.office.package import refuse
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1.common_pb2 import ROLE_PATH
from scrubgate.wire import Hint, Segment

_STREAM = "\x01Ole10Native"
_HEAD = re.compile(rb".{4}\x02\0([^\0]*\0)\1\0\0\x03\0.{4}\1(.{4})", re.DOTALL)
_WORDS = re.compile(rb"[ -~]{5,}|(?:[ -~]\0){4,}")


def read_ole(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    data = source.file.read()
    if not data.startswith(olefile.MAGIC):
        refuse()
    with olefile.OleFileIO(io.BytesIO(data)) as storage:
        stream = storage.openstream(_STREAM).read() if storage.listdir() == [[_STREAM]] else b""
    head = _HEAD.match(stream)
    if not head or head.end() + int.from_bytes(head[2], "little") != len(stream) or stream not in data:
        refuse()
    # Around the stream are only a header, tables of sectors and a directory, all far smaller than a file.
    around = data.replace(stream, b"", 1)
    words = {word.replace(b"\0", b"") for word in _WORDS.findall(around)}
    if words - {b"Root Entry", b"Ole10Native"} or len(around) > 32_768 + len(stream) // 512:
        refuse()
    name = head[1][:-1].decode("cp1252", "replace")
    yield from readings(name, Hint(ROLE_PATH))
    yield from read_inner(source.inner(io.BytesIO(stream[head.end() :]), name))
