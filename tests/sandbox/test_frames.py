"""A child's reply is as untrusted as the file that it read."""

import io
import struct

import pytest

from scrubgate.sandbox import frames
from scrubgate.wire import MAX_MESSAGE_BYTES, FileFailure


@pytest.mark.parametrize(
    ("stream", "failure"),
    [
        (struct.pack("!i", 2) + b"ab", "CRASHED"),
        (struct.pack("!i", 3) + b"ab", "CRASHED"),
        (struct.pack("!i", -999), "CRASHED"),
        (struct.pack("!i", MAX_MESSAGE_BYTES + 1), "LIMIT_SIZE"),
    ],
    ids=["no end", "cut short", "unknown code", "too long"],
)
def test_a_broken_stream_is_never_a_short_file(stream, failure):
    with pytest.raises(FileFailure, match=failure):
        list(frames.read_messages(io.BytesIO(stream).read))
