"""One job from its request to its result."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from deid_engine.identity.map import IdentityMap
from deid_engine.surrogates.originals import Originals
from scrubgate.claim import Claim
from scrubgate.deletion import exclusion_list
from scrubgate.orchestrator import delivery, desk_jobs, preview
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.findings import Findings
from scrubgate.orchestrator.malware import Scanner
from scrubgate.orchestrator.manifest_job import write_manifest
from scrubgate.orchestrator.memory import DealMemory, opened_map
from scrubgate.orchestrator.one_pagers import check_one_pagers
from scrubgate.orchestrator.scrub import Scrub
from scrubgate.orchestrator.shards import run_step
from scrubgate.orchestrator.shelf import Shelf
from scrubgate.orchestrator.source import Listed
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.workers import Workers
from scrubgate.step_names import Step
from scrubgate.v1.orchestrator_pb2 import (
    MODE_CERTIFY,
    MODE_DRY_RUN,
    MODE_EXPLAIN,
    MODE_MANIFEST,
    MODE_RELEASE,
    MODE_SAMPLE,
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
        shelf: Shelf | None,
    ) -> None:
        self._places = places
        self._request = request
        self._send = send
        self._source = source
        self._store = store
        self._shelf = shelf

    def run(self, sealed_maps: list[bytes]) -> dict[str, object]:
        """Empties `sealed_maps`, which may be large."""
        request, (homes, out), source = self._request, self._places, self._source
        modes: dict[int, Callable[[], dict[str, object]]] = {
            MODE_MANIFEST: lambda: write_manifest(source, out, self._progress),
            MODE_SAMPLE: lambda: desk_jobs.write_export(list(source), out, request),
            MODE_RELEASE: lambda: desk_jobs.write_release(list(source), out, request, Workers(homes, 0).sign),
            MODE_CERTIFY: lambda: {"envelope_json": Workers(homes, 0).sign(request.certificate_json)},
            **dict.fromkeys(
                delivery.MODES,
                lambda: delivery.run(request, homes, out, self._store, source, sealed_maps, self._progress),
            ),
        }
        return modes.get(request.mode, lambda: self._run_claim(sealed_maps))()

    def _run_claim(self, sealed_maps: list[bytes]) -> dict[str, object]:
        """A scrub, a step of one, or a preview."""
        request, claim = self._request, Claim.model_validate_json(self._request.claim_json)
        identity = opened_map(request, claim, sealed_maps)
        sealed_maps.clear()
        if self._shelf and request.HasField("share"):
            return run_step(request.share, self._shelf, identity, functools.partial(self._scrub, claim))
        scrub = self._scrub(claim, identity)
        return {**self._result(scrub), "unused_rules": sorted(scrub.unused_rules())}

    def _scrub(self, claim: Claim, identity: IdentityMap, originals: Originals | None = None) -> Scrub:
        request = self._request
        memory = DealMemory(request, claim, identity, originals)
        context = Context(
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
            findings=Findings.of_deal(self._shelf, request.data_key) if self._shelf else None,
            step=Step(request.share.step or Step.WHOLE),
        )
        return Scrub(request, context, memory, self._source, self._places.out)

    def _result(self, scrub: Scrub) -> dict[str, object]:
        if self._request.mode not in (MODE_DRY_RUN, MODE_EXPLAIN):
            return scrub.whole()
        if self._request.mode == MODE_DRY_RUN:
            check_one_pagers(scrub.context)
        pipeline = scrub.listed()
        pipeline.read()
        pipeline.survey()
        if self._request.mode == MODE_DRY_RUN:
            return preview.dry_run(scrub.context, pipeline)
        return preview.explain(scrub.context, pipeline, lambda each: self._send(RunResponse(explained=each)))

    def _progress(self, phase: str, done: int, total: int) -> None:
        self._send(RunResponse(progress=Progress(phase=phase, done_bytes=done, total_bytes=total)))
