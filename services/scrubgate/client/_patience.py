"""Calls that outlast a gateway's restart."""

import time
from collections.abc import Callable
from typing import TypeVar

import grpc

_Reply = TypeVar("_Reply")

PAUSE_SECONDS = 0.5
_AWAY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)  # A stopping server may say either.


class GatewayError(Exception):
    """The gateway refused a call, or could not be reached. For a job that fails, see `Job.error`."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class Patience:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._has_answered = False

    def __call__(self, call: Callable[[], _Reply]) -> _Reply:
        deadline = None
        while True:
            try:
                reply = call()
            except grpc.RpcError as error:
                is_away = error.code() in _AWAY
                self._has_answered |= not is_away and error.code() is not grpc.StatusCode.DEADLINE_EXCEEDED
                deadline = deadline or time.monotonic() + self._seconds
                if not (is_away and self._has_answered and time.monotonic() < deadline):
                    raise GatewayError(error.code(), str(error.details())) from None
                time.sleep(PAUSE_SECONDS)
            else:
                self._has_answered = True
                return reply
