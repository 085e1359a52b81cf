"""The pinned models on disk: where they are, how they get there, and proof that they are the pinned ones."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from platformdirs import user_cache_path

SPEECH = "speech"  # The alias of the one model that the detector does not run.
SMALL = "ner-b"  # The alias of the one that comes in the package.
SMALL_HOME, SMALL_PINS = Path(__file__).parent / "detector/models/weights", "pins.json"

_REMEDY = "run `scrubgate models fetch`"


class ModelError(Exception):
    """A model is absent, altered or cannot be downloaded. The message is one sentence, with a remedy."""


@dataclass(frozen=True)
class LockedFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class LockedModel:
    repository: str
    revision: str
    licence: str
    labels: Mapping[str, str]  # The kind of each entity type; one that is not listed is dropped.
    files: tuple[LockedFile, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def digest(self) -> str:
        return _digest(self.files)


LOCKED: dict[str, LockedModel] = {
    alias: LockedModel(
        repository=entry["repository"],
        revision=entry["revision"],
        licence=entry["licence"],
        labels=entry["labels"],
        files=tuple(LockedFile(name, **pin) for name, pin in entry["files"].items()),
    )
    for alias, entry in json.loads((files("scrubgate") / "models.lock.json").read_bytes())["models"].items()
}
TEXT_MODELS = tuple(alias for alias in LOCKED if alias != SPEECH)


def default_folder() -> Path:
    chosen = os.environ.get("SCRUBGATE_MODELS")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("scrubgate") / "models"


def file_names(aliases: Iterable[str]) -> list[str]:
    """Relative to the folder."""
    return [f"{alias}/{file.name}" for alias in aliases if alias != SMALL for file in LOCKED[alias].files]


def missing(folder: Path, aliases: Iterable[str]) -> list[str]:
    """The aliases with a file that is absent or of the wrong size. Reads no content."""
    return [
        alias
        for alias in aliases
        if alias != SMALL
        and not all(_has_size(folder / alias / each.name, each.size) for each in LOCKED[alias].files)
    ]


def verify(folder: Path, alias: str) -> str:
    """Check every file against the lock, and return the model's digest."""
    return verified(folder / alias, LOCKED[alias].files, _REMEDY)


def verify_small() -> str:
    pins = json.loads((SMALL_HOME / SMALL_PINS).read_bytes())
    return verified(
        SMALL_HOME, [LockedFile(name, **pin) for name, pin in pins.items()], "install Scrubgate again"
    )


def verified(home: Path, pinned: Sequence[LockedFile], remedy: str) -> str:
    for file in pinned:
        path = home / file.name
        try:
            intact = _sha256(path) == file.sha256
        except OSError as error:
            raise ModelError(f"Cannot read the model file {path} ({error.strerror}): {remedy}.") from error
        if not intact:
            raise ModelError(f"The model file {path} is not the pinned one: delete it and {remedy}.")
    return _digest(pinned)


def _digest(pinned: Sequence[LockedFile]) -> str:
    """The SHA-256 of what `sha256sum` prints for the files, sorted by name."""
    ordered = sorted(pinned, key=lambda file: file.name)
    return hashlib.sha256("".join(f"{f.sha256}  {f.name}\n" for f in ordered).encode()).hexdigest()


def fetch(folder: Path, aliases: Iterable[str]) -> None:
    """Download the files that are missing. A complete folder needs no network and is not written to."""
    for alias in missing(folder, aliases):
        try:
            _fetch_model(folder / alias, LOCKED[alias])
        except OSError as error:
            raise ModelError(
                f"Cannot store models in {folder} ({error.strerror}): "
                "set SCRUBGATE_MODELS to a writable folder with enough room."
            ) from error


def _fetch_model(home: Path, model: LockedModel) -> None:
    from filelock import FileLock

    # A file takes its final name only once it is whole and checked, so an interruption leaves no bad model.
    staging = home / ".partial"
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / ".lock"):
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            wanted = [file for file in model.files if not _has_size(home / file.name, file.size)]
            _require_room(home, sum(file.size for file in wanted))
            for file in wanted:
                _download(model, file, staging).replace(home / file.name)
        finally:
            shutil.rmtree(staging)


def _require_room(home: Path, size: int) -> None:
    if shutil.disk_usage(home).free < size:
        raise ModelError(
            f"The model needs {size / 1e9:.1f} GB in {home}: free some space, or set SCRUBGATE_MODELS."
        )


def _download(model: LockedModel, file: LockedFile, staging: Path) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        path = Path(hf_hub_download(model.repository, file.name, revision=model.revision, local_dir=staging))
    except Exception as error:  # The hub client lets through the errors of several transports.
        raise ModelError(
            f"Cannot download {model.repository} ({type(error).__name__}): check the connection to "
            "Hugging Face, or set SCRUBGATE_MODELS to a folder filled on another machine."
        ) from error
    if _sha256(path) != file.sha256:
        raise ModelError(
            f"The download of {file.name} from {model.repository} is not the pinned file: "
            "check the proxy or mirror, and try again."
        )
    with path.open("rb") as downloaded:
        os.fsync(downloaded.fileno())
    return path


def _has_size(path: Path, size: int) -> bool:
    try:
        return path.stat().st_size == size
    except OSError:
        return False


def _sha256(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
