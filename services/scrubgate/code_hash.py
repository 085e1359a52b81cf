"""Tells one build from another, also where the version number is the same."""

import functools
import hashlib
import sys
from pathlib import Path

_PACKAGES = ("deid_engine", "scrubgate")
_CODE_AND_RULES = (".py", ".json", ".txt")  # Models have hashes of their own.


@functools.cache
def code_hash() -> str:
    digest = hashlib.sha256(sys.version.encode())
    libraries = sorted(each.name for folder in sys.path for each in Path(folder).glob("*.dist-info"))
    digest.update(" ".join(libraries).encode())
    for package in filter(None, map(sys.modules.get, _PACKAGES)):
        root = Path(package.__path__[0])
        for path in sorted(path for path in root.rglob("*") if path.suffix in _CODE_AND_RULES):
            digest.update(bytes(path.relative_to(root)) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
