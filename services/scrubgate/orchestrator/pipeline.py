"""The path that every file takes, canaries included."""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from scrubgate import file_formats
from scrubgate.errors import JobFailure
from scrubgate.orchestrator import detection
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.extraction import extract
from scrubgate.orchestrator.items import Held, Item, SourceFile
from scrubgate.orchestrator.paths import Paths
from scrubgate.orchestrator.rewriting import rewrite
from scrubgate.orchestrator.tally import Tally
from scrubgate.orchestrator.workers import holding
from scrubgate.sandbox.process import cores

Result = TypeVar("Result")

FILES_IN_FLIGHT = max(4, cores(most=8))
_SECONDS_BETWEEN_REPORTS = 0.1


class Pipeline:
    def __init__(
        self, context: Context, files: Sequence[SourceFile], empty_folders: Sequence[str] = ()
    ) -> None:
        self._context = context
        self.files = files
        self._empty_folders = empty_folders
        self.clean_empty_folders: list[str] = []
        self.model_hashes: dict[str, str] = {}

    def read(self) -> None:
        for _ in self._each("Reading", lambda file: extract(self._context, file.item)):
            pass

    def live_items(self) -> Iterator[Item]:
        return (item for file in self.files for item in file.item.live_family())

    def survey(self) -> None:
        """Fix the known values of what was read, and name the clean files."""
        context = self._context
        self.model_hashes = detection.configure(context)
        # A held file's name is read too: it may hold the only full spelling of someone's name.
        wanted = _wanted_paths({file.item: file.path for file in self.files})
        paths = Paths(context, [*wanted.values(), *self._empty_folders])
        members = [
            _Members(context, item) for item in self.live_items() if any(part.path for part in item.parts)
        ]
        detection.survey(context, [paths.item, *(each.paths.item for each in members), *self.live_items()])
        try:
            clean = _name(wanted, paths)
        except Held as held:
            raise JobFailure(f"The file names could not be cleaned ({held.code}).") from None
        self.clean_empty_folders = [clean[path] for path in self._empty_folders if path in clean]
        for each in members:
            each.name()

    def cleaned(self) -> Iterator[tuple[SourceFile, Iterator[bytes]]]:
        """Each file that passes the gates, with its clean bytes. The others are left marked as held."""
        context = self._context

        def clean(file: SourceFile) -> Tally:
            tally = Tally()
            outcome = rewrite(context, file.item, tally)
            if file.item.hold is None:
                tally.add(outcome.tally)
            return tally

        for file, tally in self._each("Rewriting", clean):
            context.tally.add(tally)
            if file.item.hold is None:
                yield file, context.store.read(file.item.stream("clean"))
            context.store.drop(file.item.stream("clean"))

    def _each(self, phase: str, work: Callable[[SourceFile], Result]) -> Iterator[tuple[SourceFile, Result]]:
        done, total = 0, sum(file.item.size for file in self.files)
        self._context.progress(phase, done, total)
        reported = time.monotonic()
        pool = ThreadPoolExecutor(FILES_IN_FLIGHT)
        try:
            for file, result in zip(self.files, pool.map(work, self.files), strict=True):
                yield file, result
                done += file.item.size
                if file is self.files[-1] or time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                    self._context.progress(phase, done, total)
                    reported = time.monotonic()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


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


class _Members:
    def __init__(self, context: Context, container: Item) -> None:
        self._container = container
        self._wanted = _wanted_paths({part: part.path for part in container.parts if part.path})
        self.paths = Paths(context, self._wanted.values())

    def name(self) -> None:
        with holding(self._container):
            _name(self._wanted, self.paths)
            self._container.path_lookalikes = self.paths.lookalikes


def _name(wanted: dict[Item, str], paths: Paths) -> dict[str, str]:
    clean, held = paths.cleaned()
    for item, path in wanted.items():
        item.hold = item.hold or held.get(path)
        item.first_gate_hit = paths.gate_hits.get(path)
        item.clean_path = clean.get(path, "")
    return clean
