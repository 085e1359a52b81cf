"""A run's folder appears whole, with its marker, or not at all."""

import contextlib
import ctypes
import errno
import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from scrubgate.corpus.preparing.private import FOLDER, PREFIXES, WorkFolder, closing, is_private, open_folder
from scrubgate.corpus.preparing.schemas import COMMITTED, INVENTORY, Artifact
from scrubgate.errors import JobFailure, UsageProblem

_STAGE = "run"
_RENAME_NOREPLACE = 1


class HashedFile:
    def __init__(self, file: IO[bytes]) -> None:
        self.file, self._hash, self._size = file, hashlib.sha256(), 0

    def write(self, data: bytes) -> None:
        self.file.write(data)
        self._hash.update(data)
        self._size += len(data)

    def artifact(self) -> Artifact:
        return Artifact(sha256=self._hash.hexdigest(), bytes=self._size)


class Transaction:
    def __init__(self, out: Path, parent: int, work: WorkFolder, stage: int) -> None:
        self.work = work
        self._out, self._parent, self._stage = out, parent, stage
        self._files: dict[str, HashedFile] = {}

    def create(self, name: str) -> HashedFile:
        self._files[name] = HashedFile(self.work.create(name, self._stage))
        return self._files[name]

    def write(self, name: str, content: bytes) -> Artifact:
        file = self.create(name)
        file.write(content)
        return file.artifact()

    def commit(self, marker: bytes) -> None:
        self._settle()
        self.write(COMMITTED, marker)
        self._settle()
        try:
            _rename_to_new(self.work.descriptor, _STAGE, self._parent, self._out.name)
        except FileExistsError:
            raise JobFailure(f"{self._out} appeared during the run, and is left as it is.") from None
        finally:
            # Also on Ctrl-C, which must not empty a run that has just taken its place.
            if os.path.samestat(os.fstat(self._parent), os.stat("..", dir_fd=self._stage)):
                for name in self._files:
                    self.work.let_go(name)
        os.fsync(self._parent)

    def _settle(self) -> None:
        """The stage holds on disk what was written, and nothing else."""
        stage = self._stage
        is_intact = set(os.listdir(stage)) == set(self._files) and is_private(os.fstat(stage))  # noqa: PTH208
        is_intact &= os.path.samestat(os.fstat(stage), os.lstat(_STAGE, dir_fd=self.work.descriptor))
        for name, each in self._files.items() if is_intact else ():
            each.file.flush()
            os.fsync(each.file.fileno())
            status = os.fstat(each.file.fileno())
            is_intact &= os.path.samestat(status, os.lstat(name, dir_fd=self._stage)) and is_private(status)
            is_intact &= (status.st_nlink, status.st_size) == (1, each.artifact()["bytes"])
        if not is_intact:
            raise JobFailure("Something else changed the run's files while they were being written.")
        os.fsync(self._stage)


@contextlib.contextmanager
def transaction(out: Path, *, allow_unignored: bool) -> Iterator[Transaction]:
    if os.path.lexists(out) or out.name in ("", ".."):
        raise UsageProblem(f"{out} exists, and a run is never written over: choose a new --output-dir.")
    if out.name.startswith(PREFIXES):
        raise UsageProblem("A folder of that name would be swept away as a leftover: choose another.")
    if not allow_unignored:
        _require_ignored(out.resolve())
    with closing(open_folder(out.parent, create=True)) as parent:
        if not is_private(os.fstat(parent)):
            raise UsageProblem(
                f"The folder around the run, {out.parent.absolute()}, must be yours alone: "
                f"`chmod 700` it, or name a new one, as in {out.parent / 'private' / out.name}."
            )
        with WorkFolder(parent) as work:
            ignore = work.create(".gitignore")  # The workspace's rules may name only the run itself.
            ignore.write(b"*\n")
            ignore.flush()
            work.folder("probe")
            try:
                _rename_to_new(work.descriptor, "probe", work.descriptor, _STAGE)
            except OSError:
                raise UsageProblem(
                    f"The file system of {out.parent} cannot rename without replacing: use a local disk."
                ) from None
            with closing(os.open(_STAGE, FOLDER, dir_fd=work.descriptor)) as stage:
                yield Transaction(out, parent, work, stage)


def _rename_to_new(folder: int, name: str, new_folder: int, new_name: str) -> None:
    """`os.rename` would replace an empty folder."""
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename is None or rename(
        folder, os.fsencode(name), new_folder, os.fsencode(new_name), _RENAME_NOREPLACE
    ):
        code = ctypes.get_errno() if rename else errno.ENOSYS
        raise OSError(code, os.strerror(code))


def _require_ignored(out: Path) -> None:
    workspace = next((folder for folder in out.parents if os.path.lexists(folder / ".git")), None)
    if workspace is None:
        return
    paths = b"".join(b"./" + bytes((out / name).relative_to(workspace)) + b"\0" for name in INVENTORY)
    ignored = b""
    if git := shutil.which("git"):
        ignored = subprocess.run(
            [git, "-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin"],
            input=paths,
            cwd=workspace,
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            capture_output=True,
        ).stdout
    if ignored.count(b"\0") != len(INVENTORY):
        raise UsageProblem(
            f"{out} is in a git workspace, and git does not say that it is ignored: "
            "add it to .gitignore, choose a place outside, or give --allow-unignored-output."
        )
