"""Git folders and bundles. Only what the refs lead to is read, and all of it is written afresh."""

import re
from collections.abc import Iterator

from scrubgate import git_folder
from scrubgate.parser.walk import Format, Planted, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

_BUNDLE = (b"# v2 git bundle\n", b"# v3 git bundle\n")
_POINTS_OUTSIDE = re.compile(rb"gitdir: (?:[/\\]|\w:|.*/worktrees/)")


def _format(name: str) -> Format:
    """Dulwich is imported only when a job meets git."""

    def walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
        from scrubgate.parser.formats.git import repositories

        return repositories.walk(name, source, visitor)

    def canary(planted: Planted) -> bytes:
        from scrubgate.parser.formats.git import repositories

        return repositories.canary(name, planted)

    return Format(name, walk, canary)


FORMATS = (_format("git"), _format("git_bundle"))


def recognise(source: Source, head: bytes) -> str:
    if head.startswith(git_folder.MAGIC):
        return "git"
    # A linked working tree's pointer. What it points to is not in the copy.
    if source.name == ".git" and _POINTS_OUTSIDE.match(head):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    return "git_bundle" if head.startswith(_BUNDLE) else ""
