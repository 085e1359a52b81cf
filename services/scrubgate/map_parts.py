"""A sealed identity map as a folder of parts."""

from collections.abc import Iterable
from pathlib import Path

FOLDER = "map"  # In a deal, and beside `clean/` until the caller has committed it.


def write_parts(folder: Path, parts: Iterable[bytes]) -> None:
    folder.mkdir(mode=0o700)
    for number, part in enumerate(parts):
        (folder / f"{number:05}.part").write_bytes(part)


def read_parts(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.glob("*.part"))]
