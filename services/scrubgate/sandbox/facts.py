"""Each layer of confinement, measured in a way that no other layer can answer for."""

import contextlib
import ctypes
import errno
import functools
import os
import resource
import socket
from pathlib import Path

from scrubgate.sandbox import capabilities
from scrubgate.sandbox.files import can_list
from scrubgate.sandbox.syscalls import call
from scrubgate.v1 import audit_pb2 as pb

_PR_GET_NO_NEW_PRIVS = 39
_IFF_UP, _IFF_LOOPBACK = 0x1, 0x8
_NO_SUCH_PROCESS = 2**31 - 1
_NO_SUCH_FLAGS = 0xFF00
_CLONE_SIGHAND = 0x800
_DESCRIPTORS = range(1024)
# Each has an argument that the kernel rejects, so it does nothing, and only a filter answers EPERM.
_SAMPLE_CALLS: dict[str, tuple[str, tuple[int, ...]]] = {
    "execve": ("execve", ()),
    "execveat": ("execveat", (-1,)),
    "ptrace": ("ptrace", (1, _NO_SUCH_PROCESS)),
    "process_vm_readv": ("process_vm_readv", (0, 0, 0, 0, 0, _NO_SUCH_FLAGS)),
    "io_uring_enter": ("io_uring_enter", (-1,)),
    "mount": ("mount", ()),
    "setns": ("setns", (-1,)),
    "shmat": ("shmat", (-1,)),
    "fchmod": ("fchmod", (-1,)),
    "utimensat": ("utimensat", (-1,)),
    "clone": ("clone", (_CLONE_SIGHAND,)),
    "prlimit64": ("prlimit64", (0, -1, 1)),
    "kill": ("kill", (_NO_SUCH_PROCESS,)),
    "connect": ("connect", (-1,)),
    "socket(unix)": ("socket", (socket.AF_UNIX, _NO_SUCH_FLAGS | socket.SOCK_STREAM)),
    "socket(tcp)": ("socket", (socket.AF_INET, _NO_SUCH_FLAGS | socket.SOCK_STREAM)),
    "socket(udp)": ("socket", (socket.AF_INET, _NO_SUCH_FLAGS | socket.SOCK_DGRAM)),
    "socket(ipv6)": ("socket", (socket.AF_INET6, _NO_SUCH_FLAGS | socket.SOCK_STREAM)),
}
_LIMITS = {
    "core": resource.RLIMIT_CORE,
    "nofile": resource.RLIMIT_NOFILE,
    "as": resource.RLIMIT_AS,
    "fsize": resource.RLIMIT_FSIZE,
    "cpu": resource.RLIMIT_CPU,
}
# Under /sys/fs/cgroup, for version 2 and version 1.
_CGROUP_FILES = {
    "pids": ("pids.max", "pids/pids.max"),
    "memory": ("memory.max", "memory/memory.limit_in_bytes"),
    "cpu": ("cpu.max", "cpu/cpu.cfs_quota_us"),
}
_UNLIMITED = 1 << 62  # Version 1 writes no limit on memory as a number above this.


def is_audited() -> bool:
    return os.environ.get("SCRUBGATE_AUDIT") == "1"


def of_process() -> pb.ProcessFacts:
    """By system calls alone, since a child cannot read /proc."""
    hard_limits = {name: resource.getrlimit(limit)[1] for name, limit in _LIMITS.items()}
    return pb.ProcessFacts(
        no_new_privs=_has_no_new_privs(),
        unfiltered_calls=[
            label for label, (name, values) in _SAMPLE_CALLS.items() if call(name, *values) != errno.EPERM
        ],
        lists_outside=can_list(Path("..")),
        limits={name: limit for name, limit in hard_limits.items() if limit != resource.RLIM_INFINITY},
        capabilities=capabilities.permitted(),
        open_descriptors=sum(map(_is_open, _DESCRIPTORS)),
        variable_names=list(os.environ),
    )


@functools.cache
def at_start() -> pb.StartingFacts:
    """First called before the service confines itself, which would hide what its container lacks."""
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines())
    interfaces = {path.parent.name: path.read_text() for path in Path("/sys/class/net").glob("*/flags")}
    return pb.StartingFacts(
        no_new_privs=_has_no_new_privs(),
        has_allowlist=call("sched_rr_get_interval", -1) == errno.EPERM,
        has_filter="Seccomp:\t2" in Path("/proc/self/status").read_text(),
        capability_bounding_set=capabilities.bounding_set(),
        user_id=os.geteuid(),
        mounts=[
            pb.MountPoint(path=path, type=kind, options=options.split(","))
            for _, path, kind, options, *_ in mounts
        ],
        cgroup_limits={name: limit for name in _CGROUP_FILES if (limit := _cgroup_limit(name))},
        interfaces=[
            name
            for name, flags in interfaces.items()
            if int(flags, 16) & (_IFF_UP | _IFF_LOOPBACK) == _IFF_UP
        ],
    )


def _has_no_new_privs() -> bool:
    unused = [ctypes.c_ulong(0)] * 4
    return bool(ctypes.CDLL(None).prctl(_PR_GET_NO_NEW_PRIVS, *unused) == 1)


def _is_open(descriptor: int) -> bool:
    try:
        os.fstat(descriptor)
    except OSError:
        return False
    return True


def _cgroup_limit(controller: str) -> int | None:
    for name in _CGROUP_FILES[controller]:
        with contextlib.suppress(OSError):
            first = Path("/sys/fs/cgroup", name).read_text().split()[0]
            return int(first) if first.isdigit() and int(first) < _UNLIMITED else None
    return None
