"""Writes clean/__workflow__, through the gates."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from deid_engine.report.manifest import EVENT_LOG, WORKFLOW_METRICS, ManifestEntry
from deid_engine.workflow import private
from deid_engine.workflow.facts import WorkflowFacts
from deid_engine.workflow.ocel import Distinct, Log
from deid_engine.workflow.scoring import Scorer
from scrubgate.orchestrator import generated, output
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item, SourceFile
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.workflow.noting import Noted

GZIP_FRAMING = 16 + zlib.MAX_WBITS  # Its header has no time and no name.


def write_workflow(
    context: Context, files: Sequence[SourceFile], noted: Callable[[SourceFile], Iterable[Noted]], clean: Path
) -> tuple[WorkflowFacts, list[ManifestEntry]]:
    facts, log = scored(files, noted, has_days=context.profile.dates != "year")
    facts, entries = replace(facts, is_confidential=context.claim.confidential), []
    if log.events:
        packed, distinct = stored(context, log)
        if generated.passes_the_gates(context, distinct, Lookalikes(log.days)):
            entries.append(output.write_file(clean, EVENT_LOG, packed.read(), output.NO_TIME))
        facts = replace(facts, log="written" if entries else "held")
    text = json.dumps(private.section(facts), indent=2).encode() + b"\n"
    metrics = generated.in_memory("metrics.json", text)
    if not generated.passes_the_gates(context, metrics, Lookalikes()):
        return replace(facts, is_metrics_file_held=True), entries
    return facts, [*entries, output.write_file(clean, WORKFLOW_METRICS, [text], output.NO_TIME)]


def summary_of(facts: WorkflowFacts) -> dict[str, object]:
    """The operator's exact figures."""
    counts = ("records", "events", "cases", "multi_system", "with_outcome", "episodes", "outcomes")
    linkage = facts.linkage
    return {
        "band": private.section(facts)["band"],
        "log": facts.log,
        "metrics": "held" if facts.is_metrics_file_held else "written",
        **{name: getattr(facts, name) for name in counts},
        "joins": {"before": linkage.before, "after": linkage.after},
    }


def scored(
    files: Sequence[SourceFile], noted: Callable[[SourceFile], Iterable[Noted]], *, has_days: bool
) -> tuple[WorkflowFacts, Log]:
    scorer = Scorer()
    for file in files:
        batches = iter(noted(file))
        if (first := next(batches, None)) is None:
            continue
        scorer.start_file(file.item.size)
        for batch in chain([first], batches):
            # A shard does not know whether another has held its piece of the file.
            ships = batch.ships and file.item.hold is None
            for record in batch.records():
                scorer.add(record, batch.of_messages if record.is_message else batch.of_rows, ships=ships)
    return scorer.finish(has_days=has_days)


def stored(context: Context, log: Log) -> tuple[Item, Item]:
    """The log, and what the gates read in its place: each distinct piece of its text, as JSON Lines."""
    pieces, distinct = Distinct(), generated.in_the_store(context, "ocel.jsonl")

    def noting(chunk: str) -> str:
        if new := pieces.new_in(chunk):
            generated.append(context, distinct, json.dumps(new).encode() + b"\n")
        return chunk

    return generated.in_the_store(context, "ocel.json.gz", gzipped(map(noting, log.chunks()))), distinct


def gzipped(texts: Iterable[str]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=GZIP_FRAMING)
    yield from filter(None, (compressor.compress(text.encode()) for text in texts))
    yield compressor.flush()
