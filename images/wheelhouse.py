"""The locked wheels of one extra, downloaded here so that a build needs no network."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import PathDistribution
from pathlib import Path
from zipfile import Path as ZipPath

from packaging.requirements import Requirement

_LOCK = Path("constraints.txt")
_CACHE = Path("build/wheels")
_PINS = _CACHE / "pins.txt"
_TORCH_CPU_INDEX = os.environ.get("TORCH_CPU_INDEX", "https://download.pytorch.org/whl/cpu")
# What Debian 12 runs, whichever Python and C library this machine has.
_PYTHON = {"python_version": "3.11", "python_full_version": "3.11.2"}
_PLATFORMS = ["manylinux2014", "manylinux2010", *(f"manylinux_2_{glibc}" for glibc in range(5, 37))]
_DOWNLOAD = [
    *(sys.executable, "-m", "pip", "download", "--disable-pip-version-check", f"--constraint={_PINS}"),
    *("--only-binary=:all:", f"--python-version={_PYTHON['python_full_version']}"),
    *(f"--platform={name}_{platform.machine()}" for name in _PLATFORMS),
]


def requirements(wheel: Path, extra: str) -> list[str]:
    metadata = next(path for path in ZipPath(wheel).iterdir() if path.name.endswith(".dist-info"))
    stated = map(Requirement, PathDistribution(metadata).requires or [])
    return sorted({each.name for each in stated if _is_for_the_images(each, extra)})


def pins() -> list[str]:
    """The lock without its markers, which pip would weigh by the Python that it runs on."""
    locked = (Requirement(line) for line in _LOCK.read_text().splitlines() if not line.startswith("#"))
    return [f"{each.name}{each.specifier}" for each in locked if _is_for_the_images(each)]


def _is_for_the_images(requirement: Requirement, extra: str = "") -> bool:
    return not requirement.marker or requirement.marker.evaluate({**_PYTHON, "extra": extra})


def download(label: str, names: list[str]) -> Path:
    """A folder of these packages and what they need. It is reused until the names or the lock change."""
    on_cpu = "torch" in names and os.environ.get("DETECTOR_GPU") != "1"
    label += "-cuda" if "torch" in names and not on_cpu else ""
    folder = _CACHE / label / hashlib.sha256(repr(names).encode() + _LOCK.read_bytes()).hexdigest()[:16]
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(folder.parent, ignore_errors=True)
        _CACHE.mkdir(parents=True, exist_ok=True)
        _PINS.write_text("\n".join(pins()))
        # PyPI has only the CUDA build. pip's own sources come first, for a site that mirrors the CPU build.
        if on_cpu and _pip(partial, "--no-deps", _cpu_torch()).returncode:
            _require(_pip(partial, "--no-deps", _cpu_torch(), f"--index-url={_TORCH_CPU_INDEX}"))
        wanted = [_cpu_torch() if on_cpu and name == "torch" else name for name in names]
        _require(_pip(partial, f"--find-links={partial}", *wanted))
        partial.rename(folder)
    return folder


def _cpu_torch() -> str:
    return next(pin for pin in pins() if pin.startswith("torch==")) + "+cpu"


def _pip(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*_DOWNLOAD, f"--dest={folder}", *arguments], capture_output=True, text=True)


def _require(pip: subprocess.CompletedProcess[str]) -> None:
    if pip.returncode:
        sys.exit(pip.stderr)
