"""One orchestrator joins the files that were cut, and writes the linkage table, the map and the report."""

from collections.abc import Iterator

from deid_engine.identity.map import IdentityMap
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.shards import cuts, records
from scrubgate.orchestrator.shards.accounts import Account
from scrubgate.orchestrator.shards.freeze import Frozen, adopt
from scrubgate.orchestrator.shards.handover import Handover, NewScrub
from scrubgate.orchestrator.store import Store


def report(handover: Handover, _: IdentityMap, new_scrub: NewScrub) -> dict[str, object]:
    frozen: Frozen = next(handover.read("frozen"))
    identity = IdentityMap.from_state(next(handover.read("map")))
    pieces: list[cuts.Piece] = []
    for shard in handover.shards:
        own, news = handover.read(f"rewritten-{shard}")
        pieces += own
        identity.absorb(IdentityMap.from_state(news))
    scrub = new_scrub(identity, frozen.originals)
    context, unused = scrub.context, scrub.unused_rules()
    for name in (
        "freeze",
        *(f"{step}-{shard}" for step in ("survey", "rewrite") for shard in handover.shards),
    ):
        account: Account = next(handover.read(f"account-{name}"))
        account.add_to(scrub)
        unused &= account.unused_rules
    with scrub.log.timed("rewrite"):
        files = cuts.joined(handover, pieces, scrub)
    pipeline = Pipeline(context, files)
    pipeline.clean_empty_folders = frozen.clean_empty_folders
    adopt(handover, frozen, pipeline, context)
    with_notes = _with_notes(handover, context.store, {file.clean_path for file in files if file.item.hold})
    noted = records.received(handover, context.store, files)
    return {**scrub.conclude(pipeline, with_notes, noted), "unused_rules": sorted(unused)}


def _with_notes(handover: Handover, store: Store, held_paths: set[str]) -> Iterator[Item]:
    """A piece that passed its gates may belong to a file that is held. Its parts follow it."""
    is_held = False
    for shard in handover.shards:
        for item in handover.read_items(f"notes-{shard}", store):
            is_held = is_held if item.place else item.clean_path in held_paths
            if not is_held:
                yield item
