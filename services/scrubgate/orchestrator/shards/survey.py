"""A shard reads its files and detects in them. Its findings go on the shelf, as any job's do."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from deid_engine.business_ids import Learned
from deid_engine.dates import Order
from deid_engine.identity.map import IdentityMap
from scrubgate.orchestrator.detection import LESSONS
from scrubgate.orchestrator.items import SourceFile
from scrubgate.orchestrator.recall import Seen
from scrubgate.orchestrator.shards.accounts import Account
from scrubgate.orchestrator.shards.handover import Handover, NewScrub
from scrubgate.orchestrator.shards.seams import Edges, edges_of


class Surveyed(NamedTuple):
    started: datetime
    code_hash: str
    model_hashes: dict[str, str]
    findings_key: bytes
    files: Sequence[SourceFile]
    empty_folders: Sequence[str]
    date_orders: Counter[Order]
    learned_ids: Learned
    seen: Seen
    edges: dict[str, Edges]  # Of the files that were cut, by path.


def survey(handover: Handover, identity: IdentityMap, new_scrub: NewScrub) -> None:
    scrub = new_scrub(identity)
    context, shard = scrub.context, handover.share.shard
    pipeline = scrub.tried_and_read()
    with scrub.log.timed("survey"):
        pipeline.configure()
        pipeline.detect(pipeline.texts())
    scrub.note_credentials(pipeline)
    handover.write(f"lessons-{shard}", context.store.read(LESSONS))
    if context.profile.draws:
        handover.write_items(
            f"texts-{shard}", pipeline.texts(), context.store, ("segments", "found", "places")
        )
    surveyed = Surveyed(
        scrub.log.started,
        context.workers.code_hash("detector"),
        pipeline.model_hashes,
        pipeline.findings.key if pipeline.findings else b"",
        pipeline.files,
        pipeline.empty_folders,
        context.date_orders,
        context.learned_ids,
        pipeline.seen,
        {
            file.path: edges_of(file.item, context.store, handover.repeated_bytes[file.path])
            for file in pipeline.files
            if file.path in handover.repeated_bytes
        },
    )
    handover.write(f"surveyed-{shard}", [surveyed])
    handover.write(f"account-survey-{shard}", [Account.of(scrub)])
