"""The life of one child: confine itself, run its task, and exit."""

import errno
import os
import resource
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from google.protobuf.message import Message

from scrubgate.full_disk import is_a_full_disk
from scrubgate.sandbox import frames, syscalls
from scrubgate.sandbox.files import FileRules, restrict_files, rules_for
from scrubgate.sandbox.process import lower_limit
from scrubgate.sandbox.program import executables
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

MEMORY_BYTES = 3 << 30
# A task spools its input, so this is the largest file that can be read: a clean one, by the re-check.
SCRATCH_FILE_BYTES = 8 << 30
CPU_SHARE_OF_TIME_LIMIT = 2 / 3


class Task(NamedTuple):
    run: Callable[[Iterator[Any], Callable[[Any], None]], None]
    request_type: type[Message]
    read: Sequence[Path] = ()
    # The only command that it may start. It must do so first of all, through `program.run_once`.
    program: str = ""
    # Called in the fork server before the first child. Children inherit what it caches.
    # It may leave no thread.
    warm: Callable[[], object] | None = None
    memory_bytes: int = MEMORY_BYTES
    cores: int = 1  # How many it keeps busy. The limit on CPU time grows with them.
    # `run` for a child that small plain-text files share. It refuses any other as UNSUPPORTED_FORMAT.
    on_plain_text: Callable[[Iterator[Any], Callable[[Any], None]], None] | None = None
    files: int = 1


class Bounds(NamedTuple):
    files: FileRules | None
    calls: syscalls.Filter


def bounds_of(task: Task) -> Bounds:
    """Made once in the fork server: in a child, each page of Python that it touches must be copied."""
    starts = syscalls.FILES_IN_MEMORY if task.program else [*syscalls.NEW_PROGRAMS, *syscalls.NEW_PROCESSES]
    return Bounds(
        rules_for(read=task.read, run=executables(task.program)),
        syscalls.Filter([*starts, *syscalls.RAISING_LIMITS, *syscalls.signals_to_others()]),
    )


def live(
    task: Task, bounds: Bounds, requests_fd: int, replies_fd: int, scratch: str, time_limit: int
) -> None:
    keep_only(requests_fd, replies_fd)
    _confine(task, bounds, scratch, time_limit)
    with os.fdopen(requests_fd, "rb") as requests, os.fdopen(replies_fd, "wb") as replies:
        for _ in range(task.files):
            messages = frames.read_messages(requests.read)
            # A task that stops early must leave nothing of its file for the next.
            _answer(task, messages if task.files == 1 else iter(list(messages)), replies)


def _answer(task: Task, messages: Iterator[bytes], replies: IO[bytes]) -> None:
    try:
        task.run(
            map(task.request_type.FromString, messages),
            lambda reply: frames.write_message(replies, reply.SerializeToString()),
        )
    except Exception as error:
        frames.write_end(replies, _failure_of(error))
    else:
        frames.write_end(replies)


def keep_only(*kept: int) -> None:
    # Even a traceback could quote the file, so the child has nowhere to print.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    first = 3
    for descriptor in (*sorted(kept), resource.getrlimit(resource.RLIMIT_NOFILE)[0]):
        os.closerange(first, descriptor)
        first = descriptor + 1


def _confine(task: Task, bounds: Bounds, scratch: str, time_limit: int) -> None:
    os.chdir(scratch)
    tempfile.tempdir = scratch
    cpu_seconds = max(1, round(time_limit * task.cores * CPU_SHARE_OF_TIME_LIMIT))
    lower_limit(resource.RLIMIT_CPU, cpu_seconds, cpu_seconds + 5)
    lower_limit(resource.RLIMIT_AS, task.memory_bytes, task.memory_bytes)
    lower_limit(resource.RLIMIT_FSIZE, SCRATCH_FILE_BYTES, SCRATCH_FILE_BYTES)
    restrict_files(rules=bounds.files, write=[scratch])
    bounds.calls.load()


def out_of_time(*_: object) -> None:
    raise FileFailure(common_pb2.FAILURE_LIMIT_TIME)


def _failure_of(error: Exception) -> common_pb2.Failure.ValueType:
    if is_a_full_disk(error):
        return common_pb2.FAILURE_DISK_FULL
    match error:
        case FileFailure():
            return error.code
        case MemoryError():
            return common_pb2.FAILURE_LIMIT_MEMORY
        case RecursionError():
            return common_pb2.FAILURE_LIMIT_DEPTH
        case OSError(errno=errno.EFBIG):
            return common_pb2.FAILURE_LIMIT_SIZE
    return common_pb2.FAILURE_CRASHED
