"""The policy's never-share patterns."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from unicodedata import normalize


class NeverShare:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._globs = {pattern: _glob_of(pattern) for pattern in patterns}
        self.unused = set(self._globs)

    def bars(self, path: str) -> bool:
        """A pattern bars a file or a folder of that name at any depth, in any letter case."""
        if not self._globs:
            return False
        names = PurePosixPath(normalize("NFC", path).casefold()).parts
        runs = ["/".join(names[first:last]) for last in range(1, len(names) + 1) for first in range(last)]
        matching = {
            pattern
            for pattern, glob in self._globs.items()
            if any(run == glob or fnmatchcase(run, glob) for run in runs)
        }
        self.unused -= matching
        return bool(matching)


def _glob_of(pattern: str) -> str:
    glob = normalize("NFC", pattern).casefold().replace("\\", "/").removeprefix("./").strip("/")
    return glob.removeprefix("**/").replace("/**/", "/*")
