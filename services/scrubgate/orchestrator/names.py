"""Gives files, or the members of one, their clean paths."""

import functools
from collections.abc import Sequence

from scrubgate import file_formats
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.paths import Paths


class Names:
    def __init__(self, context: Context, paths: dict[Item, str], folders: Sequence[str] = ()) -> None:
        self._wanted = _wanted_paths(paths)
        self.paths = Paths(context, [*self._wanted.values(), *folders])

    def give(self) -> dict[str, str]:
        """After the freeze. An item whose path cannot ship is held."""
        clean, held = self.paths.cleaned()
        for item, path in self._wanted.items():
            item.hold = item.hold or held.get(path)
            item.first_gate_hit = self.paths.gate_hits.get(path)
            item.clean_path = clean.get(path, "")
        return clean


def _wanted_paths(paths: dict[Item, str]) -> dict[Item, str]:
    """A converted file takes its new extension, but never the path of another file."""
    taken = set(paths.values())

    @functools.cache  # In a history, the versions of a file share its path.
    def wanted(path: str, extension: str) -> str:
        renamed = file_formats.renamed(path, extension)
        if renamed != path and renamed in taken:
            renamed = f"{path}.{extension}"
        while renamed != path and renamed in taken:
            renamed += f".{extension}"
        taken.add(renamed)
        return renamed

    return {item: wanted(path, item.new_extension) for item, path in paths.items()}
