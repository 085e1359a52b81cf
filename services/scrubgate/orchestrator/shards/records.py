"""Brings every shard's linked records to the report step, which scores them in a whole job's order."""

import pickle
from collections.abc import Callable, Iterator, Sequence

from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import SourceFile
from scrubgate.orchestrator.shards.handover import Handover
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.workflow.noting import Noted, noted_in


def hand_over(handover: Handover, context: Context, files: Sequence[SourceFile]) -> None:
    wanted = files if context.claim.wants_workflow else ()
    noted = ((file.path, each) for file in wanted for each in noted_in(context, file))
    handover.write(f"records-{handover.share.shard}", noted)


def received(
    handover: Handover, store: Store, files: Sequence[SourceFile]
) -> Callable[[SourceFile], Iterator[Noted]]:
    streams = {file.path: file.item.stream("noted") for file in files}
    for shard in handover.shards:
        for path, noted in handover.read(f"records-{shard}"):
            store.append(streams[path], pickle.dumps(noted))
    return lambda file: map(pickle.loads, store.read(streams[file.path]))
