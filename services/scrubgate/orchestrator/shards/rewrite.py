"""A shard reads its files again, and rewrites and gates them against the whole job's known values."""

import dataclasses
from collections.abc import Sequence

from deid_engine.identity.map import IdentityMap
from scrubgate.holds import Reason
from scrubgate.orchestrator.items import SourceFile
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.scrub import Scrub
from scrubgate.orchestrator.shards import cuts, records
from scrubgate.orchestrator.shards.accounts import Account
from scrubgate.orchestrator.shards.freeze import Frozen, adopt
from scrubgate.orchestrator.shards.handover import Handover, NewScrub


def rewrite(handover: Handover, identity: IdentityMap, new_scrub: NewScrub) -> None:
    frozen: Frozen = next(handover.read("frozen"))
    identity.absorb(IdentityMap.from_state(frozen.drawn))
    identity.sightings = b""  # The report has the deal's, and needs only the new ones.
    scrub = new_scrub(identity, frozen.originals)
    scrub.log.started, context, shard = frozen.started, scrub.context, handover.share.shard
    with scrub.log.timed("rewrite"):
        pipeline = _as_surveyed(handover, frozen, scrub)
        news = identity.draws()
        context.redactions = scrub.memory.redactions_in(news)
        pipeline.name_members()
        whole = [file for file in pipeline.files if file.path not in handover.repeated_bytes]
        for file, chunks in Pipeline(context, whole).cleaned():
            scrub.ship(file, chunks)
        pieces = [
            cuts.handed_over(handover, context, file)
            if file.path in handover.repeated_bytes
            else cuts.Piece(file, shard)
            for file in pipeline.files
        ]
    records.hand_over(handover, context, pipeline.files)
    if context.graph:
        news.sightings = context.graph.packed()
        handover.write_items(f"notes-{shard}", pipeline.live_items(), context.store, ("notes",))
    handover.write(f"rewritten-{shard}", [pieces, news.state()])
    handover.write(f"account-rewrite-{shard}", [Account.of(scrub)])


def _as_surveyed(handover: Handover, frozen: Frozen, scrub: Scrub) -> Pipeline:
    context = scrub.context
    named: Sequence[SourceFile]
    findings_key, named = handover.read(f"named-{handover.share.shard}")
    listed = {file.path: file for file in scrub.listed().files}
    files = [file if file.item.hold else listed.get(file.path) or _changed(file) for file in named]
    pipeline = Pipeline(context, files)
    pipeline.read()
    for file, surveyed in zip(files, named, strict=True):
        if not file.item.hold and file.item.digest != surveyed.item.digest:
            _changed(file)
    adopt(handover, frozen, pipeline, context)
    pipeline.findings = context.findings and dataclasses.replace(context.findings, key=findings_key)
    pipeline.detect(pipeline.texts())
    context.forget_the_survey()  # It has been counted.
    context.date_orders = frozen.date_orders
    for file, surveyed in zip(files, named, strict=True):
        file.item.clean_path = surveyed.clean_path
        cuts.copy_date_habits(surveyed.item, file.item)
    return pipeline


def _changed(file: SourceFile) -> SourceFile:
    file.item.hold = Reason.SOURCE_CHANGED
    return file
