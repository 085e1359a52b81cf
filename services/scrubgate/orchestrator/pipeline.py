"""The path that every file takes, canaries included."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from scrubgate.orchestrator import detection
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.extraction import extract
from scrubgate.orchestrator.items import SourceFile
from scrubgate.orchestrator.paths import Paths
from scrubgate.orchestrator.rewriting import rewrite
from scrubgate.orchestrator.tally import Tally

Result = TypeVar("Result")

_FILES_IN_FLIGHT = 4


class Pipeline:
    def __init__(
        self, context: Context, files: Sequence[SourceFile], empty_folders: Sequence[str] = ()
    ) -> None:
        self._context = context
        self.files = files
        self._empty_folders = empty_folders
        self.clean_empty_folders: list[str] = []
        self.model_hashes: dict[str, str] = {}

    def survey(self) -> None:
        """Read everything, fix the known values and name the clean files."""
        context = self._context
        self.model_hashes = detection.configure(context)
        for _ in self._each("Reading", lambda file: extract(context, file.item)):
            pass
        # A held file's name is read too: it may hold the only full spelling of someone's name.
        paths = Paths(context, [*(file.path for file in self.files), *self._empty_folders])
        detection.survey(
            context, [paths.item, *(item for file in self.files for item in file.item.live_family())]
        )
        clean, held = paths.cleaned()
        for file in self.files:
            file.item.hold = file.item.hold or held.get(file.path)
            file.item.first_gate_hit = paths.gate_hits.get(file.path)
            file.clean_path = clean.get(file.path, "")
        self.clean_empty_folders = [clean[path] for path in self._empty_folders if path in clean]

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
        pool = ThreadPoolExecutor(_FILES_IN_FLIGHT)
        try:
            for file, result in zip(self.files, pool.map(work, self.files), strict=True):
                yield file, result
                done += file.item.size
                self._context.progress(phase, done, total)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
