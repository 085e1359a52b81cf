"""Checks SOURCE, OUT and the keys' folders before anything is written, and stages OUT."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from scrubgate import signing_key
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.launcher.workspace import workspace

_NAME_BYTES = 255


def readable_source(source: Path) -> Path:
    try:
        root = source.resolve(strict=True)
        if root.is_dir():
            if not any(root.iterdir()):
                raise UsageProblem(f"The folder {source} is empty.")
        elif root.is_file():
            root.open("rb").close()
        else:
            raise UsageProblem(f"{source} is neither a file nor a folder.")
    except (OSError, RuntimeError) as error:
        raise UsageProblem(
            f"Cannot read {source} ({getattr(error, 'strerror', 'a loop of links')})."
        ) from None
    return root


def check_places(source: object, out: object, deal: Path | None, kek_file: Path | None = None) -> None:
    """Of SOURCE and OUT, only a Path is looked at."""
    folders = [resolved(each) for each in (source, out) if isinstance(each, Path)]
    if isinstance(out, Path):
        _check_out(source, out)
    for keys in filter(None, (deal, kek_file, signing_key.config_folder())):
        if any(map(resolved(keys).is_relative_to, folders)):
            raise UsageProblem(f"The keys in {keys} would lie inside SOURCE or OUT: keep them apart.")
    if deal and deal.is_dir() and not _is_writable(deal):
        raise UsageProblem(f"Cannot write to the deal in {deal}, where each job keeps what it has learned.")
    config = resolved(signing_key.config_folder())
    if not (os.path.lexists(signing_key.private_key_path()) or _is_writable(_nearest_existing(config))):
        raise UsageProblem(
            f"Cannot keep keys in {config}: set XDG_CONFIG_HOME to a folder that you can write to."
        )


def _check_out(source: object, out: Path) -> None:
    if os.path.lexists(out):
        raise UsageProblem(f"{out} already exists and is never overwritten: choose another OUT.")
    target = resolved(out)
    if isinstance(source, Path) and target.is_relative_to(source):
        raise UsageProblem("OUT lies inside SOURCE: choose a place outside it.")
    if any(len(os.fsencode(name)) > _NAME_BYTES for name in target.parts):
        raise UsageProblem(f"A name in OUT is longer than {_NAME_BYTES} bytes.")
    if not _is_writable(nearest := _nearest_existing(target)):
        raise UsageProblem(f"Cannot make {out}, since {nearest} is not a folder that you can write to.")


def resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each))


def _is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK | os.X_OK) and folder.is_dir()


@contextlib.contextmanager
def staged(out: Path) -> Iterator[Path]:
    """OUT appears whole or not at all, and so do the folders above it."""
    target = resolved(out)
    try:
        with workspace(_nearest_existing(target.parent), ".scrubgate-staging-", watched=True) as folder:
            staging = folder / "out"
            staging.mkdir()
            yield staging
            target.parent.mkdir(parents=True, exist_ok=True)
            staging.rename(target)  # Fails if anything has been put there meanwhile.
    except OSError as error:
        if error.errno == errno.ENOTEMPTY and os.path.lexists(target):
            raise JobFailure(
                f"{out} appeared while this job ran, and is never overwritten: choose another OUT."
            ) from None
        raise JobFailure(
            f"Cannot write {error.filename2 or error.filename or out} ({error.strerror})."
        ) from None
