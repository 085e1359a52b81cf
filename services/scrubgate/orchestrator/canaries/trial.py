"""Runs the shadow files through the pipeline, and fails the job on anything but a clean result."""

import dataclasses
import functools
import secrets
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path, PurePosixPath
from random import Random

from deid_engine.kinds import Kind
from deid_engine.report.facts import CanaryCount
from deid_engine.stand_ins import StandIns
from scrubgate import file_formats
from scrubgate.claim import Claim
from scrubgate.errors import JobFailure
from scrubgate.holds import Reason
from scrubgate.orchestrator.canaries.probes import require_every_rule
from scrubgate.orchestrator.canaries.shadows import Shadow, fresh_shadows, planted_shadow
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.each_file import FILES_IN_FLIGHT
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.items import GateHit, Held, Item, SourceFile, holds_in
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.store import Store
from scrubgate.policy import Overrides, Policy
from scrubgate.v1.parser_pb2 import ApplyRequest, CleanPart

_GATES = {Reason.RECHECK_HIT: "re-check", Reason.RESIDUAL: "residual gate"}
_UNSEEN_BY = {
    Reason.RECHECK_HIT: (Kind.NAME, Kind.USERNAME, Kind.ADDRESS),  # It has no rules for these.
    Reason.RESIDUAL: (Kind.NAME,),
}


class BlindGate(JobFailure):
    """A gate did not see a value that was left in for it."""


class Unequipped(JobFailure):
    """A model or a program that this modality needs is missing."""

    def __init__(self, message: str, modality: str, code: str) -> None:
        super().__init__(message)
        self.modality, self.code = modality, code


def run_canaries(context: Context) -> dict[str, CanaryCount]:
    """Counts by kind, or JobFailure. It leaves the detector configured for the canaries, not for the job."""
    random = Random(secrets.token_bytes(32))
    throwaway = throwaway_context(context)
    with_every_rule = dataclasses.replace(throwaway, claim=Claim(profile="hipaa_safe_harbor"))
    shadows = fresh_shadows(random)
    with ThreadPoolExecutor(1) as pool:
        # Each service is slow on its first call, so the three make theirs side by side.
        rules = pool.submit(
            require_every_rule, with_every_rule if context.profile.rule_groups else throwaway, random
        )
        pipeline = _read(throwaway, shadows)
        readable(throwaway, shadows[0].path, shadows[0].content)
    rules.result()
    return _judged(throwaway, shadows, pipeline)


def run_format_canaries(
    context: Context, formats: Collection[str], earlier: dict[str, CanaryCount]
) -> dict[str, CanaryCount]:
    """Tries the documents, archives and databases among `formats`, and adds their counts to `earlier`."""
    random = Random(secrets.token_bytes(32))
    wanted = [name for name in file_formats.PLANTED if name in formats]
    shadows = [planted_shadow(name, functools.partial(planted, context, name), random) for name in wanted]
    return added(earlier, scrub(throwaway_context(context), shadows) if shadows else {})


def added(earlier: dict[str, CanaryCount], later: dict[str, CanaryCount]) -> dict[str, CanaryCount]:
    return earlier | {
        kind: CanaryCount(
            planted=count.planted + earlier[kind].planted,
            removed=count.removed + earlier[kind].removed,
            caught=count.caught + earlier[kind].caught,
        )
        for kind, count in later.items()
    }


def planted(context: Context, format_name: str, values: dict[str, str]) -> bytes:
    try:
        return b"".join(context.workers.plant(format_name, values))
    except Held as held:
        raise _held(format_name, "it could not be written", held.code) from None


def throwaway_context(job: Context) -> Context:
    """Removes all that any profile removes and holds nothing for its subject, whatever the job's claim."""
    # Whether a broken model stops the job is the one thing that the job's profile still decides.
    overrides = Overrides(
        special_categories="flag", minors="flag", voices="keep", fallback_allowed=job.profile.fallback_allowed
    )
    claim = Claim(profile="strict", policy=Policy(profile=overrides), release=(Reason.IMAGE_UNCLASSIFIED,))
    return Context(claim, StandIns(secrets.token_bytes(32)), job.workers, Store(Path(":memory:")))


def scrub(context: Context, shadows: list[Shadow]) -> dict[str, CanaryCount]:
    return _judged(context, shadows, _read(context, shadows))


def _read(context: Context, shadows: list[Shadow]) -> Pipeline:
    pipeline = Pipeline(context, [_source_file(shadow) for shadow in shadows])
    pipeline.read()
    return pipeline


def _judged(context: Context, shadows: list[Shadow], pipeline: Pipeline) -> dict[str, CanaryCount]:
    files = pipeline.files
    pipeline.survey()
    with ThreadPoolExecutor(FILES_IN_FLIGHT) as pool:
        # Before the rewrite, which drops the raw bytes of inner parts.
        caught = Counter(chain.from_iterable(pool.map(functools.partial(_caught, context), shadows, files)))
        readings = {
            file: pool.submit(readable, context, file.clean_path, b"".join(chunks))
            for file, chunks in pipeline.cleaned()
        }
    shipped = {file: reading.result() for file, reading in readings.items()}
    tried: Counter[Kind] = Counter()
    removed: Counter[Kind] = Counter()
    for shadow, file in zip(shadows, files, strict=True):
        _require_no_hold(shadow, file)
        for canary in shadow.canaries:
            survived = canary.shows_in(shipped[file])
            if survived and canary.kind is not Kind.NAME:
                raise _failure(shadow, f"a value of kind {canary.kind} survived the scrub")
            tried[canary.kind] += 1
            removed[canary.kind] += not survived
    return {
        kind: CanaryCount(planted=tried[kind], removed=removed[kind], caught=caught[kind]) for kind in tried
    }


def readable(context: Context, path: str, content: bytes) -> str:
    """A file's name, its bytes, and the re-check's readings: this process holds a key and parses nothing."""
    item = Item(name=PurePosixPath(path).name, read=lambda: iter([content]))
    try:
        readings = [
            text for reply in context.workers.check(item, item.read()) for text in reply.readings.texts
        ]
    except Held as held:
        raise JobFailure(f"The canaries failed: the re-check could not read one ({held.code}).") from None
    return "\n".join([path, content.decode(errors="replace"), *readings])


def _source_file(shadow: Shadow) -> SourceFile:
    name = PurePosixPath(shadow.path).name
    return SourceFile(
        shadow.path, Item(name=name, read=lambda: iter([shadow.content]), size=len(shadow.content))
    )


def _caught(context: Context, shadow: Shadow, file: SourceFile) -> list[Kind]:
    """The kind of each raw canary that the re-check sees. Neither gate may be blind to one."""
    _require_no_hold(shadow, file)
    if (
        shadow.modality in (*file_formats.PLANTED, *file_formats.MEDIA)
        and file.item.format != shadow.modality
    ):
        raise _failure(shadow, "it was read as another format")
    hits = _raw_hits(context, shadow, file)
    caught = []
    for canary in shadow.canaries:
        seen_by = {hit.reason for hit in hits if canary.shows_in(hit.reading.text[hit.start : hit.end])}
        for reason, gate in _GATES.items():
            if reason not in seen_by and canary.kind not in _UNSEEN_BY[reason]:
                raise BlindGate(
                    _failed(shadow.modality, f"the {gate} is blind to a value of kind {canary.kind}")
                )
        if Reason.RECHECK_HIT in seen_by:
            caught.append(canary.kind)
    return caught


def _raw_hits(context: Context, shadow: Shadow, file: SourceFile) -> list[GateHit]:
    """What the gates would say if nothing had been rewritten."""
    items = list(_readable_raw(file.item))
    if any(canary.shows_in(shadow.path) for canary in shadow.canaries):
        items.append(Item(name="", read=lambda: iter([shadow.path.encode()]), media_type="text/x-path"))
    try:
        if file_formats.CONVERTED.get(file.item.format) in file_formats.DOCUMENTS:
            items[0] = _unedited(context, items[0])
        return [hit for item in items for hit in gate_hits(context, item, item.read(), Lookalikes())]
    except Held as held:
        raise _held(shadow.modality, "the gates could not read it", held.code) from None


def _unedited(context: Context, item: Item) -> Item:
    """Written again with its values left in: the re-check refuses markup that is LibreOffice's own."""
    no_parts = [ApplyRequest(part=CleanPart(held=True)) for _ in item.parts]
    content = b"".join(context.workers.apply(item, no_parts))
    return Item(name=item.name, read=lambda: iter([content]))


def _readable_raw(item: Item, *, is_read_already: bool = False) -> Iterator[Item]:
    """The re-check reads only formats that ship, so of a converted file it is shown the modern form."""
    is_converted = item.format in file_formats.CONVERTED
    if not (is_converted or is_read_already or item.only_a_path):
        yield item
    for part in item.parts:
        yield from _readable_raw(part, is_read_already=part.essential and not is_converted)


def _require_no_hold(shadow: Shadow, file: SourceFile) -> None:
    if hold := next(holds_in(file.item), None):
        kinds = (f", kind {item.first_gate_hit.kind}" for item in file.item.family() if item.first_gate_hit)
        raise _held(shadow.modality, f"the {hold.unit} was held", hold.code, next(kinds, ""))


def _failure(shadow: Shadow, what: str) -> JobFailure:
    return JobFailure(_failed(shadow.modality, what))


def _held(modality: str, what: str, code: str, detail: str = "") -> JobFailure:
    message = _failed(modality, f"{what} ({code}{detail})")
    is_lack = code in (Reason.MISSING_MODEL, Reason.MISSING_PROGRAM)
    return Unequipped(message, modality, code) if is_lack else JobFailure(message)


def _failed(modality: str, what: str) -> str:
    return f"The {modality} canary failed: {what}."
