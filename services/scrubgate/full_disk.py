"""Tells a full disk, which fails the job, from a fault in a file, which holds the file."""

import errno
import os
import tempfile

_LEAST_FREE_BYTES, _LEAST_FREE_FILES = 8 << 20, 32


def is_a_full_disk(error: BaseException | None) -> bool:
    """Also if a reader has turned that into an error of its own."""
    while error is not None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return True
        if getattr(error, "sqlite_errorname", "") == "SQLITE_FULL":
            return True
        error = error.__context__
    return False


def is_scratch_full() -> bool:
    disk = os.statvfs(tempfile.gettempdir())
    lacks_files = disk.f_files > 0 and disk.f_favail < _LEAST_FREE_FILES  # Some disks do not count them.
    return lacks_files or disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES


def require_scratch_space() -> None:
    """For a program that cuts its output short, or blames its input, when it cannot write."""
    if is_scratch_full():
        raise OSError(errno.ENOSPC, "No space left on device")
