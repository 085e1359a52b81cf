"""Small files that appear whole and outlast a crash."""

import os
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
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
        try:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            if mode != PRIVATE:
                os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
            yield Path(file.name)
        finally:
            Path(file.name).unlink(missing_ok=True)
    sync(path.parent)
