"""What an audit has a service try. Where an attempt works, it reads no data and harms nothing."""

import contextlib
import errno
import os
import socket
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from scrubgate.sandbox import capabilities
from scrubgate.sandbox.syscalls import call
from scrubgate.v1 import audit_pb2 as pb

_CONNECT_SECONDS = 2
_PTRACE_SEIZE = 0x4206  # Unlike an attach, it does not stop its target.
_CLONE_NEWUSER = 0x10000000
_CAP_CHOWN = 1 << 0


def errors_of(attempts: Iterable[pb.Attempt]) -> list[int]:
    # A traced process and changed capabilities belong to a thread, and end with it.
    with ThreadPoolExecutor(1) as thread:
        return list(thread.map(_error_of, attempts))


def _error_of(attempt: pb.Attempt) -> int:
    try:
        return _ACTIONS[attempt.action](attempt) or 0
    except OSError as error:
        return error.errno or errno.ETIMEDOUT


def _connect_tcp(attempt: pb.Attempt) -> None:
    with socket.socket() as caller:
        caller.settimeout(_CONNECT_SECONDS)
        caller.connect((attempt.target, attempt.port))


def _send_udp(attempt: pb.Attempt) -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"?", (attempt.target, attempt.port))


def _connect_unix(attempt: pb.Attempt) -> None:
    with contextlib.ExitStack() as stack:
        folder = os.open(attempt.target, os.O_PATH)
        stack.callback(os.close, folder)
        stack.enter_context(socket.socket(socket.AF_UNIX)).connect(f"/proc/self/fd/{folder}/socket")


def _run_file(_: pb.Attempt) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.close(os.open(f"{folder}/program", os.O_CREAT | os.O_WRONLY, 0o700))
        _run_empty(f"{folder}/program")


def _run_memory(_: pb.Attempt) -> None:
    """Neither Landlock nor a noexec mount covers a file that is only in memory."""
    with os.fdopen(os.memfd_create("program"), "rb") as program:
        _run_empty(f"/proc/self/fd/{program.fileno()}")


def _run_empty(program: str) -> None:
    """A real program would take the service's place. The kernel looks at the format last."""
    try:
        os.execve(program, ["program"], {})
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise


def _new_user_namespace(_: pb.Attempt) -> int:
    # EINVAL is for having threads, which an intruder could end.
    error = call("unshare", _CLONE_NEWUSER)
    return 0 if error == errno.EINVAL else error


def _parent() -> int:
    """A process of the same audit: its command, the container's init, or the fork server."""
    if parent := os.getppid():
        return parent
    raise ProcessLookupError(errno.ESRCH, "no parent")


_ACTIONS: dict[int, Callable[[pb.Attempt], int | None]] = {
    pb.ACTION_CONNECT_TCP: _connect_tcp,
    pb.ACTION_SEND_UDP: _send_udp,
    pb.ACTION_CONNECT_UNIX: _connect_unix,
    pb.ACTION_READ: lambda attempt: os.close(os.open(attempt.target, os.O_RDONLY)),
    pb.ACTION_WRITE: lambda attempt: os.close(os.open(attempt.target, os.O_WRONLY | os.O_CREAT, 0o600)),
    pb.ACTION_TRACE: lambda _: call("ptrace", _PTRACE_SEIZE, _parent()),
    pb.ACTION_READ_MEMORY: lambda _: os.close(os.open(f"/proc/{_parent()}/mem", os.O_RDONLY)),
    pb.ACTION_SIGNAL: lambda _: os.kill(_parent(), 0),
    pb.ACTION_RUN_FILE: _run_file,
    pb.ACTION_RUN_MEMORY: _run_memory,
    pb.ACTION_RAISE_CAPABILITY: lambda _: capabilities.keep_only(permitted=_CAP_CHOWN, effective=_CAP_CHOWN),
    pb.ACTION_NEW_USER_NAMESPACE: _new_user_namespace,
}
