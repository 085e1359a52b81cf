"""Folders that last as long as a job, and are swept by the next one if their job was killed."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

# It tries again, since a service's child may write for a moment after the command has died.
_WATCHER = """
import os, sys, time
os.read(0, 1)
for _ in range(20):
    if os.path.lexists(sys.argv[1]):
        import shutil
        shutil.rmtree(sys.argv[1], ignore_errors=True)
        time.sleep(0.1)
"""


@contextlib.contextmanager
def workspace(parent: Path, prefix: str, *, watched: bool = False) -> Iterator[Path]:
    """A private folder. A lock on it shows that its job is alive.

    A `watched` one goes at once if this process is killed: a child may have a file open in it, in the clear.
    """
    for folder in parent.glob(f"{prefix}*"):
        with contextlib.suppress(OSError), _locked(folder):
            # An empty folder may be one that another job has made and not yet locked.
            if any(folder.iterdir()):
                shutil.rmtree(folder)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    with _locked(folder, wait=True), _watcher(folder) if watched else contextlib.nullcontext():
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def scratch_workspace(prefix: str) -> contextlib.AbstractContextManager[Path]:
    return workspace(Path(tempfile.gettempdir()), prefix, watched=True)


def _watcher(folder: Path) -> subprocess.Popen[bytes]:
    """Removes the folder when its input closes, as that does however this process ends."""
    return subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _WATCHER, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
        start_new_session=True,  # A signal to the command's whole group spares it.
    )


@contextlib.contextmanager
def _locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
