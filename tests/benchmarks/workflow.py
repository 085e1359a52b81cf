"""Times the workflow score.

python -m tests.benchmarks.workflow score [RECORDS]   # all that it adds to a job, but for the gates
python -m tests.benchmarks.workflow gates [RECORDS]   # the gates on what they are given, and on the whole log
python -m tests.benchmarks.workflow job [RECORDS]     # a whole job with the rules alone

`score` starts from batches as the planner gives them, and leaves out the time that making those takes.
"""

import resource
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.stand_ins import StandIns
from deid_engine.survey import Settings, Survey
from deid_engine.workflow import private
from scrubgate.claim import Claim
from scrubgate.orchestrator import output
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item, SourceFile
from scrubgate.orchestrator.plans import Planned
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.workflow.noting import Recorder, noted_in
from scrubgate.orchestrator.workflow.writing import scored, stored
from scrubgate.recheck import task as recheck
from scrubgate.spans import passages_of
from scrubgate.v1.common_pb2 import ROLE_FIELD, FileHeader
from scrubgate.v1.recheck_pb2 import CheckRequest
from scrubgate.wire import Hint, Segment, pack
from tests.benchmarks.throughput import timed_job

TABLES = {
    "quotes.csv": ("quote_id", "customer_email", "created_at", "sent_at", "amount", "status"),
    "orders.csv": ("order_id", "quote_id", "created_at", "shipped_at", "amount", "status"),
    "invoices.csv": ("invoice_id", "order_id", "invoiced_at", "paid_at", "amount", "status"),
    "tickets.csv": ("ticket_id", "subject", "opened_at", "resolved_at", "amount", "status"),
}
PREFIXES = {"quote_id": "QT", "order_id": "SO", "invoice_id": "INV", "ticket_id": "TKT"}
STATUSES = ("won", "shipped", "paid", "solved")
ROWS_IN_A_BATCH = 680
STAND_INS = StandIns(bytes(range(32)))


def cells(table, case):
    """Each with where its change starts, its kind, and what is written there."""
    number, step = 100_000 + case, list(TABLES).index(table)
    digits = STAND_INS.business_digits(str(number))
    for column, header in enumerate(TABLES[table]):
        if header in PREFIXES:
            yield f"{PREFIXES[header]}-{number}", 0, Kind.ID, f"[{header[:-3].upper()}_{digits}]"
        elif header.endswith("_at"):
            at = datetime(2022, 1, 1) + timedelta(days=3 * step + column, seconds=257 * case)
            yield at.isoformat(), 0, Kind.DATE, (at + timedelta(weeks=5)).isoformat()
        elif header == "subject":
            yield f"A carton is missing from order #{number}", 31, Kind.ID, f"[ORDER_{digits}]"
        elif header == "customer_email":
            address = f"buyer{case % 20_000}@northfork.example"
            yield address, 0, Kind.EMAIL, STAND_INS.text(Kind.EMAIL, address)
        else:
            yield (STATUSES[step] if header == "status" else f"{case % 900}.50"), 0, None, ""


def planned(table, cases):
    segments, changes = [], []
    for case in cases:
        for header, (text, start, kind, new) in zip(TABLES[table], cells(table, case), strict=True):
            if kind:
                changes.append((len(segments), Span(start, len(text), kind, text[start:]), new))
            segments.append(Segment(text, Hint(ROLE_FIELD, header, header), case + 1))
    return Planned(pack(segments), [each.text for each in segments], *map(list, zip(*changes, strict=True)))


def score(records, folder):
    seconds, cases = Counter(), range(records // len(TABLES))

    @contextmanager
    def timed(phase):
        started = time.process_time()
        yield
        seconds[phase] += time.process_time() - started

    claim = Claim(profile="standard", workflow=True)
    context = Context(claim, STAND_INS, None, Store(folder / "store"))
    files = [SourceFile(table, Item(name=table, read=list, format="csv")) for table in TABLES]
    for file in files:
        recorder = Recorder.of(context, file.item)
        for first in cases[::ROWS_IN_A_BATCH]:
            batch = planned(file.path, cases[first : first + ROWS_IN_A_BATCH])
            with timed("reading cells"):
                recorder.add(batch)
        recorder.finish()
    with timed("cases and metrics"):
        facts, log = scored(files, partial(noted_in, context), has_days=True)
        band = private.section(facts)["band"]
    with timed("writing the log"):
        packed, distinct = stored(context, log)
        entry = output.write_file(folder, "log", packed.read(), output.NO_TIME)
    print(f"{facts.records:,} records, {facts.cases:,} cases, {facts.events:,} events, band {band}")
    print(f"log {entry.size / 1e6:.0f} MB packed, and {distinct.size / 1e6:.1f} MB for the gates")
    print(*(f"{phase}: {spent:.1f} s" for phase, spent in seconds.items()), sep="\n")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"in all {seconds.total():.1f} CPU seconds, and {peak:.2f} GB at the peak")
    return facts.events, packed, distinct


def gates(records, folder):
    events, *items = score(records, folder)
    survey = Survey(Settings(), {}, lambda text: "en")
    survey.freeze()

    def search(reply):
        survey.residual_of_rules(passages := passages_of(reply.readings))
        survey.residual_of_known(passages)

    recheck.warm()
    for item in items:
        started, header = time.process_time(), CheckRequest(header=FileHeader(name=item.name))
        recheck.check(iter([header, *(CheckRequest(chunk=each) for each in item.read())]), search)
        print(f"gating {item.name}: {(time.process_time() - started) / events * 1e6:.0f} CPU µs an event")


def job(records, folder):
    for table, headers in TABLES.items():
        rows = ([cell[0] for cell in cells(table, case)] for case in range(records // len(TABLES)))
        (folder / table).write_text("".join(",".join(row) + "\n" for row in (headers, *rows)))
    report, wall, peak = timed_job(folder, "--detectors", "rules", "--workflow")
    print(report["workflow"], report["seconds"], sep="\n")
    print(f"{wall:.1f} s, and {peak / 1e9:.2f} GB at the peak")


if __name__ == "__main__":
    run, records = {"score": (score, 1_000_000), "gates": (gates, 30_000), "job": (job, 30_000)}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch:
        run(int(sys.argv[2]) if sys.argv[2:] else records, Path(scratch))
