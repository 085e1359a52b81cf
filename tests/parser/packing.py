"""Builds archives and repositories with the usual programs, and scrubs them without a detector."""

import io
import os
import subprocess
import zipfile

from scrubgate import git_folder
from scrubgate.parser.registry import format_of
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import Failure
from scrubgate.wire import FileFailure
from tests.parser.visiting import Replacing

NAME, EMAIL = "Ilse Varnhagen", "ilse@northfork.example"
COMMITTED = "2023-03-04T10:00:00-05:00"


class Queue(Replacing):
    """Sends each inner part through its own format, and holds one that fails."""

    def __init__(self, replacements=None, **options):
        super().__init__(replacements, clean_part=self.scrub, **options)

    def hand_over(self, inner):
        try:
            return super().hand_over(inner)
        except FileFailure as failure:
            if inner.essential:
                raise
            return super().hand_over(type(inner)((), path=inner.path, refused=failure.code))

    def scrub(self, data, name=""):
        return self.run(format_of(Source(io.BytesIO(data), name)).walk, data, name)

    @property
    def holds(self):
        return sorted(Failure.Name(code).removeprefix("FAILURE_").lower() for code in self.refused)


def run(folder, *command, **options):
    environment = {
        "PATH": os.environ["PATH"],
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_OPTIONAL_LOCKS": "0",
    }
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": NAME, f"GIT_{role}_EMAIL": EMAIL, f"GIT_{role}_DATE": COMMITTED}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def git(folder, *arguments, **options):
    return run(folder, "git", "-c", "init.defaultBranch=main", *arguments, **options).decode().strip()


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def commit(folder, message, files=None):
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".git").exists():
        git(folder, "init")
    git(write(folder, files or {}), "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def every_object(folder):
    """Reachable or not."""
    return run(folder, "git", "cat-file", "--batch-all-objects", "--batch").decode(errors="replace")


def graph(folder, *revisions):
    """Each commit as the tuple of its parents, so that two histories compare without their ids."""
    shapes = {}
    for line in git(folder, "rev-list", "--parents", "--topo-order", "--reverse", *revisions).splitlines():
        child, *parents = line.split()
        shapes[child] = tuple(shapes[parent] for parent in parents)
    return sorted(shapes.values())


def framed(folder):
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    history = filter(git_folder.HISTORY_FILE.fullmatch, sorted(paths))
    return b"".join(git_folder.framed((path, [paths[path].read_bytes()]) for path in history))


def unframed(stream):
    return {path: b"".join(chunks) for path, chunks in git_folder.unframed([stream], git_folder.CLEAN_FILE)}


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {path: archive.read(path) for path in archive.namelist()}
