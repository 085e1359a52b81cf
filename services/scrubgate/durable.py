"""Small files that appear whole and outlast a crash."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PRIVATE, PUBLIC = 0o600, 0o644


def create(path: Path, content: str | bytes, mode: int = PRIVATE) -> None:
    """Never in place of another file: of two runs that race, the first wins."""
    with _draft(path, content, mode) as draft, suppress(FileExistsError):
        path.hardlink_to(draft)


def replace(path: Path, content: str | bytes, mode: int = PRIVATE) -> None:
    """After a crash the file is the old one or the new one."""
    with _draft(path, content, mode) as draft:
        draft.replace(path)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _draft(path: Path, content: str | bytes, mode: int) -> Iterator[Path]:
    """`keygen` runs on Windows, which neither moves a file that is open nor opens a folder."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            if mode != PRIVATE:
                draft.chmod(mode)
            os.fsync(descriptor)
        yield draft
    finally:
        draft.unlink(missing_ok=True)
    if sys.platform != "win32":
        sync(path.parent)
