"""Kills `prepare` before each of its calls to the system in turn, and prints what each kill left.

The parser's replies are recorded once, since starting it hundreds of times would take minutes.
"""

import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from scrubgate.corpus.preparing.reading import Reading
from scrubgate.corpus.preparing.verify import verify
from scrubgate.errors import JobFailure
from tests.corpus.preparing.samples import prepared

CHANGING = {"mkdir", "open", "flock", "flush", "fsync", "rename", "unlink", "rmdir", "ftruncate"}


def die_at(point):
    calls = itertools.count()

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in CHANGING and next(calls) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)


def verifies(run, scratch):
    try:
        return bool(verify(run, scratch))
    except JobFailure:
        return False


def main(source, folder):
    real_frames, recorded = Reading._frames, []

    def frames(self):
        if not recorded:
            recorded.extend(real_frames(self))
        return iter(recorded)

    Reading._frames = frames
    prepared("jsonl", source, folder / "first")
    for point in itertools.count():
        parent = folder / "parent"
        if (pid := os.fork()) == 0:
            die_at(point)
            prepared("jsonl", source, parent / "run")
            os._exit(0)
        if (status := os.waitpid(pid, 0)[1]) == 0:
            return
        left = {
            "killed": status == signal.SIGKILL,
            "run": (parent / "run").exists(),
            "markers": len(list(parent.rglob("COMMITTED"))),
            "verifying": [each.parent == parent for each in parent.rglob("run") if verifies(each, folder)],
        }
        prepared("jsonl", source, parent / "next")
        print(json.dumps(left | {"after_next": sorted(each.name for each in parent.iterdir())}), flush=True)
        shutil.rmtree(parent)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
