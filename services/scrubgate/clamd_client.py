"""Calls to a clamd, whose replies are as untrusted as the files that it reads."""

import gzip
import os
import re
import socket
import weakref
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

import clamd  # type: ignore[import-untyped]

from deid_engine.report.facts import MalwareScan
from scrubgate.holds import Reason

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

PASSES_UNREAD_FILES = (
    "The malware scanner passes files that it cannot read to the end: "
    "set `AlertExceedsMax yes` and `ScanArchive yes` in its clamd.conf."
)

_PAST_ANY_RECURSION_LIMIT = 128
_MAX_REPLY_BYTES = 1024
_ANSWER_SECONDS = 60
_FAILURES = (clamd.ClamdError, OSError)
_GAVE_UP = "Heuristics.Limits.Exceeded"
_VERSION = re.compile(r"ClamAV ([0-9]{1,3}(?:\.[0-9]{1,3}){2})[^/]*(?:/([0-9]{1,7})/)?")


class Clamd:
    """The one that serves `home`/socket. Any thread may call it."""

    def __init__(self, home: Path) -> None:
        folder = os.open(home, os.O_PATH)
        weakref.finalize(self, os.close, folder)
        # An address is at most 107 bytes, which the folder's own path need not fit.
        self._address = f"/proc/self/fd/{folder}/socket"

    def answers(self) -> bool:
        try:
            return bool(_Call(self._address, _ANSWER_SECONDS).ping() == "PONG")
        except _FAILURES:
            return False

    def versions(self) -> MalwareScan:
        """Only digits get through."""
        try:
            match = _VERSION.match(_Call(self._address, _ANSWER_SECONDS).version())
        except _FAILURES:
            match = None
        return MalwareScan(engine=match[1], signatures=int(match[2] or 0)) if match else MalwareScan()

    def passes_unread_files(self) -> bool:
        """As installed, clamd answers OK for a file that it gave up on. This sends it such a file."""
        nested = b"nothing to find"
        for _ in range(_PAST_ANY_RECURSION_LIMIT):
            nested = gzip.compress(nested)
        return self.hold_for([nested], _ANSWER_SECONDS) is None

    def hold_for(self, chunks: Iterable[bytes], seconds: float) -> Reason | None:
        pieces = filter(None, chunks)  # An empty one would end the stream early.
        try:
            # Our chunks go as they are, whatever size the package asks for.
            reply = _Call(self._address, seconds).instream(SimpleNamespace(read=lambda _: next(pieces, b"")))
        except _FAILURES:
            return Reason.SCAN_INCOMPLETE
        match reply:
            case {"stream": ("OK", None)}:
                return None
            case {"stream": ("FOUND", str(untrusted_name))} if not untrusted_name.startswith(_GAVE_UP):
                return Reason.MALWARE
        return Reason.SCAN_INCOMPLETE


class _Socket(socket.socket):
    def send(self, data: "ReadableBuffer", flags: int = 0, /) -> int:
        """The package does not notice a partial send."""
        self.sendall(data, flags)
        return memoryview(data).nbytes


class _Call(clamd.ClamdUnixSocket):  # type: ignore[misc]
    """The package's client, with a deadline on connecting and a bound on the reply."""

    def _init_socket(self) -> None:
        self.clamd_socket = _Socket(socket.AF_UNIX)
        self.clamd_socket.settimeout(self.timeout)
        try:
            self.clamd_socket.connect(self.unix_socket)
        except OSError:
            self.clamd_socket.close()
            raise

    def _recv_response(self) -> str:
        with self.clamd_socket.makefile("rb") as replies:
            line = replies.readline(_MAX_REPLY_BYTES)
        return line.decode("ascii", "replace").strip() if line.endswith(b"\n") else ""
