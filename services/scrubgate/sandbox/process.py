"""A service confines itself in two steps: `enter` before it has threads, `seal` once it is bound."""

import gc
import os
import resource
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from scrubgate.sandbox import capabilities, facts, syscalls
from scrubgate.sandbox.files import can_list, code_folders, landlock_abi, restrict_files, rules_for
from scrubgate.v1.worker_pb2 import Confinement

# At Python's 700, a third of the time on a large table goes to looking for cycles that are not there.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_OPEN_FILES = 1024
# Runtimes size their thread pools and caches from these.
HARDWARE = tuple(map(Path, ("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system", "/sys/fs/cgroup")))
_MOST_CORES_FOR_A_FILE = 4


def cores(most: int = _MOST_CORES_FOR_A_FILE) -> int:
    """How many threads to spend on one file, or processes on one job."""
    allowed = int(os.environ.get("OMP_NUM_THREADS") or len(os.sched_getaffinity(0)))
    return min(allowed, most)


def die_with_parent(parent: int) -> None:
    syscalls.LIBC.prctl(syscalls.PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def refuse_to_start(sentence: str) -> NoReturn:
    """The launcher shows the sentence as it is."""
    print(sentence, file=sys.stderr)
    sys.exit(os.EX_CONFIG)


def lower_limit(limit: int, soft: int, hard: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    if ceiling != resource.RLIM_INFINITY:
        soft, hard = min(soft, ceiling), min(hard, ceiling)
    resource.setrlimit(limit, (soft, hard))


def enter(
    home: Path,
    *,
    read: Sequence[Path] = (),
    write: Sequence[Path] = (),
    run: Sequence[Path] = (),
    reads_any_file: bool = False,
) -> Path:
    """`home` holds the service's socket. Gives its scratch folder, which is `home` unless one is named."""
    if not syscalls.can_filter():
        refuse_to_start(
            "This kernel has no seccomp filters, so no service can be confined: run the Docker Compose stack "
            "on one that has, and send it jobs with `scrubgate submit` (see docs/other-systems.md)."
        )
    scratch = Path(os.environ.get("SCRUBGATE_SCRATCH", home))
    if facts.is_audited():
        facts.at_start()
    capabilities.drop([home, scratch, *code_folders(), *read, *write], reads_any_file=reads_any_file)
    die_with_parent(int(os.environ.get("SCRUBGATE_PARENT", os.getppid())))
    if len(list(Path("/proc/self/task").iterdir())) > 1:
        raise RuntimeError("a thread that is already running would escape Landlock")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime has it on, and several libraries can load that.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    os.chdir(scratch)
    tempfile.tempdir = str(scratch)
    lower_limit(resource.RLIMIT_CORE, 0, 0)  # A core dump would hold the user's text.
    lower_limit(resource.RLIMIT_NOFILE, _OPEN_FILES, _OPEN_FILES)
    ports = _pinned_ports()
    about = [Path("/proc/self"), *HARDWARE, *([Path("/etc/hosts")] if ports else [])]
    restrict_files(rules=rules_for(read=[*about, *read], run=run), write=[home, scratch, *write], ports=ports)
    if os.environ.get("SCRUBGATE_LIFELINE") == "stdin":
        threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    return scratch


def _pinned_ports() -> list[int]:
    """Set for a fetcher, and for an orchestrator whose network is locked to these ports of a few hosts."""
    return [int(port) for port in os.environ.get("SCRUBGATE_PINNED_PORTS", "").split(",") if port]


def _exit_when_stdin_closes() -> None:
    """A container has no parent to die with."""
    while os.read(0, 1024):
        pass
    os._exit(1)


def seal(*, calls_others: bool = False) -> None:
    """Only the orchestrator calls others, on Unix sockets, and sets file times. The fetcher keeps TCP."""
    of_a_worker = syscalls.ALL_BUT_DIALLING if _pinned_ports() else syscalls.SOCKETS
    of_a_caller = syscalls.ALL_BUT_TCP if _pinned_ports() else syscalls.NETWORK_SOCKETS
    syscalls.deny(
        [
            *syscalls.ESCAPES,
            *syscalls.METADATA,
            *syscalls.NEW_PROCESSES,
            *syscalls.RAISING_LIMITS,
            *syscalls.signals_to_others(),
            *(of_a_caller if calls_others else [*of_a_worker, *syscalls.FILE_TIMES]),
        ]
    )


def measure() -> Confinement:
    status = dict(line.split(":\t", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return Confinement(
        no_new_privs=status.get("NoNewPrivs") == "1",
        seccomp=status.get("Seccomp") == "2" and not _can_raise_limits(),
        landlock_abi=0 if can_list(Path("/")) else landlock_abi(),
        rlimits=resource.getrlimit(resource.RLIMIT_CORE) == (0, 0),
        network_denied=not _can_make_network_socket(),
    )


def _can_raise_limits() -> bool:
    # A container's own filter also shows as mode 2. Only ours refuses this harmless call.
    try:
        resource.setrlimit(resource.RLIMIT_CORE, resource.getrlimit(resource.RLIMIT_CORE))
    except (OSError, ValueError):
        return False
    return True


def _can_make_network_socket() -> bool:
    try:
        socket.socket(socket.AF_INET, socket.SOCK_STREAM).close()
    except OSError:
        return False
    return True
