"""The phases of a scrub. A whole job goes through them all, and a sharded job's steps share them out."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path

from deid_engine.report.facts import LinkageFacts
from deid_engine.workflow.facts import WorkflowFacts
from scrubgate.orchestrator import operator_files, output
from scrubgate.orchestrator.canaries import (
    run_canaries,
    run_format_canaries,
    run_media_canaries,
    run_owner_canary,
)
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.credentials import credentials_in
from scrubgate.orchestrator.items import Item, SourceFile
from scrubgate.orchestrator.linking import write_linkage
from scrubgate.orchestrator.logbook import Logbook
from scrubgate.orchestrator.memory import DealMemory
from scrubgate.orchestrator.normalizing import write_normalized
from scrubgate.orchestrator.one_pagers import check_one_pagers, write_one_pagers
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.proof import write_proof
from scrubgate.orchestrator.report_facts import facts_of
from scrubgate.orchestrator.sampling.finish import write_sample
from scrubgate.orchestrator.source import Listed, list_source
from scrubgate.orchestrator.workflow.noting import Noted, noted_in
from scrubgate.orchestrator.workflow.writing import summary_of, write_workflow
from scrubgate.source_tree import path_key_id
from scrubgate.v1.orchestrator_pb2 import MODE_SCRUB, RunRequest


class Scrub:
    def __init__(
        self, request: RunRequest, context: Context, memory: DealMemory, source: Iterable[Listed], out: Path
    ) -> None:
        self.context, self.memory = context, memory
        self.log = Logbook()
        self._request = request
        self._source = source
        self._out, self._clean = out, out / "clean"

    def whole(self) -> dict[str, object]:
        pipeline = self.tried_and_read()
        with self.log.timed("survey"):
            pipeline.survey()
        self.note_credentials(pipeline)
        with self.log.timed("rewrite"):
            for file, chunks in pipeline.cleaned():
                self.ship(file, chunks)
        return self.conclude(pipeline, pipeline.live_items(), functools.partial(noted_in, self.context))

    def listed(self) -> Pipeline:
        return Pipeline(self.context, *list_source(self._source, self.context.never_share))

    def tried_and_read(self) -> Pipeline:
        context = self.context
        with self.log.timed("canaries"):
            context.progress("Running the canaries", 0, 0)
            check_one_pagers(context)
            canaries = run_canaries(context)
            if context.claim.owner_terms:
                run_owner_canary(context)
        with self.log.timed("survey"):
            pipeline = self.listed()
            pipeline.read()
        with self.log.timed("canaries"):
            canaries = run_format_canaries(context, {item.format for item in pipeline.live_items()}, canaries)
            self.log.canaries = run_media_canaries(context, pipeline.live_items(), canaries)
        return pipeline

    def note_credentials(self, pipeline: Pipeline) -> None:
        items = (item for file in pipeline.files for item in file.item.family())
        self.log.credentials |= credentials_in(self.context.store, items)

    def ship(self, file: SourceFile, chunks: Iterable[bytes]) -> None:
        modified = output.clean_time(file.modified, self.log.started, self.context.file_time_weeks)
        self.log.shipped += output.write_shipped(self._clean, file, chunks, modified)
        self.log.shipped += write_normalized(self.context, file.item, self._clean)

    def conclude(
        self, pipeline: Pipeline, with_notes: Iterable[Item], noted: Callable[[SourceFile], Iterable[Noted]]
    ) -> dict[str, object]:
        """Writes all that is not one of the source's files. `with_notes` are the items that shipped."""
        context, request, out = self.context, self._request, self._out
        for folder in pipeline.clean_empty_folders:
            (self._clean / folder).mkdir(parents=True, exist_ok=True)
        with self.log.timed("people"):
            linkage = self._link(with_notes)
            self.memory.seal_into(out)
        workflow = self._score(pipeline, noted)
        with self.log.timed("report"):
            one_pagers, of_one_pagers = write_one_pagers(context, self._clean)
            self.log.shipped += one_pagers
            self.log.shipped.sort(key=lambda entry: entry.path_bytes)
            facts = facts_of(context, pipeline, request, self.log, linkage, workflow)
            held_items = operator_files.write_holds(out, pipeline.files, request.path_key)
            signed = write_proof(self._clean, self.log.shipped, facts, context.workers.sign)
            if not request.ephemeral:
                write_sample(context, out, signed, request.data_key)
        report = operator_files.scrub_report(context, facts, pipeline, self.log)
        report |= of_one_pagers
        if workflow:
            report["workflow"] = summary_of(workflow)
        operator_files.write_json(out / "scrub-report.json", report)
        key_id = path_key_id(request.path_key)
        operator_files.write_json(
            out / "forensics.json", operator_files.forensics(context, facts, held_items, key_id)
        )
        return report

    def unused_rules(self) -> set[str]:
        """Only for the terminal: a mistyped rule would otherwise quietly ship what it was meant to stop."""
        context = self.context
        unused = context.never_share.unused | context.field_rules.unused
        return unused | (context.quasi_rules.unused if self._request.mode == MODE_SCRUB else set())

    def _score(
        self, pipeline: Pipeline, noted: Callable[[SourceFile], Iterable[Noted]]
    ) -> WorkflowFacts | None:
        if not self.context.claim.wants_workflow:
            return None
        self.context.progress("Scoring the workflow", 0, 0)
        with self.log.timed("workflow"):
            workflow, entries = write_workflow(self.context, pipeline.files, noted, self._clean)
        self.log.shipped += entries
        return workflow

    def _link(self, with_notes: Iterable[Item]) -> LinkageFacts | None:
        context = self.context
        if context.graph is None:
            return LinkageFacts(status="off") if context.claim.linkage else None
        context.progress("Linking people", 0, 0)
        linkage, entries = write_linkage(
            context, context.graph, self.memory.person_ids, with_notes, self._clean
        )
        self.log.shipped += entries
        return linkage
