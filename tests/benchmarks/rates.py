"""Measures what `scrubgate.rates` holds: a job's CPU time for each kind of file, start-up aside.

python -m tests.benchmarks.rates DETECTORS FOLDER... [KIND...]

The files in the folders are sorted by kind. The log and the table are generated.
"""

import contextlib
import ctypes
import os
import resource
import shutil
import sys
import tempfile
from pathlib import Path

from scrubgate.quantity import kind_of
from scrubgate.rates import KINDS
from tests.benchmarks.throughput import timed_job
from tests.benchmarks.versus import bulk

PR_SET_CHILD_SUBREAPER = 36
GENERATED_BYTES = 300_000


def cpu_seconds(source, detectors):
    """Of every process of the job. Those that outlive their parent become ours, so that they count."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    report, _, _ = timed_job(source, "--detectors", detectors)
    with contextlib.suppress(ChildProcessError):
        while os.wait():
            pass
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, report["source"]


def main(detectors, *arguments):
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.environ["OMP_NUM_THREADS"] = "1"  # Threads that wait for one another would count as work.
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        bulk.write(work / "logs/app.log", bulk.log_lines(), GENERATED_BYTES)
        bulk.write(work / "tables/people.csv", bulk.table_lines(), GENERATED_BYTES)
        files = (path for folder in arguments if folder not in KINDS for path in Path(folder).rglob("*"))
        for number, path in enumerate(sorted(filter(Path.is_file, files))):
            if (kind := kind_of(path.name)) not in ("logs", "tables"):
                (work / kind).mkdir(exist_ok=True)
                shutil.copy(path, work / kind / f"{number}{path.suffix}")
        (work / "note.txt").write_text("Please ring Orla Vantreese about the order.\n")
        start, _ = cpu_seconds(work / "note.txt", detectors)
        for kind in [each for each in arguments if each in KINDS] or filter(
            lambda k: (work / k).exists(), KINDS
        ):
            seconds, source = cpu_seconds(work / kind, detectors)
            seconds, kilobytes = seconds - start, source["bytes"] / 1000
            print(
                f"{kind:10} {detectors:9} {source['files']:4} files {kilobytes:6.0f} KB {seconds:6.1f} s: "
                f"{kilobytes / seconds:.1f} KB/s a core, or {seconds / source['files']:.2f} s a file",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
