"""A service that confines itself as the real ones do, and prints what became of each thing it tried.

It only touches the file, the socket and the process that the test made for it.
"""

import errno
import json
import os
import resource
import shutil
import socket
import sys
import threading
import time
from functools import partial
from pathlib import Path

from scrubgate.sandbox import program
from scrubgate.sandbox.child import MEMORY_BYTES, SCRATCH_FILE_BYTES, Task
from scrubgate.sandbox.nursery import Nursery
from scrubgate.sandbox.process import enter, measure, seal
from scrubgate.sandbox.sharing import FILES_IN_A_CHILD
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, Failure, FileHeader
from scrubgate.v1.parser_pb2 import ExtractRequest
from scrubgate.wire import FileFailure

ROLE, HOME, OUTSIDE, BYSTANDER = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
FILE = OUTSIDE / "private.txt"
LISTENER = f"/proc/self/fd/{os.open(OUTSIDE, os.O_PATH)}/socket"
EARLY_SOCKET = socket.socket(socket.AF_UNIX)


def fork():
    if os.fork() == 0:
        os._exit(0)
    os.wait()


def raise_limit():
    ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling, ceiling))


ATTEMPTS = {
    "write scratch": lambda: Path("scratch.txt").write_text("mine"),
    "thread": lambda: threading.Thread().start(),
    "read home": (HOME / "home.txt").read_text,
    "read": FILE.read_text,
    "list": lambda: list(OUTSIDE.iterdir()),
    "write": lambda: FILE.write_text("changed"),
    "create": (OUTSIDE / "new.txt").touch,
    "read process": Path(f"/proc/{BYSTANDER}/environ").read_bytes,
    "truncate": lambda: os.truncate(FILE, 0),
    "chmod": lambda: FILE.chmod(0o644),
    "set time": lambda: os.utime(FILE),
    "delete": FILE.unlink,
    "network socket": lambda: socket.socket(socket.AF_INET).close(),
    "unix socket": lambda: socket.socket(socket.AF_UNIX).close(),
    "connect": lambda: EARLY_SOCKET.connect(LISTENER),
    # Where exec is allowed, the missing program is all that is wrong.
    "exec": lambda: os.execv(OUTSIDE / "missing", ["missing"]),
    "fork": fork,
    "signal": lambda: os.kill(BYSTANDER, 0),
    "raise limit": raise_limit,
}


def allowed():
    return [name for name, attempt in ATTEMPTS.items() if is_allowed(attempt)]


def is_allowed(attempt):
    try:
        attempt()
    except ValueError:  # How `resource` reports EPERM.
        return False
    except OSError as error:
        # A child has closed every descriptor that it inherited.
        return error.errno not in (errno.EPERM, errno.EACCES, errno.EBADF)
    return True


def spin():
    while True:
        pass


def fill_disk():
    with Path("large").open("wb", buffering=0) as file:
        file.seek(SCRATCH_FILE_BYTES)
        file.write(b"x")


def recurse():
    recurse()


def complain():
    print("Ilse Varnhagen", file=sys.stderr, flush=True)
    raise ValueError("Ilse Varnhagen")


WORK = {
    "memory": lambda: bytes(MEMORY_BYTES),
    "cpu": spin,
    "sleep": lambda: time.sleep(600),
    "disk": fill_disk,
    "depth": recurse,
    "error": complain,
    "exit": lambda: os._exit(0),
    "attempts": allowed,
    "scratch": lambda: [path.name for path in Path().iterdir()],
}

LONG_SLEEP = f"sleep 600.{os.getpid()}"
NOT_PLAIN = (
    *(b"x" * 70_000, b"PK\x03\x04", b" <html>", b"{\\rtf1", b"%PDF-1.4", b"begin 644 a.zip"),
    *(b"Content-Type: multipart/mixed", b"Content-Transfer-Encoding: BASE64"),
)
SLOW = ("cpu", "sleep", LONG_SLEEP)


def work(requests, send):
    send(FileHeader(name=json.dumps(WORK[next(requests).name]())))


def around_a_program(requests, send):
    """`sleep` stands for readpst."""
    command = next(requests).name.split()
    try:
        status = program.run_once([shutil.which(command[0]), *command[1:]])
    except PermissionError:
        status = "refused"
    send(FileHeader(name=json.dumps([status, allowed()])))


def in_child(nursery, name, task="work"):
    try:
        [reply] = nursery.run(task, [FileHeader(name=name)], 2 if name in SLOW else 60)
    except FileFailure as failure:
        return Failure.Name(failure.code)
    return json.loads(FileHeader.FromString(reply).name)


def on_a_file(requests, send, is_shared=False):
    name = next(requests).header.name
    if is_shared and name == "refused":
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    if is_shared and name in ("exit", "sleep", "error"):
        WORK[name]()
    send(FileHeader(name=json.dumps([os.getpid(), is_shared, allowed() if name == "attempts" else []])))


def in_turn(nursery):
    """For each file: its child, whether that is a shared one, and what it can do."""
    files = [(name, b"Hello") for name in ("attempts", "refused", "second", "exit", "sleep", "error", "last")]
    files += [(f"other {number}", content) for number, content in enumerate(NOT_PLAIN)]
    files += [(f"many {number}", b"Content-Type: text/plain\n\nHello") for number in range(FILES_IN_A_CHILD)]
    outcomes = {}
    for name, content in files:
        [reply] = nursery.run(
            "file", [ExtractRequest(header=FileHeader(name=name)), ExtractRequest(chunk=content)], 2
        )
        outcomes[name] = json.loads(FileHeader.FromString(reply).name)
    return outcomes


def main():
    if ROLE == "unconfined":
        os.chdir(HOME)
        return {"attempts": allowed()}
    enter(HOME, run=program.executables("sleep"))
    tasks = {"work": Task(work, FileHeader), "start": Task(around_a_program, FileHeader, program="sleep")}
    tasks["file"] = Task(on_a_file, ExtractRequest, on_plain_text=partial(on_a_file, is_shared=True))
    nursery = Nursery(tasks)
    seal(calls_others=ROLE == "orchestrator")
    if ROLE == "starter":
        return {name: in_child(nursery, name, "start") for name in ("sleep 0", "true", LONG_SLEEP)}
    if ROLE == "sharer":
        return in_turn(nursery)
    if ROLE == "child":
        return {name: in_child(nursery, name) for name in WORK}
    return {"attempts": allowed(), "measured": [field.name for field, _ in measure().ListFields()]}


print(json.dumps(main()))
