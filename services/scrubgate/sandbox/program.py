"""The one way in which a child starts a program: once, before it has opened its file."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from scrubgate.sandbox import syscalls
from scrubgate.sandbox.process import die_with_parent


def executables(command: str) -> list[Path]:
    """What the kernel runs when it starts this command: the program, and the loader of its libraries."""
    found = shutil.which(command) if command else None
    loaders = (path for folder in ("/lib", "/lib64") for path in Path(folder).glob("ld-linux*.so*"))
    return [Path(found).resolve(), *loaders] if found else []


def run_once(command: Sequence[str | Path]) -> int:
    """Gives its exit status. From then on this process is like any other child."""
    child = os.getpid()
    try:
        program = subprocess.Popen(command, env={}, preexec_fn=lambda: confine(child))
    finally:
        syscalls.deny([*syscalls.NEW_PROGRAMS, *syscalls.NEW_PROCESSES])
    return program.wait()


def confine(child: int) -> None:
    """The program has the child's confinement, starts no process, and cannot outlive the child."""
    die_with_parent(child)
    syscalls.deny([*syscalls.NEW_PROCESSES, *syscalls.OUTLIVING_PARENT, *syscalls.signals_to_others()])
