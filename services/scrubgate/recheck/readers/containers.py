"""What the checks of sound and video share: the refusal, and a walk over an MP4's boxes."""

import os
import struct
from collections.abc import Iterator
from typing import IO

from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

# With the bytes before the first inner box.
_BOXES_OF_BOXES = dict.fromkeys((b"moov", b"trak", b"edts", b"mdia", b"minf", b"dinf", b"stbl"), 0)
_BOXES_OF_BOXES |= {b"udta": 0, b"meta": 4, b"ilst": 0}


def require(condition: object) -> None:
    if not condition:
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)


def boxes_in(file: IO[bytes], end: int) -> Iterator[tuple[bytes, int]]:
    """Those that hold no others, with the length of their content."""
    while (start := file.tell()) < end:
        length, name = struct.unpack(">I4s", file.read(8))
        require(8 <= length <= end - start)
        if name in _BOXES_OF_BOXES:
            file.seek(_BOXES_OF_BOXES[name], os.SEEK_CUR)
            yield from boxes_in(file, start + length)
        else:
            yield name, length - 8
        file.seek(start + length)
