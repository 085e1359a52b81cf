"""What each of the three jobs is given."""

import contextlib
import functools
import secrets
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from deid_engine.identity.carried import UnknownRecord
from deid_engine.stand_ins import StandIns
from deid_engine.watermark.marks import Finder
from scrubgate import trust
from scrubgate.claim import Claim
from scrubgate.delivery import layout, record
from scrubgate.errors import JobFailure
from scrubgate.orchestrator import output
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.each_file import each_file
from scrubgate.orchestrator.items import SourceFile
from scrubgate.orchestrator.source import Listed
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.workers import Workers
from scrubgate.sealed_map import DealKeys
from scrubgate.v1.orchestrator_pb2 import MODE_DELIVER, RunRequest

Result = TypeVar("Result")

_LONGEST_SECONDS_PER_FILE = 86_400


@dataclass(repr=False)
class Task:
    request: RunRequest
    homes: Path
    out: Path
    store: Store
    source: list[Listed]
    sealed_maps: list[bytes]
    progress: Callable[[str, int, int], None]

    @functools.cached_property
    def keys(self) -> DealKeys:
        return DealKeys(self.request.data_key)

    @functools.cached_property
    def finder(self) -> Finder:
        return Finder(self.request.stand_in_digits)

    @functools.cached_property
    def context(self) -> Context:
        """Nothing is detected or replaced, so one claim serves every copy."""
        claim = Claim(profile="standard", detectors="rules")
        # A released file has passed once, under whatever limit its job had.
        seconds = _LONGEST_SECONDS_PER_FILE if self.request.mode == MODE_DELIVER else claim.seconds_per_file
        return Context(
            claim, StandIns(self.keys.salt), Workers(self.homes, seconds), self.store, self.progress
        )

    def files(self) -> list[Listed]:
        return self._under(layout.FILES)

    def earlier(self) -> Iterator[record.Marks]:
        """One at a time, since each may be large."""
        for entry in self._records():
            try:
                yield record.Marks.opened(b"".join(entry.read()), self.request.data_key)
            except UnknownRecord:
                raise JobFailure(
                    "The record of an earlier delivery is damaged, another deal's, or from a later release."
                ) from None

    def count_earlier(self) -> int:
        return len(self._records())

    @contextlib.contextmanager
    def laid_out(self) -> Iterator[tuple[Path, list[trust.TrustedKey]]]:
        """The copy as a folder, and the keys to verify it with."""
        order = self.request.delivery
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "copy")).mkdir()
            for entry in self.files():
                if entry.is_empty_folder:
                    (folder / entry.path).mkdir(parents=True, exist_ok=True)
                else:  # A link is then a file that no manifest has the hash of.
                    chunks = [secrets.token_bytes()] if entry.hold else entry.read()
                    output.write_file(folder, entry.path, chunks, entry.modified)
            (trust_file := Path(scratch, "trust.json")).write_bytes(order.trust_json)
            own = [trust.TrustedKey(self.context.workers.public_key())] if order.trusts_signer else []
            yield folder, [*trust.read(trust_file), *own]

    def each(
        self, phase: str, files: Sequence[SourceFile], work: Callable[[SourceFile], Result]
    ) -> Iterator[Result]:
        return (result for _, result in each_file(files, work, functools.partial(self.progress, phase)))

    def _records(self) -> list[Listed]:
        return [each for each in self._under(record.FOLDER) if each.path.split("/")[-1] == record.MARKS_FILE]

    def _under(self, folder: str) -> list[Listed]:
        inside = (entry for entry in self.source if entry.path.startswith(f"{folder}/"))
        return [entry._replace(path=entry.path.removeprefix(f"{folder}/")) for entry in inside]
