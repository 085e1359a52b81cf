"""Starts a confined child for each file, from a fork server that never sees a file's content."""

import contextlib
import functools
import gc
import io
import os
import select
import shutil
import signal
import socket
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

from google.protobuf.message import Message

from scrubgate.sandbox import child, facts, frames, probe, syscalls
from scrubgate.sandbox.child import Task
from scrubgate.sandbox.process import die_with_parent
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure


class Nursery:
    """Make one before importing grpc: a fork of a process that runs it leaks descriptors, or hangs."""

    def __init__(self, tasks: Mapping[str, Task]) -> None:
        if facts.is_audited():
            tasks = {**tasks, **probe.tasks_like(tasks.values())}
        self.task_names = frozenset(tasks)
        self._orders, inbox = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        service = os.getpid()
        if os.fork() == 0:
            try:
                die_with_parent(service)
                self._orders.close()
                _serve_forks(inbox, tasks)
            finally:
                os._exit(1)
        inbox.close()

    def run(self, task: str, requests: Iterable[Message], time_limit: int) -> Iterator[bytes]:
        """The child's serialized replies. The child is killed when the caller stops reading."""
        with contextlib.ExitStack() as ours:
            with contextlib.ExitStack() as theirs:
                # Spooled first, so that a slow caller costs the child none of its time.
                spool = theirs.enter_context(tempfile.TemporaryFile())
                for request in requests:
                    frames.write_message(spool, request.SerializeToString())
                frames.write_end(spool)
                spool.seek(0)
                replies, replies_end = os.pipe()
                lifeline_end, lifeline = os.pipe()
                for descriptor in (replies, lifeline):
                    ours.callback(os.close, descriptor)
                for descriptor in (replies_end, lifeline_end):
                    theirs.callback(os.close, descriptor)
                order = f"{task} {time_limit}".encode()
                socket.send_fds(self._orders, [order], [spool.fileno(), replies_end, lifeline_end])
            yield from frames.read_messages(io.BufferedReader(_TimedPipe(replies, time_limit)).read)


class _TimedPipe(io.RawIOBase):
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


def _serve_forks(inbox: socket.socket, tasks: Mapping[str, Task]) -> NoReturn:
    # A filter cannot be lifted, so what one task needs is left for each other child to give up.
    needed = syscalls.NEW_PROGRAMS if any(task.program for task in tasks.values()) else []
    escapes = [rule for rule in syscalls.ESCAPES if rule not in needed]
    syscalls.deny([*escapes, *syscalls.METADATA, *syscalls.FILE_TIMES, *syscalls.SOCKETS])
    signal.signal(signal.SIGXCPU, child.out_of_time)  # For the children: only they have such a limit.
    bounds_of = functools.cache(lambda name: _prepare(tasks[name]))
    children: dict[int, tuple[int, str]] = {}
    while True:
        for ready in select.select([inbox.fileno(), *children], [], [])[0]:
            if ready in children:
                _bury(*children.pop(ready))
                os.close(ready)
            else:
                order, (requests, replies, lifeline), _, _ = socket.recv_fds(inbox, 256, 3)
                name, time_limit = order.decode().split()
                children[lifeline] = _fork(tasks[name], bounds_of(name), requests, replies, int(time_limit))


def _prepare(task: Task) -> child.Bounds:
    if task.warm:
        with contextlib.suppress(Exception):  # The child meets the same fault, and reports it as a code.
            task.warm()
    bounds = child.bounds_of(task)
    gc.freeze()  # A child's first collection would otherwise copy every page.
    bytearray(1 << 16)  # The first large allocation sorts libc's free lists, which lie on many pages.
    return bounds


# After each fork, the fork server too pays for every page that it touches. So these two do little.
def _fork(task: Task, bounds: child.Bounds, requests: int, replies: int, time_limit: int) -> tuple[int, str]:
    scratch = f"{tempfile.tempdir}/{os.urandom(8).hex()}"
    os.mkdir(scratch, 0o700)  # noqa: PTH102
    fork_server = os.getpid()
    if (pid := os.fork()) == 0:
        try:
            die_with_parent(fork_server)
            child.live(task, bounds, requests, replies, scratch, time_limit)
        finally:
            os._exit(0)
    os.close(requests)
    os.close(replies)
    return pid, scratch


def _bury(pid: int, scratch: str) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    try:
        os.rmdir(scratch)  # noqa: PTH106
    except OSError:
        shutil.rmtree(scratch, ignore_errors=True)
