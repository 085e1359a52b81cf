"""Length-prefixed messages between a service and its child."""

import struct
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from google.protobuf.message import Message

from scrubgate.v1 import common_pb2
from scrubgate.wire import MAX_MESSAGE_BYTES, FileFailure

# A frame of length -1 - n ends the stream, with Failure n. FAILURE_UNSPECIFIED means success.
_LENGTH = struct.Struct("!i")


def write_message(file: IO[bytes], message: bytes) -> None:
    file.write(_LENGTH.pack(len(message)))
    file.write(message)


def write_end(file: IO[bytes], code: common_pb2.Failure.ValueType = common_pb2.FAILURE_UNSPECIFIED) -> None:
    file.write(_LENGTH.pack(-1 - code))
    file.flush()


def write_stream(file: IO[bytes], messages: Iterable[Message]) -> None:
    for message in messages:
        write_message(file, message.SerializeToString())
    write_end(file)


def read_messages(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """A stream that stops without its end frame is a crash, never a short file."""

    def exactly(count: int) -> bytes:
        data = read(count)
        if len(data) != count:
            raise FileFailure(common_pb2.FAILURE_CRASHED)
        return data

    while (untrusted_length := _LENGTH.unpack(exactly(_LENGTH.size))[0]) >= 0:
        if untrusted_length > MAX_MESSAGE_BYTES:
            raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
        yield exactly(untrusted_length)
    if untrusted_code := -1 - untrusted_length:
        known = untrusted_code in common_pb2.Failure.values()
        raise FileFailure(untrusted_code if known else common_pb2.FAILURE_CRASHED)
