"""MP4, MOV, Matroska and WebM."""

import re
from collections.abc import Iterator

from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure, Segment

_MATROSKA = b"\x1a\x45\xdf\xa3"
_MOV = re.compile(rb"(?s)\0\0\0.ftyp")


def resembles(source: Source, head: bytes) -> bool:
    return head.startswith(_MATROSKA) or bool(_MOV.match(head))


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    import av

    from scrubgate.recheck.readers.video.bare import require_bare
    from scrubgate.recheck.readers.video.viewing import readings_of

    name = "matroska" if source.file.read(4) == _MATROSKA else "mov"

    def opened() -> av.container.InputContainer:
        source.file.seek(0)
        return av.open(source.file, "r", name, metadata_errors="replace")

    try:
        require_bare(opened, source.file)
        yield from readings_of(opened)
    except av.FFmpegError:
        raise FileFailure(FAILURE_MALFORMED) from None
