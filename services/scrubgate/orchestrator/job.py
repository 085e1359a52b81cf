"""One job from its claim to its signed report."""

import contextlib
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from deid_engine.report.facts import LinkageFacts
from scrubgate.claim import Claim
from scrubgate.deletion import exclusion_list
from scrubgate.orchestrator import accounts, output, preview
from scrubgate.orchestrator.canaries import (
    run_canaries,
    run_format_canaries,
    run_media_canaries,
    run_owner_canary,
)
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.credentials import count_credentials
from scrubgate.orchestrator.linking import write_linkage
from scrubgate.orchestrator.malware import Scanner
from scrubgate.orchestrator.manifest_job import write_manifest
from scrubgate.orchestrator.memory import DealMemory
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.proof import write_proof
from scrubgate.orchestrator.source import Listed, list_source
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.workers import Workers
from scrubgate.source_tree import path_key_id
from scrubgate.v1.orchestrator_pb2 import (
    MODE_CERTIFY,
    MODE_DRY_RUN,
    MODE_EXPLAIN,
    MODE_MANIFEST,
    MODE_SCRUB,
    Progress,
    RunRequest,
    RunResponse,
)


class Places(NamedTuple):
    homes: Path  # Of the services.
    out: Path


class Job:
    def __init__(
        self,
        places: Places,
        store: Store,
        source: Iterable[Listed],
        request: RunRequest,
        send: Callable[[RunResponse], None],
    ) -> None:
        self._places = places
        self._request = request
        self._send = send
        self._source = source
        self._store = store
        self._id = request.job_id or secrets.token_hex(16)
        self._started = datetime.now(UTC)
        self._seconds: dict[str, float] = {}
        self._memory: DealMemory
        self._context: Context

    def run(self, sealed_maps: list[bytes]) -> dict[str, object]:
        """Empties `sealed_maps`, which may be large."""
        request = self._request
        if request.mode == MODE_MANIFEST:
            return write_manifest(self._source, self._places.out, self._progress)
        if request.mode == MODE_CERTIFY:
            return {"envelope_json": Workers(self._places.homes, 0).sign(request.certificate_json)}
        claim = Claim.model_validate_json(request.claim_json)
        self._memory = memory = DealMemory(request, claim, sealed_maps)
        sealed_maps.clear()
        self._context = Context(
            claim,
            memory.stand_ins,
            Workers(self._places.homes, claim.seconds_per_file),
            self._store,
            self._progress,
            Scanner(self._places.homes / "clamd", claim.seconds_per_file)
            if request.scan_for_malware
            else None,
            memory.redactions,
            memory.graph,
            memory.originals,
            memory.invented,
            exclusion_list.opened(request.exclusions, request.data_key),
        )
        result = self._result()
        # Only for the terminal: a mistyped rule would otherwise quietly ship what it was meant to stop.
        context = self._context
        unused = context.never_share.unused | context.field_rules.unused
        unused |= context.quasi_rules.unused if request.mode == MODE_SCRUB else set()
        return {**result, "unused_rules": sorted(unused)}

    def _result(self) -> dict[str, object]:
        if self._request.mode == MODE_DRY_RUN:
            return preview.dry_run(self._context, self._surveyed())
        if self._request.mode == MODE_EXPLAIN:
            return preview.explain(
                self._context, self._surveyed(), lambda each: self._send(RunResponse(explained=each))
            )
        return self._scrub()

    def _scrub(self) -> dict[str, object]:
        context, out, clean = self._context, self._places.out, self._places.out / "clean"
        with self._timed("canaries"):
            self._progress("Running the canaries", 0, 0)
            canaries = run_canaries(context)
            if context.claim.owner_terms:
                run_owner_canary(context)
        pipeline = self._read()
        with self._timed("canaries"):
            canaries = run_format_canaries(context, {item.format for item in pipeline.live_items()}, canaries)
            canaries = run_media_canaries(context, pipeline.live_items(), canaries)
        with self._timed("survey"):
            pipeline.survey()
        credentials = count_credentials(
            context.store, (item for file in pipeline.files for item in file.item.family())
        )
        with self._timed("rewrite"):
            weeks = context.file_time_weeks
            shipped = [
                entry
                for file, chunks in pipeline.cleaned()
                for entry in output.write_shipped(
                    clean, file, chunks, output.clean_time(file.modified, self._started, weeks)
                )
            ]
            for folder in pipeline.clean_empty_folders:
                (clean / folder).mkdir(parents=True, exist_ok=True)
        with self._timed("people"):
            linkage = LinkageFacts(status="off") if context.claim.linkage else None
            if context.graph:
                self._progress("Linking people", 0, 0)
                linkage, entries = write_linkage(
                    context, context.graph, self._memory.person_ids, pipeline.live_items(), clean
                )
                shipped += entries
            self._memory.seal_into(out)
        with self._timed("report"):
            shipped.sort(key=lambda entry: entry.path_bytes)
            facts = accounts.facts_of(
                context,
                pipeline,
                self._request,
                job_id=self._id,
                started=self._started,
                shipped=shipped,
                canaries=canaries,
                linkage=linkage,
            )
            held_items = output.write_holds(out, pipeline.files, self._request.path_key)
            write_proof(clean, shipped, facts, context.workers.sign)
        report = accounts.scrub_report(facts, pipeline, credentials, self._seconds)
        output.write_json(out / "scrub-report.json", report)
        key_id = path_key_id(self._request.path_key)
        output.write_json(out / "forensics.json", accounts.forensics(context, facts, held_items, key_id))
        return report

    def _read(self) -> Pipeline:
        with self._timed("survey"):
            pipeline = Pipeline(self._context, *list_source(self._source, self._context.never_share))
            pipeline.read()
        return pipeline

    def _surveyed(self) -> Pipeline:
        pipeline = self._read()
        pipeline.survey()
        return pipeline

    def _progress(self, phase: str, done: int, total: int) -> None:
        self._send(RunResponse(progress=Progress(phase=phase, done_bytes=done, total_bytes=total)))

    @contextlib.contextmanager
    def _timed(self, phase: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._seconds[phase] = self._seconds.get(phase, 0) + time.monotonic() - started
