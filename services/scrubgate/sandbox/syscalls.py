"""seccomp: which system calls a process gives up. Filters add up, and none can be lifted."""

import ctypes
import errno
import os
import socket
import sys
import termios
from collections.abc import Iterable

import pyseccomp
from py_landlock.prctl import set_no_new_privs
from pyseccomp import EQ, GT, MASKED_EQ, NE, Arg

Rule = tuple[str, Arg | None]

PR_SET_PDEATHSIG = 1
_CLONE_THREAD = 0x10000
_SOCKET_TYPE_BITS = 0xF
_LOW_32_BITS = 0xFFFFFFFF
_MOST_ARGUMENTS = 6
_SET_MODE_FILTER, _ALL_THREADS, _INSTRUCTION_BYTES = 1, 1, 8
_OWN_PID = 0x7F5A_C3A5  # No process has it. A filter takes the real one as it is loaded.
LIBC = ctypes.CDLL(None, use_errno=True)


def _whole(names: str) -> list[Rule]:
    return [(name, None) for name in names.split()]


NEW_PROGRAMS = _whole("execve")
# Landlock cannot say whether such a file may be run.
FILES_IN_MEMORY = _whole("memfd_create")
OUTLIVING_PARENT: list[Rule] = [("prctl", Arg(0, MASKED_EQ, _LOW_32_BITS, PR_SET_PDEATHSIG))]
# Ways into other processes, the kernel or a new program. io_uring would get round this filter.
ESCAPES = [
    *NEW_PROGRAMS,
    *_whole("execveat ptrace process_vm_readv process_vm_writev pidfd_getfd kcmp"),
    *_whole("io_uring_setup io_uring_enter io_uring_register bpf perf_event_open userfaultfd"),
    *_whole("mount umount2 fsopen fsmount move_mount open_tree pivot_root chroot unshare setns"),
    *_whole("open_by_handle_at keyctl add_key request_key mknod mknodat swapon swapoff reboot"),
    *_whole("init_module finit_module delete_module kexec_load kexec_file_load"),
    *_whole("shmget shmat msgget msgsnd msgrcv semget mq_open"),
    ("ioctl", Arg(1, MASKED_EQ, _LOW_32_BITS, termios.TIOCSTI)),
]
# Landlock does not cover a file's owner, mode or attributes, nor its length before Linux 6.2.
METADATA = _whole(
    "truncate chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat "
    "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
)
FILE_TIMES = _whole("utime utimes futimesat utimensat")
SOCKETS = _whole("socket socketpair connect bind")
NETWORK_SOCKETS: list[Rule] = [("socket", Arg(0, NE, socket.AF_UNIX))]
ALL_BUT_TCP: list[Rule] = [
    ("socket", Arg(0, GT, socket.AF_INET)),
    *(
        ("socket", Arg(1, MASKED_EQ, _SOCKET_TYPE_BITS, kind))
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW)
    ),
]
# Landlock's rule on ports sees only a `connect` of plain TCP.
ALL_BUT_DIALLING: list[Rule] = [
    ("socket", Arg(0, NE, socket.AF_INET)),
    ("socket", Arg(2, GT, socket.IPPROTO_TCP)),
    *(
        (name, Arg(1, MASKED_EQ, _SOCKET_TYPE_BITS, kind))
        for name in ("socket", "socketpair")
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW, socket.SOCK_SEQPACKET)
    ),
    *(
        (name, Arg(flags, MASKED_EQ, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN))
        for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3))
    ),
    *_whole("bind listen"),
]
NEW_PROCESSES = [*_whole("fork vfork clone3"), ("clone", Arg(0, MASKED_EQ, _CLONE_THREAD, 0))]
RAISING_LIMITS: list[Rule] = [("setrlimit", None), ("prlimit64", Arg(2, NE, 0))]


def signals_to_others() -> list[Rule]:
    targeted = ("kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
    return [
        *((name, Arg(0, NE, _OWN_PID)) for name in targeted),
        *_whole("tkill pidfd_send_signal"),
        # Owning a descriptor is another way to have a signal sent.
        ("fcntl", Arg(1, EQ, 8)),  # F_SETOWN
        ("fcntl", Arg(1, EQ, 15)),  # F_SETOWN_EX
    ]


def call(name: str, *arguments: "int | ctypes.Array[ctypes.c_uint32]") -> int:
    """Make a system call that Python has no function for. Gives its errno, or 0."""
    number = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)
    padded = (number, *arguments, *[0] * (_MOST_ARGUMENTS - len(arguments)))
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in padded]
    return ctypes.get_errno() if LIBC.syscall(*words) == -1 else 0


def can_filter() -> bool:
    # A kernel that has filters gets as far as reading this one, which is at no address.
    return call("seccomp", _SET_MODE_FILTER) not in (errno.ENOSYS, errno.EINVAL, errno.EPERM)


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Filter:
    """Compiled apart from its loading, so that a fork server can do that once for all its children."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        syscalls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        for name, condition in rules:
            if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) < 0:
                continue  # This architecture, or this libseccomp, has no such call.
            # libc falls back from clone3 to clone, whose flags a filter can read, only on ENOSYS.
            action = pyseccomp.ERRNO(errno.ENOSYS if name == "clone3" else errno.EPERM)
            syscalls.add_rule(action, name, *([] if condition is None else [condition]))
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as compiled:
            with os.fdopen(writing, "wb") as pipe:
                syscalls.export_bpf(pipe)  # Less than the one page that any pipe holds.
            self._parts = compiled.read().split(_OWN_PID.to_bytes(4, sys.byteorder))
        self._seccomp = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "seccomp")

    def load(self) -> None:
        """Bind every thread of this process."""
        set_no_new_privs()
        instructions = os.getpid().to_bytes(4, sys.byteorder).join(self._parts)
        program = _Program(len(instructions) // _INSTRUCTION_BYTES, instructions)
        if LIBC.syscall(self._seccomp, _SET_MODE_FILTER, _ALL_THREADS, ctypes.byref(program)):
            raise OSError(ctypes.get_errno(), "the kernel refused a seccomp filter")


def deny(rules: Iterable[Rule]) -> None:
    Filter(rules).load()
