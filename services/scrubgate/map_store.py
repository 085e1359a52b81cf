"""Keeps a deal's sealed map in its folder. Only the head file says which parts count."""

import contextlib
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from scrubgate import durable, locks, map_parts
from scrubgate.custody import require_unshredded
from scrubgate.errors import JobFailure

_HEAD = "map.json"
_FORMAT = 1


class Stored(NamedTuple):
    version: int = 0  # 0: no job has committed yet.
    parts: tuple[bytes, ...] = ()

    def __repr__(self) -> str:
        return f"Stored(version={self.version})"


class MapStore:
    def __init__(self, deal: Path, data_key: bytes = b"") -> None:
        self._deal = deal
        self._folder = deal / map_parts.FOLDER
        self._data_key = data_key

    def read(self) -> Stored:
        require_unshredded(self._deal)
        return self.read_sealed()

    def read_sealed(self) -> Stored:
        """Also after a shred, for the lookup section."""
        with self._locked(shared=True):
            return self._stored(*self._head())

    def commit(self, out: Path, read_version: int) -> None:
        """Takes a job's map out of its output. If another job has committed since, both maps are kept."""
        parts: Iterable[bytes] = map_parts.read_parts(out / map_parts.FOLDER)
        if not parts:
            raise JobFailure("The job gave back no identity map, so its output cannot be used.")
        # Comparing, absorbing and swapping are one step, so any number of jobs may finish at once.
        with self._locked():
            require_unshredded(self._deal)  # A job that was running then still has the key.
            version, count = self._head()
            if version != read_version:
                parts = self._joined(self._stored(version, count).parts, parts)
            if not version:  # From now on, parts with no head are damage and not a crash.
                self._move_head(0, 0)
            self._sweep(keep=version)
            self._move_head(version + 1, self._stage(version + 1, parts))
            self._sweep(keep=version + 1)
        shutil.rmtree(out / map_parts.FOLDER)

    def _joined(self, *maps: Iterable[bytes]) -> Iterator[bytes]:
        from scrubgate import sealed_map  # It loads the engine, which most jobs' callers never need.

        keys = sealed_map.DealKeys(self._data_key)
        return sealed_map.sealed_parts(sealed_map.opened(map(b"".join, maps), keys), keys)

    def _head(self) -> tuple[int, int]:
        if not (self._deal / _HEAD).exists() and not self._folder.exists():
            return 0, 0
        try:
            head = json.loads((self._deal / _HEAD).read_bytes())
            if head["format"] > _FORMAT:
                raise JobFailure(f"The deal in {self._deal} was used by a later release: upgrade Scrubgate.")
            return int(head["version"]), int(head["parts"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise self._damage() from None

    def _stored(self, version: int, count: int) -> Stored:
        parts = map_parts.read_parts(self._folder / str(version)) if version else []
        if len(parts) != count or bool(version) != bool(count):
            raise self._damage()
        return Stored(version, tuple(parts))

    def _stage(self, version: int, parts: Iterable[bytes]) -> int:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        map_parts.write_parts(folder := self._folder / str(version), parts)
        paths = list(folder.iterdir())
        for path in paths:
            path.chmod(0o600)
        for path in (*paths, folder, self._folder):
            durable.sync(path)
        return len(paths)

    def _move_head(self, version: int, count: int) -> None:
        durable.replace(
            self._deal / _HEAD, json.dumps({"format": _FORMAT, "version": version, "parts": count})
        )

    def _sweep(self, keep: int) -> None:
        """Older versions, and whatever a crash left half written."""
        for folder in self._folder.glob("[0-9]*"):
            if folder.name != str(keep):
                shutil.rmtree(folder)

    @contextlib.contextmanager
    def _locked(self, *, shared: bool = False) -> Iterator[None]:
        try:
            with locks.locked(self._deal, shared=shared):
                yield
        except OSError as error:
            raise JobFailure(f"Cannot keep the identity map in {self._deal} ({error.strerror}).") from None

    def _damage(self) -> JobFailure:
        return JobFailure(f"The identity map in {self._deal} is damaged: restore the deal from a backup.")
