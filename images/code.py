"""A service's own part of the project's wheel."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

import grimp


def modules_of(graph: grimp.ImportGraph, roots: Iterable[str]) -> set[str]:
    """The roots, their submodules, and all that importing any of these can import."""
    modules: set[str] = set()
    waiting = [module for root in roots for module in (root, *graph.find_descendants(root))]
    while waiting:
        module = waiting.pop()
        if module and module not in modules:
            modules.add(module)
            waiting += [module.rpartition(".")[0], *graph.find_modules_directly_imported_by(module)]
    return modules


def extract(wheel: Path, modules: set[str], folder: Path) -> None:
    """Unpack these modules, the data files of their packages, and the wheel's metadata."""
    with ZipFile(wheel) as archive:
        paths = [PurePosixPath(name) for name in archive.namelist()]
        packages = {path.parent for path in paths if path.name == "__init__.py"}
        for path in paths:
            if path.suffix == ".py" and path.name != "__init__.py":
                owner: PurePosixPath | None = path.with_suffix("")
            else:
                owner = next((parent for parent in path.parents if parent in packages), None)
            if path.suffix != ".pyi" and (owner is None or ".".join(owner.parts) in modules):
                archive.extract(str(path), folder)
