"""python -m tests.benchmarks.corpus_audit ROWS: the time and memory of an audit, and its near duplicates."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.corpus.tickets import EXAMPLE, prose, ticket


def write_rows(path, count):
    """Every row has one long footer, which crowds the buckets. One in 50 nearly repeats the row before it."""
    draw = random.Random(1)
    words, footer = prose(draw, 5000).split(), prose(draw, 40)
    shapes = [ticket(number, draw) for number in range(5000)]
    with path.open("w") as file:
        for number in range(count):
            if number % 50 != 49:
                row = draw.choice(shapes)
                row = row | {"body": f"{row['body']} {' '.join(draw.choices(words, k=50))} {footer}"}
            meta = row["meta"] | {"thread": f"t{number // 2}"}
            row = row | {"file": f"{number}.txt", "body": f"{row['body']} {draw.choice(words)}", "meta": meta}
            file.write(json.dumps(row) + "\n")


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "rows.jsonl"), Path(folder, "out")
        write_rows(data, count)
        command = ["corpus", "audit", data, out, "--columns", EXAMPLE / "columns.yaml", "--json"]
        started = time.monotonic()
        run = subprocess.run(
            [sys.executable, "-m", "scrubgate", *command], stdout=subprocess.PIPE, check=False
        )
        usage, summary = resource.getrusage(resource.RUSAGE_CHILDREN), json.loads(run.stdout)
        print(f"{count:,} rows, {data.stat().st_size / 1e6:.0f} MB, exit {run.returncode}")
        print(f"{time.monotonic() - started:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU s")
        print(f"{usage.ru_maxrss / 1024:.0f} MiB at the peak")
        found = summary["description"]["duplicates"]["nearly_repeated_rows"]
        print(f"{found} near duplicates, {count // 50} planted")


if __name__ == "__main__":
    main(int(sys.argv[1]))
