"""The path that every file takes, canaries included."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrubgate.errors import JobFailure
from scrubgate.orchestrator import detection
from scrubgate.orchestrator.business import learn_prefixes
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.each_file import each_file
from scrubgate.orchestrator.extraction import extract, share_read
from scrubgate.orchestrator.findings import Findings
from scrubgate.orchestrator.items import Held, Item, SourceFile
from scrubgate.orchestrator.names import Names
from scrubgate.orchestrator.originals import note_originals
from scrubgate.orchestrator.recall import Recall, Seen
from scrubgate.orchestrator.rewriting import rewrite, share_rewritten
from scrubgate.orchestrator.sampling.draws import Draws
from scrubgate.orchestrator.tally import Tally
from scrubgate.orchestrator.workers import holding
from scrubgate.step_names import Step
from scrubgate.v1.detector_pb2 import FreezeRequest, LearnRequest


class Rewritten(NamedTuple):
    """Of a file that is held there is only what the gates counted."""

    file: SourceFile
    chunks: Iterator[bytes]  # They last until the next file is asked for.
    tally: Tally
    draws: Draws


class Pipeline:
    def __init__(
        self, context: Context, files: Sequence[SourceFile], empty_folders: Sequence[str] = ()
    ) -> None:
        self._context = context
        self.files = files
        self.empty_folders = empty_folders
        self.clean_empty_folders: list[str] = []
        self.model_hashes: dict[str, str] = {}
        self.findings: Findings | None = None
        self.seen = Seen()

    def read(self) -> None:
        report = functools.partial(self._context.progress, "Reading")
        for _ in each_file(self.files, lambda file: extract(self._context, file.item), report, share_read):
            pass

    def live_items(self) -> Iterator[Item]:
        return (item for file in self.files for item in file.item.live_family())

    def survey(self) -> None:
        """Fix the known values of what was read, and name the clean files."""
        self.configure()
        self.detect([self.names.paths.item, *self.texts()])
        self.freeze(self.texts())
        self.name_files()
        self.name_members()

    def configure(self) -> None:
        self.model_hashes = detection.configure(self._context)
        self.findings = detection.findings_of(self._context, self.model_hashes)

    def texts(self) -> list[Item]:
        """All that is inside the files."""
        return [*(each.paths.item for each in self._members.values()), *self.live_items()]

    def detect(self, items: Sequence[Item]) -> None:
        context = self._context
        detection.detect(context, items, self.findings)
        if context.id_scopes and context.step is not Step.REWRITE:
            learn_prefixes(context, items)
        if context.redactions:
            recall = Recall(context.redactions, context.exemptions)
            detection.seek_earlier(context, items, recall)
            self.seen.add(recall.seen)

    def freeze(self, texts: Sequence[Item]) -> None:
        context, workers = self._context, self._context.workers
        for lessons in self.seen.lessons():
            workers.insist(workers.detector.Learn, LearnRequest(recalled=lessons))
        if context.originals:
            for span in self.seen.spans():
                context.originals.note(span, "")
            note_originals(context, [self.names.paths.item, *texts], context.originals)
        frozen = workers.insist(workers.detector.Freeze, FreezeRequest())
        context.tally.figures.update(
            known_values=frozen.known_values, recalled=frozen.recalled, lifted=len(self.seen.lifted)
        )

    @functools.cached_property
    def names(self) -> Names:
        # A held file's name is read too: it may hold the only full spelling of someone's name.
        return Names(self._context, {file.item: file.path for file in self.files}, self.empty_folders)

    def name_files(self) -> None:
        try:
            clean = self.names.give()
        except Held as held:
            raise JobFailure(f"The file names could not be cleaned ({held.code}).") from None
        self.clean_empty_folders = [clean[path] for path in self.empty_folders if path in clean]

    def name_members(self) -> None:
        for container, names in self._members.items():
            with holding(container):
                names.give()
                container.path_lookalikes = names.paths.lookalikes

    @functools.cached_property
    def _members(self) -> dict[Item, Names]:
        paths = {item: {part: part.path for part in item.parts if part.path} for item in self.live_items()}
        return {item: Names(self._context, members) for item, members in paths.items() if members}

    def cleaned(self) -> Iterator[tuple[SourceFile, Iterator[bytes]]]:
        """Each file that passes the gates, with its clean bytes. The others are left marked as held."""
        for file, chunks, tally, draws in self.rewritten():
            self._context.tally.add(tally)
            self._context.draws.add(draws)
            if file.item.hold is None:
                yield file, chunks

    def rewritten(self) -> Iterator[Rewritten]:
        """Every file, held or not. Nothing of it has been counted for the job yet."""
        context = self._context

        def clean(file: SourceFile) -> tuple[Tally, Draws]:
            tally = Tally()
            outcome = rewrite(context, file.item, tally, file.clean_path if context.claim.normalize else "")
            if file.item.hold is not None:
                return tally, Draws()
            tally.add(outcome.tally)
            return tally, outcome.draws

        report = functools.partial(context.progress, "Rewriting")
        for file, (tally, draws) in each_file(self.files, clean, report, share_rewritten):
            stream = file.item.stream("clean")
            chunks = context.store.read(stream) if file.item.hold is None else iter(())
            yield Rewritten(file, chunks, tally, draws)
            context.store.drop(stream)
