"""Times one real job and follows the memory of all its processes.

python -m tests.benchmarks.throughput SOURCE [scrub's flags]
"""

import contextlib
import json
import os
import sys
import tempfile
import time

import psutil

SECONDS_BETWEEN_SAMPLES = 0.5


def family_of(job):
    try:
        return [job, *job.children(recursive=True)]
    except psutil.Error:
        return []


def resident_bytes(job):
    """Shared pages count once for each process, so this errs high."""
    total = 0
    for process in family_of(job):
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def watched(command, env, also=lambda job: None):
    """Gives the JSON that the command prints, its wall time and its peak memory."""
    with tempfile.TemporaryFile() as output:
        started, peak = time.monotonic(), 0
        job = psutil.Popen(command, stdout=output, env={**os.environ, **env})
        while job.poll() is None:
            peak = max(peak, resident_bytes(job))
            also(job)
            with contextlib.suppress(psutil.TimeoutExpired):
                job.wait(SECONDS_BETWEEN_SAMPLES)
        wall = time.monotonic() - started
        if job.wait():
            sys.exit(job.wait())
        output.seek(0)
        return json.load(output), wall, peak


def timed_job(source, *flags, out=None, **watching):
    """Gives the job's summary, its wall time and its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "scrubgate", "scrub", source, out or f"{folder}/out"]
        command += ["--json", "--profile", "standard", *flags]
        return watched(command, {"XDG_CONFIG_HOME": folder}, **watching)


def working_seconds(report):
    return sum(seconds for phase, seconds in report["seconds"].items() if phase != "canaries")


def main(source, *flags):
    report, wall, peak = timed_job(source, *flags)
    working = working_seconds(report)
    print(f"cores        {len(os.sched_getaffinity(0))}")
    print(f"detectors    {report['detectors']}")
    print(f"shipped      {report['shipped']['files']} of {report['source']['files']} files")
    print(f"start-up     {wall - working:.1f} s (services, models and canaries)")
    print(f"throughput   {report['source']['bytes'] / working / 1000:.1f} KB/s over {working:.1f} s")
    print(f"peak memory  {peak / 1e9:.1f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
