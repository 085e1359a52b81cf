"""One orchestrator fixes the known values, the clean paths and whatever is drawn, for all the shards."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from deid_engine.business_ids import Learned
from deid_engine.dates import Order
from deid_engine.identity.map import IdentityMap
from deid_engine.surrogates.originals import Originals
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.planning import Planner
from scrubgate.orchestrator.shards import cuts, seams
from scrubgate.orchestrator.shards.accounts import Account, require_the_same
from scrubgate.orchestrator.shards.handover import Handover, NewScrub
from scrubgate.orchestrator.shards.survey import Surveyed
from scrubgate.orchestrator.workers import holding
from scrubgate.step_names import BADLY_CUT
from scrubgate.v1 import detector_pb2 as pb

_LESSON_BYTES_IN_A_CALL = 1 << 20


class Frozen(NamedTuple):
    started: datetime
    code_hash: str
    model_hashes: dict[str, str]
    clean_empty_folders: list[str]
    date_orders: Counter[Order]
    learned_ids: Learned
    originals: Originals | None
    drawn: bytes  # The state of a map that holds nothing else.


def freeze(handover: Handover, identity: IdentityMap, new_scrub: NewScrub) -> dict[str, object]:
    """Freezes nothing if a file must be surveyed again in one piece, and answers with its path."""
    shards: list[Surveyed] = [
        each for shard in handover.shards for each in handover.read(f"surveyed-{shard}")
    ]
    if badly_cut := _badly_cut(shards):
        return {BADLY_CUT: badly_cut}
    scrub = new_scrub(identity)
    context = scrub.context
    pieces = cuts.by_path(file for shard in shards for file in shard.files)
    folders = sorted(
        {each for shard in shards for each in shard.empty_folders}, key=lambda each: each.split("/")
    )
    pipeline = Pipeline(context, [first for first, *_ in pieces], folders)
    with scrub.log.timed("freeze"):
        pipeline.configure()
        code_hash = context.workers.code_hash("detector")
        for number, shard in enumerate(shards):
            require_the_same((code_hash, pipeline.model_hashes), (shard.code_hash, shard.model_hashes))
            context.date_orders.update(shard.date_orders)
            context.learned_ids.add(shard.learned_ids)
            pipeline.seen.add(shard.seen)
            context.progress("Freezing", number, len(shards))
            _learn(handover, number, context)
        texts = _texts(handover, context) if context.profile.draws else []
        pipeline.detect([pipeline.names.paths.item])
        pipeline.freeze(texts)
        pipeline.name_files()
        for each in pieces:
            cuts.agree(each)
        _draw(context, texts)
    for number, shard in enumerate(shards):
        handover.write(f"named-{number}", [shard.findings_key, shard.files])
    handover.write("known", (each.SerializeToString() for each in context.workers.known_values()))
    handover.write("map", [identity.state()])
    frozen = Frozen(
        min(shard.started for shard in shards),
        code_hash,
        pipeline.model_hashes,
        pipeline.clean_empty_folders,
        context.date_orders,
        context.learned_ids,
        context.originals,
        identity.draws().state(),
    )
    handover.write("frozen", [frozen])
    handover.write("account-freeze", [Account.of(scrub)])
    return {}


def adopt(handover: Handover, frozen: Frozen, pipeline: Pipeline, context: Context) -> None:
    """In a later step, which need not load the models."""
    require_the_same(context.workers.code_hash("detector"), frozen.code_hash)
    pipeline.configure()
    pipeline.model_hashes = frozen.model_hashes
    context.learned_ids = frozen.learned_ids
    context.workers.adopt(map(pb.Known.FromString, handover.read("known")))


def _badly_cut(shards: Sequence[Surveyed]) -> list[str]:
    pieces: dict[str, list[seams.Edges]] = defaultdict(list)
    for path, edges in (each for shard in shards for each in shard.edges.items()):
        pieces[path].append(edges)
    return [path for path, edges in pieces.items() if not seams.are_sound(edges)]


def _learn(handover: Handover, shard: int, context: Context) -> None:
    request, size = pb.LearnRequest(), 0
    for lessons in handover.read(f"lessons-{shard}"):
        request.lessons.add().ParseFromString(lessons)
        if (size := size + len(lessons)) >= _LESSON_BYTES_IN_A_CALL:
            context.workers.insist(context.workers.detector.Learn, request)
            request, size = pb.LearnRequest(), 0
    context.workers.insist(context.workers.detector.Learn, request)


def _texts(handover: Handover, context: Context) -> list[Item]:
    return [
        item for shard in handover.shards for item in handover.read_items(f"texts-{shard}", context.store)
    ]


def _draw(context: Context, texts: Sequence[Item]) -> None:
    """Two shards that each drew for one value would give it two stand-ins. So all is planned here first."""
    for item in texts:
        with holding(item):
            deque(Planner(context, item).batches(), maxlen=0)
