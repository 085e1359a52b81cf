"""WAV, MP3, FLAC, M4A and Ogg. Every byte must be sound, or a header that sound needs."""

import re
from collections.abc import Iterator

from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure, Segment

_SIGNATURES = {
    "wav": re.compile(rb"(?s)RIFF....WAVE"),
    # Not Layer I, whose first bytes are UTF-16's mark.
    "mp3": re.compile(rb"ID3[\x02-\x04]\0|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
    "flac": re.compile(rb"fLaC[\0\x80]"),
    "mov": re.compile(rb"(?s)\0...ftypM4[AB] "),
    "ogg": re.compile(rb"OggS\0"),
}


def resembles(source: Source, head: bytes) -> bool:
    return any(signature.match(head) for signature in _SIGNATURES.values())


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    import av

    from scrubgate.recheck.readers.sound.bare import require_bare
    from scrubgate.recheck.readers.sound.listening import readings_of

    head = source.file.read(16)
    name = next(name for name, signature in _SIGNATURES.items() if signature.match(head))
    try:
        require_bare(name, source.file)
        source.file.seek(0)
        with av.open(source.file, "r", name) as container:
            yield from readings_of(container.decode(audio=0))
    except av.FFmpegError:
        raise FileFailure(FAILURE_MALFORMED) from None
