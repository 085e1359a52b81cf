"""Starts a confined child for each file, from a fork server that never sees a file's content."""

import contextlib
import functools
import gc
import json
import os
import select
import shutil
import signal
import socket
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NoReturn

from google.protobuf.message import Message
from py_landlock import Landlock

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
                order = json.dumps([task, time_limit]).encode()
                socket.send_fds(self._orders, [order], [spool.fileno(), replies_end, lifeline_end])
            yield from frames.read_messages(_TimedPipe(replies, time_limit).read)


class _TimedPipe:
    """Counts only the time spent waiting for the child."""

    def __init__(self, descriptor: int, seconds: float) -> None:
        self._descriptor = descriptor
        self._seconds_left = seconds

    def read(self, count: int) -> bytes:
        data = bytearray()
        while len(data) < count:
            started = time.monotonic()
            if not select.select([self._descriptor], [], [], max(0, self._seconds_left))[0]:
                raise FileFailure(common_pb2.FAILURE_LIMIT_TIME)
            self._seconds_left -= time.monotonic() - started
            if not (more := os.read(self._descriptor, count - len(data))):
                break
            data += more
        return bytes(data)


def _serve_forks(inbox: socket.socket, tasks: Mapping[str, Task]) -> NoReturn:
    # A filter cannot be lifted, so what one task needs is left for each other child to give up.
    needed = syscalls.NEW_PROGRAMS if any(task.program for task in tasks.values()) else []
    escapes = [rule for rule in syscalls.ESCAPES if rule not in needed]
    syscalls.deny([*escapes, *syscalls.METADATA, *syscalls.FILE_TIMES, *syscalls.SOCKETS])
    gc.freeze()  # A child's first collection would otherwise copy every page.
    rules_of = functools.cache(lambda name: child.file_rules(tasks[name]))
    children: dict[int, tuple[int, Path]] = {}
    while True:
        for ready in select.select([inbox.fileno(), *children], [], [])[0]:
            if ready in children:
                pid, scratch = children.pop(ready)
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
                os.close(ready)
                shutil.rmtree(scratch, ignore_errors=True)
            else:
                order, (requests, replies, lifeline), _, _ = socket.recv_fds(inbox, 256, 3)
                name, time_limit = json.loads(order)
                children[lifeline] = _fork(tasks[name], rules_of(name), requests, replies, time_limit)


def _fork(
    task: Task, rules: Landlock | None, requests: int, replies: int, time_limit: int
) -> tuple[int, Path]:
    if task.warm:
        with contextlib.suppress(Exception):  # The child meets the same fault, and reports it as a code.
            task.warm()
    scratch = Path(tempfile.mkdtemp())
    fork_server = os.getpid()
    if (pid := os.fork()) == 0:
        try:
            die_with_parent(fork_server)
            child.live(task, rules, requests, replies, scratch, time_limit)
        finally:
            os._exit(0)
    os.close(requests)
    os.close(replies)
    return pid, scratch
