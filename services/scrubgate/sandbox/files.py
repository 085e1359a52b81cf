"""Landlock: which files a process may still touch."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from py_landlock import (
    AccessFs,
    AccessNet,
    LandlockDisabledError,
    LandlockNotAvailableError,
    NetPortAttr,
    PathBeneathAttr,
    RulesetAttr,
    add_rule,
    create_ruleset,
    get_abi_version,
    restrict_self,
)
from py_landlock.abi import get_supported_fs, get_supported_net, get_supported_scope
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
_READ = int(AccessFs.READ_FILE | AccessFs.READ_DIR)
_WRITE = int(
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
_RUN = int(AccessFs.READ_FILE | AccessFs.EXECUTE)
_OF_ONE_FILE = int(_RUN | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV)


class FileRules(NamedTuple):
    """In the kernel's own terms, so that each of a thousand children has little left to work out."""

    handled: RulesetAttr
    allowed: list[tuple[bytes, int]]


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


def rules_for(*, read: Iterable[Path] = (), run: Iterable[Path] = ()) -> FileRules | None:
    """None on a kernel without Landlock, as the report shows."""
    if not landlock_abi():
        return None
    abi = get_abi_version()
    return FileRules(
        RulesetAttr(get_supported_fs(abi), get_supported_net(abi), get_supported_scope(abi)),
        [
            *_allowing([*code_folders(), *_SYSTEM_PATHS, *read], _READ),
            *_allowing([os.devnull], _WRITE),
            *_allowing(run, _RUN),
        ],
    )


def restrict_files(
    *, rules: FileRules | None, write: Iterable[str | Path] = (), ports: Iterable[int] = ()
) -> None:
    """Bind this thread and all that it starts."""
    set_no_new_privs()
    if not rules:
        return
    ruleset = create_ruleset(rules.handled)
    for path, access in (*rules.allowed, *_allowing(write, _WRITE)):
        place = os.open(path, os.O_PATH)
        add_rule(ruleset, PathBeneathAttr(access & rules.handled.handled_access_fs, place))
        os.close(place)
    for port in ports if rules.handled.handled_access_net else ():
        add_rule(ruleset, NetPortAttr(AccessNet.CONNECT_TCP, port))
    restrict_self(ruleset, None)
    os.close(ruleset)


def _allowing(paths: Iterable[str | Path], access: int) -> list[tuple[bytes, int]]:
    present = filter(os.path.exists, map(os.fsencode, paths))
    return [(path, access if os.path.isdir(path) else access & _OF_ONE_FILE) for path in present]  # noqa: PTH112
