"""`make fuzz`: each target for so many CPU seconds. It goes on past a finding, and keeps one of a kind."""

import argparse
import hashlib
import os
import random
import sys
import time
import traceback
import zlib
from pathlib import Path

import atheris

from tests.capped import OutOfTime, capped

_SECONDS_AN_INPUT = 4
_PUMPED_ONE_IN, _PUMPED_BYTES = 200, 40_000


def pumped(data):
    """A few of its bytes many times over. A fuzzer's own inputs are too short to show quadratic time."""
    draw = random.Random(data)
    start = draw.randrange(len(data))
    piece = data[start : start + draw.choice([1, 2, 4, 12])]
    return data[:start] + piece * (_PUMPED_BYTES // len(piece)) + data[start:]


def fuzz(name, target, seconds, folder):
    """Ends the process, with status 1 if it found anything."""
    corpus, found = folder / "corpus" / name, folder / "findings" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    kinds, runs = {}, 0

    def check(data):
        try:
            with capped(_SECONDS_AN_INPUT):
                target.check(data)
        except (Exception, OutOfTime) as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [each for each in frames if "scrubgate/" in each.filename or each is frames[0]][-1]
            kind = f"{type(error).__name__} at {place.filename}:{place.lineno}"
            if kind not in kinds or len(data) < len(kinds[kind][0]):
                kinds[kind] = data, str(error)[:100]

    def run(data):
        nonlocal runs
        runs += 1
        check(data)
        if data and zlib.crc32(data) % _PUMPED_ONE_IN == 0:
            check(pumped(data))
        if time.process_time() > seconds:
            print(f"{name}: {runs:,} inputs, {len(kinds)} findings")
            for kind, (example, words) in kinds.items():
                found.mkdir(parents=True, exist_ok=True)
                path = found / hashlib.sha256(example).hexdigest()[:8]
                path.write_bytes(example)
                print(f"  {path}: {kind} {words}")
            sys.stdout.flush()
            os._exit(bool(kinds))

    os.dup2(os.open(folder / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), sys.stderr.fileno())
    atheris.Setup([name, str(corpus), "-max_len=13000", f"-artifact_prefix={folder}/{name}-"], run)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--folder", type=Path, default=Path("build/fuzz"))
    options = parser.parse_args()
    with atheris.instrument_imports(include=["scrubgate"], exclude=["scrubgate.v1"]):
        from tests.fuzz.targets import TARGETS

        if unknown := set(options.targets) - set(TARGETS):
            parser.error(f"There is no target {min(unknown)}. Choose from: {' '.join(TARGETS)}")
        failed = []
        for name in options.targets or TARGETS:
            for seed in TARGETS[name].seeds:  # Some readers are imported on first use.
                TARGETS[name].check(seed)
            if os.fork() == 0:  # libFuzzer runs once in a process.
                fuzz(name, TARGETS[name], options.seconds, options.folder)
            failed += [name] * bool(os.wait()[1])
    sys.exit(f"Failed: {' '.join(failed)}. Logs are in {options.folder}." if failed else 0)


main()
