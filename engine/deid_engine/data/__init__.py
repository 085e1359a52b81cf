"""The versioned rule files. This is the only place where the engine reads anything."""

import hashlib
import json
from importlib.resources import files
from typing import Any


def read(name: str) -> bytes:
    return files(__name__).joinpath(name).read_bytes()


def load(name: str) -> Any:
    return json.loads(read(f"{name}.json"))


def hashes() -> dict[str, str]:
    """SHA-256 of every rule file, by name without its extension."""
    names = sorted(file.name for file in files(__name__).iterdir() if not file.name.startswith("_"))
    return {name.partition(".")[0]: hashlib.sha256(read(name)).hexdigest() for name in names}
