"""Has the parser make typed copies of a clean file's tables, and passes them through the gates."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from deid_engine.kinds import Kind
from deid_engine.report.manifest import NORMALIZED_FOLDER, ManifestEntry
from scrubgate.file_formats import MOST_NORMALIZED_TABLES, NORMALIZED_EXTENSIONS
from scrubgate.holds import Reason
from scrubgate.orchestrator import generated, output
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import gate_hits, unexcused
from scrubgate.orchestrator.items import MAX_CLEAN_BYTES, GateHit, Held, Item
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.plans import Outcome
from scrubgate.orchestrator.tally import Tally
from scrubgate.spelled_dates import in_iso
from scrubgate.wire import FileFailure

_LONGEST_FOLDER_BYTES = 900  # An object's key has room for 1,024.
_OF_TYPED_TIMES = ("xlsx", "ods", "parquet")
_TIME_OF_DAY = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T ]\d\d:[\d:.]+(?:Z|[-+][\d:]+)?\Z")


def normalize(context: Context, item: Item, folder: str, outcome: Outcome, gates: Tally) -> None:
    """`folder` is its clean path, through the archives around it. Nothing here can hold the item itself."""
    tables: list[list[Item]] = []
    try:
        _receive(context, item, folder, tables)
    except (Held, FileFailure):
        item.normalized_holds.append(Reason.NORMALIZE_FAILED)
        context.store.drop(*(file.stream("clean") for files in tables for file in files))
        return
    # A moved date is still one when a typed column spells it as ISO does.
    lookalikes = Lookalikes(form for each in outcome.lookalikes for form in (each, *in_iso(each).values()))
    for files in tables:
        if code := _hold_for(context, item, files, lookalikes, gates):
            item.normalized_holds.append(code)
            context.store.drop(*(file.stream("clean") for file in files))
        else:
            item.normalized += [(file.clean_path, file.stream("clean")) for file in files]
            outcome.tally.census.counts["normalized_tables"] += 1


def write_normalized(context: Context, file: Item, clean: Path) -> Iterator[ManifestEntry]:
    for item in file.live_family():
        for path, stream in item.normalized:
            yield output.write_file(clean, path, context.store.read(stream), output.NO_TIME)
            context.store.drop(stream)


def _receive(context: Context, item: Item, folder: str, tables: list[list[Item]]) -> None:
    file = None
    for untrusted in context.workers.normalize(item, context.store.read(item.stream("clean"))):
        if untrusted.has_no_table:
            continue
        if untrusted.WhichOneof("item") == "file":
            if not tables or len(tables[-1]) == len(NORMALIZED_EXTENSIONS):
                tables.append([])
            extension = NORMALIZED_EXTENSIONS[len(tables[-1])]
            # The gates know by this name which of the policy's `table.column` rules apply.
            file = generated.in_the_store(context, f"{untrusted.file.table or item.name}.{extension}")
            file.clean_path = f"{NORMALIZED_FOLDER}/{folder}/table-{len(tables)}.{extension}"
            tables[-1].append(file)
        elif file:
            generated.append(context, file, untrusted.chunk)
        if not file or file.size > MAX_CLEAN_BYTES or len(tables) > MOST_NORMALIZED_TABLES:
            raise Held(Reason.NORMALIZE_FAILED)
    if tables and (
        len(tables[-1]) < len(NORMALIZED_EXTENSIONS) or len(folder.encode()) > _LONGEST_FOLDER_BYTES
    ):
        raise Held(Reason.NORMALIZE_FAILED)


def _hold_for(
    context: Context, table: Item, files: list[Item], lookalikes: Lookalikes, gates: Tally
) -> Reason | None:
    try:
        for file in files:
            hits = gate_hits(context, file, file.read(), lookalikes)
            if table.clean_format in _OF_TYPED_TIMES:
                hits = unexcused(context, file, map(_only_its_day, hits), lookalikes)
            if kinds := Counter(hit.kind for hit in hits):
                gates.gate_hits.update(kinds)
                return Reason.NORMALIZE_RESIDUAL
    except (Held, FileFailure):
        return Reason.NORMALIZE_FAILED
    return None


def _only_its_day(hit: GateHit) -> GateHit:
    """Of a typed time only the day was replaced, and only the day is what the gates read in the table."""
    time = hit.kind in (Kind.DATE, Kind.DOB) and _TIME_OF_DAY.search(hit.reading.text[hit.start : hit.end])
    return hit._replace(end=hit.start + time.start()) if time else hit
