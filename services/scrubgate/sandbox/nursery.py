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
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NoReturn

from google.protobuf.message import Message

from scrubgate.full_disk import is_a_full_disk
from scrubgate.sandbox import child, facts, frames, probe, syscalls
from scrubgate.sandbox.child import Task
from scrubgate.sandbox.pipes import TimedPipe
from scrubgate.sandbox.process import die_with_parent
from scrubgate.sandbox.sharing import CHILD_SECONDS, FILES_IN_A_CHILD, SharedChildren
from scrubgate.v1.common_pb2 import FAILURE_DISK_FULL


class Nursery:
    """Make one before importing grpc: a fork of a process that runs it leaks descriptors, or hangs."""

    def __init__(self, tasks: Mapping[str, Task]) -> None:
        if facts.is_audited():
            tasks = {**tasks, **probe.tasks_like(tasks.values())}
        self.task_names = frozenset(tasks)
        self._shared = {}
        for name, task in list(tasks.items()):
            if task.on_plain_text:
                shared = Task(task.on_plain_text, task.request_type, warm=task.warm, files=FILES_IN_A_CHILD)
                tasks = {**tasks, f"{name}_shared": shared}
                self._shared[name] = SharedChildren(
                    functools.partial(self._start, f"{name}_shared", CHILD_SECONDS)
                )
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
        requests, taken = iter(requests), list[Message]()
        if (
            task in self._shared
            and (replies := self._shared[task].replies(requests, taken, time_limit)) is not None
        ):
            yield from replies
            return
        with contextlib.ExitStack() as ours:
            # Spooled first, so that a slow caller costs the child none of its time.
            with tempfile.TemporaryFile() as spool:
                frames.write_stream(spool, chain(taken, requests))
                spool.seek(0)
                descriptor = self._start(task, time_limit, spool.fileno(), ours)
            yield from frames.read_messages(io.BufferedReader(TimedPipe(descriptor, time_limit)).read)

    def _start(self, task: str, time_limit: int, requests: int, ours: contextlib.ExitStack) -> int:
        """Gives the descriptor of its replies. It lives until `ours` is closed."""
        replies, replies_end = os.pipe()
        lifeline_end, lifeline = os.pipe()
        for descriptor in (replies, lifeline):
            ours.callback(os.close, descriptor)
        try:
            socket.send_fds(
                self._orders, [f"{task} {time_limit}".encode()], [requests, replies_end, lifeline_end]
            )
        finally:
            os.close(replies_end)
            os.close(lifeline_end)
        return replies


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
                try:
                    children[lifeline] = _fork(
                        tasks[name], bounds_of(name), requests, replies, int(time_limit)
                    )
                except OSError as error:
                    if not is_a_full_disk(error):
                        raise
                    _turn_away(requests, replies, lifeline)


def _turn_away(requests: int, replies: int, lifeline: int) -> None:
    """There is no room for a child's folder."""
    with contextlib.suppress(BrokenPipeError), os.fdopen(replies, "wb") as file:
        frames.write_end(file, FAILURE_DISK_FULL)
    os.close(requests)
    os.close(lifeline)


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
