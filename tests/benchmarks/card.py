"""Measures the data card's share of a `rules` job's CPU time, start-up aside.

python -m tests.benchmarks.card [FOLDER...]

A log and a table are generated. The jobs run on a copy of the product in which the card's calls are timed.
"""

import ctypes
import os
import shutil
import sys
import tempfile
from pathlib import Path

import deid_engine
import scrubgate
from tests.benchmarks.rates import PR_SET_CHILD_SUBREAPER, cpu_seconds
from tests.benchmarks.versus import bulk

# The orchestrator can write nothing but its output, so the time leaves beside the source's size.
TIMED = """
import time
from deid_engine.card.census import Census
from scrubgate.orchestrator.census import Enumerator

_spent = []

def _timed(call):
    def timed(*arguments, **options):
        started = time.thread_time()
        result = call(*arguments, **options)
        _spent.append(time.thread_time() - started)
        return result
    return timed

for _owner, _names in ((Enumerator, ("__init__", "add", "finish")), (Census, ("update", "facts"))):
    for _name in _names:
        setattr(_owner, _name, _timed(getattr(_owner, _name)))
_report = scrub_report

def scrub_report(*arguments):
    report = _report(*arguments)
    report["source"]["card_seconds"] = sum(_spent)
    return report
"""


def main(*folders):
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for package in (deid_engine, scrubgate):
            shutil.copytree(package.__path__[0], work / "packages" / package.__name__)
        with (work / "packages/scrubgate/orchestrator/operator_files.py").open("a") as module:
            module.write(TIMED)
        os.environ["PYTHONPATH"] = str(work / "packages")
        bulk.write(work / "app.log", bulk.log_lines(), 2_000_000)
        bulk.write(work / "people.csv", bulk.table_lines(), 700_000)
        (work / "note.txt").write_text("Please ring Orla Vantreese about the order.\n")
        start, empty = cpu_seconds(work / "note.txt", "rules")
        for source in (work / "app.log", work / "people.csv", *map(Path, folders)):
            seconds, measured = cpu_seconds(source, "rules")
            seconds, card = seconds - start, measured["card_seconds"] - empty["card_seconds"]
            print(f"{source.name:12} {card:.3f} s of {seconds:.1f} s: {card / seconds:.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
