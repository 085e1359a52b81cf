"""The `process` launcher's malware scanner, and how a clamd of its own, or a pod's, is confined."""

import os
import resource
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

_SIGNATURE_SUFFIXES = {".cvd", ".cld", ".hdb", ".hsb", ".ldb", ".mdb", ".msb", ".ndb", ".yar", ".yara"}
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_SYSTEM_FILES = ("/dev/urandom", "/etc/ld.so.cache", "/etc/localtime", "/etc/ssl/openssl.cnf")
# The limits are those of deploy/clamd/clamd.conf. Paths start from the working folder, since the
# folder's own path may be too long for a socket, or have characters that this file cannot hold.
CONFIGURATION = """\
Foreground yes
LocalSocket /proc/self/cwd/socket
DatabaseDirectory /proc/self/cwd/signatures
TemporaryDirectory /proc/self/cwd
SelfCheck 0
AlertExceedsMax yes
PhishingScanURLs no
StreamMaxLength 2000M
MaxFileSize 2000M
MaxScanSize 4000M
MaxFiles 200000
MaxRecursion 17
MaxScanTime 900000
MaxThreads 12
ExitOnOOM yes
"""


class Running(NamedTuple):
    """The operator's own, which is not ours to confine."""

    socket: Path


class Installed(NamedTuple):
    program: Path
    signatures: Path


class Absent(NamedTuple):
    why: str


def find() -> Running | Installed | Absent:
    if named := os.environ.get("SCRUBGATE_CLAMD"):
        return Absent("SCRUBGATE_CLAMD is off") if named.lower() == "off" else Running(Path(named).absolute())
    # Debian keeps sbin off an ordinary user's PATH.
    program = shutil.which("clamd") or shutil.which("clamd", path="/usr/local/sbin:/usr/sbin")
    if program is None:
        return Absent("clamd is not installed")
    signatures = Path(os.environ.get("SCRUBGATE_CLAMAV_DB") or "/var/lib/clamav").absolute()
    if not (
        os.access(signatures, os.R_OK)
        and any(each.suffix in _SIGNATURE_SUFFIXES for each in signatures.glob("*"))
    ):
        return Absent(f"no signatures in {signatures}")
    return Installed(Path(program).resolve(), signatures)


def _become_clamd(home: Path, program: Path, signatures: Path) -> None:
    from scrubgate.sandbox import capabilities
    from scrubgate.sandbox.process import die_with_parent, lower_limit

    die_with_parent(int(os.environ["SCRUBGATE_PARENT"]))
    os.chdir(home)
    os.umask(0o077)
    (home / "signatures").symlink_to(signatures)
    (home / "clamd.conf").write_text(CONFIGURATION)
    lower_limit(resource.RLIMIT_CORE, 0, 0)
    capabilities.drop([], reads_any_file=True)  # Only until the exec, which leaves root with none.
    # In this order: Landlock's library starts a process to find libc, and without one sees no Landlock.
    _restrict_files(home, program, signatures)
    _restrict_system_calls()
    os.execv(program, [str(program), "--config-file=clamd.conf"])


def _restrict_system_calls() -> None:
    import pyseccomp

    from scrubgate.sandbox import syscalls

    # clamd stops unless it can set its socket's mode, and Landlock does not cover modes. So these
    # calls report success and do nothing, which leaves the socket as our umask made it.
    ignored = [
        name
        for name in ("umask", "chmod", "fchmodat")
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0
    ]
    pretence = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in ignored:
        pretence.add_rule(pyseccomp.ERRNO(0), name)
    pretence.load()
    rules = [
        *syscalls.ESCAPES,
        *syscalls.METADATA,
        *syscalls.FILE_TIMES,
        *syscalls.NEW_PROCESSES,
        *syscalls.NETWORK_SOCKETS,
        *syscalls.RAISING_LIMITS,
        *syscalls.signals_to_others(),
        ("socketpair", None),
        ("connect", None),
        # These reach another's datagram socket without connecting.
        ("socket", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, 0b10, 0b10)),
    ]
    # Starting clamd takes execve. What it starts next would be bound by all of this too.
    syscalls.deny(rule for rule in rules if rule[0] not in ("execve", *ignored))


def _restrict_files(home: Path, program: Path, signatures: Path) -> None:
    from py_landlock import AccessFs, Landlock

    from scrubgate.sandbox.files import landlock_abi

    if not landlock_abi():
        return
    read, run = AccessFs.READ_FILE | AccessFs.READ_DIR, AccessFs.READ_FILE | AccessFs.EXECUTE
    write = (
        AccessFs.WRITE_FILE
        | AccessFs.TRUNCATE
        | AccessFs.MAKE_REG
        | AccessFs.MAKE_DIR
        | AccessFs.MAKE_SOCK
        | AccessFs.REMOVE_FILE
        | AccessFs.REMOVE_DIR
    )
    rules = Landlock(strict=False)
    for paths, access in (
        ([program, program.parents[1] / "lib", *map(Path, _LIBRARIES)], run),
        (map(Path, _SYSTEM_FILES), AccessFs.READ_FILE),
        ([signatures], read),
        ([home], read | write),
    ):
        for path in filter(Path.exists, paths):
            rules.add_path_rule(path, access=access)
    rules.apply()


if __name__ == "__main__":
    _become_clamd(*map(Path, sys.argv[1:]))
