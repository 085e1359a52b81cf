"""Lets small plain-text files take turns in one child, since a fork costs ten times what they do."""

import contextlib
import io
import os
import queue
import re
from collections.abc import Callable, Iterator
from typing import Any

from scrubgate.sandbox import frames
from scrubgate.sandbox.pipes import TimedPipe
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import MAX_MESSAGE_BYTES, FileFailure

FILES_IN_A_CHILD = 200
CHILD_SECONDS = 120
REQUEST_BYTES = 60_000  # With their frames they fit an empty pipe, so no child can keep its service waiting.
_MOST_REQUESTS = 256
_FILE_SECONDS = 10
# Anything that is, or may carry, more than plain text. The child looks again before it opens the file.
_NOT_PLAIN = re.compile(
    rb"""(?x) [\x00-\x08\x0b\x0e-\x1f\x7f] | \A(?:\xef\xbb\xbf)?\s*[<{\[%] | base64 | begin\ [0-7]{3}
    | content-type\s*:(?!\s*text/plain)"""
)

Start = Callable[[int, contextlib.ExitStack], int]  # Takes its requests, and gives its replies.


class SharedChildren:
    def __init__(self, start: Start) -> None:
        self._start = start
        self._idle: queue.LifoQueue[_Child] = queue.LifoQueue()

    def replies(self, requests: Iterator[Any], taken: list[Any], time_limit: int) -> list[bytes] | None:
        """None if the file needs a child of its own, for whatever reason. `taken` gets what was drawn."""
        if not _is_small(requests, taken) or _NOT_PLAIN.search(
            b"".join(each.chunk for each in taken).lower()
        ):
            return None
        try:
            child = self._idle.get_nowait()
        except queue.Empty:
            child = _Child(self._start)
        replies, is_sound = None, False
        try:
            replies, is_sound = child.ask(taken, min(time_limit, _FILE_SECONDS)), True
        except (FileFailure, OSError) as failure:
            is_sound = isinstance(failure, FileFailure) and failure.code == FAILURE_UNSUPPORTED_FORMAT
        finally:
            self._idle.put(child) if is_sound and child.files < FILES_IN_A_CHILD else child.end()
        return replies


class _Child:
    def __init__(self, start: Start) -> None:
        self.files = 0
        self._ours = contextlib.ExitStack()
        self.end = self._ours.close
        theirs, self._requests = os.pipe()
        self._ours.callback(os.close, self._requests)
        os.set_blocking(self._requests, False)
        try:
            self._replies = start(theirs, self._ours)
        finally:
            os.close(theirs)

    def ask(self, requests: list[Any], seconds: int) -> list[bytes]:
        self.files += 1
        framed = io.BytesIO()
        frames.write_stream(framed, requests)
        if os.write(self._requests, framed.getvalue()) < framed.tell():
            raise FileFailure(FAILURE_LIMIT_SIZE)
        replies, size = [], 0
        for untrusted in frames.read_messages(io.BufferedReader(TimedPipe(self._replies, seconds)).read):
            replies.append(untrusted)
            if (size := size + len(untrusted) + 64) > MAX_MESSAGE_BYTES:
                raise FileFailure(FAILURE_LIMIT_SIZE)
        return replies


def _is_small(requests: Iterator[Any], taken: list[Any]) -> bool:
    size = 0
    for request in requests:
        taken.append(request)
        if (size := size + request.ByteSize()) > REQUEST_BYTES or len(taken) > _MOST_REQUESTS:
            return False
    return True
