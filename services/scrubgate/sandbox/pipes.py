import io
import os
import select
import time
from typing import Any

from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure


class TimedPipe(io.RawIOBase):
    """Counts only the time spent waiting for the child."""

    def __init__(self, descriptor: int, seconds: float) -> None:
        self._descriptor = descriptor
        self._seconds_left = seconds

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        started = time.monotonic()
        if not select.select([self._descriptor], [], [], max(0, self._seconds_left))[0]:
            raise FileFailure(common_pb2.FAILURE_LIMIT_TIME)
        self._seconds_left -= time.monotonic() - started
        return os.readv(self._descriptor, [buffer])
