"""Landlock: which files a process may still touch."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from py_landlock import (
    AccessFs,
    AccessNet,
    Landlock,
    LandlockDisabledError,
    LandlockNotAvailableError,
    get_abi_version,
)
from py_landlock.prctl import set_no_new_privs

# What the interpreter and its libraries open on their own.
_SYSTEM_PATHS = (
    "/dev/urandom",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/share/zoneinfo",
)
_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = (
    _READ
    | AccessFs.WRITE_FILE
    | AccessFs.TRUNCATE
    | AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.MAKE_SOCK
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.IOCTL_DEV
)
_RUN = AccessFs.READ_FILE | AccessFs.EXECUTE
_OF_ONE_FILE = _RUN | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV


def landlock_abi() -> int:
    try:
        return int(get_abi_version())
    except (LandlockNotAvailableError, LandlockDisabledError):
        return 0


def code_folders() -> list[Path]:
    # Not the prefixes themselves: a virtual environment may share its folder with anything.
    return [Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), *map(Path, filter(None, sys.path))]


def can_list(folder: Path) -> bool:
    try:
        os.scandir(folder).close()
    except PermissionError:
        return False
    return True


def rules_for(*, read: Iterable[Path] = (), run: Iterable[Path] = ()) -> Landlock | None:
    """For `restrict_files`, which uses them up. None on a kernel without Landlock, as the report shows."""
    if not landlock_abi():
        return None
    rules = Landlock(strict=False)
    _allow(rules, [*code_folders(), *map(Path, _SYSTEM_PATHS), *read], _READ)
    _allow(rules, [Path("/dev/null")], _WRITE)
    _allow(rules, run, _RUN)
    return rules


def restrict_files(*, rules: Landlock | None, write: Iterable[Path] = (), ports: Iterable[int] = ()) -> None:
    """Bind this thread and all that it starts."""
    set_no_new_privs()
    if rules:
        _allow(rules, write, _WRITE)
        rules.add_net_rule(*ports, access=AccessNet.CONNECT_TCP)
        rules.apply()


def _allow(rules: Landlock, paths: Iterable[Path], access: AccessFs) -> None:
    for path in filter(Path.exists, paths):
        rules.add_path_rule(path, access=access if path.is_dir() else access & _OF_ONE_FILE)
