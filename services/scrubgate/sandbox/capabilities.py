"""Capabilities: what a service of a job that root started would otherwise keep."""

import ctypes
import os
from collections.abc import Iterable
from pathlib import Path

from scrubgate.sandbox.syscalls import call

READ_ANY_FILE = 1 << 2  # CAP_DAC_READ_SEARCH
_VERSION_3 = 0x20080522
_PR_CAPBSET_READ = 23
_PR_CAPBSET_DROP = 24
_BITS = range(64)
# The effective, permitted and inheritable sets: first their low halves, then their high ones.
_Sets = ctypes.c_uint32 * 6


def drop(needed: Iterable[Path], *, reads_any_file: bool) -> None:
    """Root keeps its right to read past a file's mode only if it must. Landlock still bounds that right."""
    if not (held := permitted()):
        return
    paths = [path for path in needed if path.exists()]
    for bit in _BITS:
        call("prctl", _PR_CAPBSET_DROP, bit)
    kept = held & READ_ANY_FILE
    keep_only(permitted=kept, effective=0)
    # The code or the models may be in another user's home, as they are under sudo.
    if not reads_any_file and all(os.access(path, os.R_OK, effective_ids=True) for path in paths):
        kept = 0
    keep_only(permitted=kept, effective=kept)


def keep_only(*, permitted: int, effective: int) -> int:
    """For this thread and all that it starts. Gives the errno."""
    return call("capset", _header(), _Sets(effective, permitted))


def permitted() -> int:
    """Where a seccomp filter refuses to say, the most that it can be."""
    sets = _Sets()
    return bounding_set() if call("capget", _header(), sets) else int(sets[1] | sets[4] << 32)


def bounding_set() -> int:
    prctl = ctypes.CDLL(None).prctl
    return sum(1 << bit for bit in _BITS if prctl(_PR_CAPBSET_READ, ctypes.c_ulong(bit)) == 1)


def _header() -> "ctypes.Array[ctypes.c_uint32]":
    return (ctypes.c_uint32 * 2)(_VERSION_3, 0)
