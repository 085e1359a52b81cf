"""python -m tests.benchmarks.big_deal FOLDER [PEOPLE]: the time and memory of a deal with many people.

The first job brings all the people, with --linkage. The second is a small refresh of that deal.
"""

import contextlib
import itertools
import json
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import psutil

from deid_engine.surrogates.words import listed

FLAGS = ("--profile", "standard", "--detectors", "rules", "--linkage", "--json")


def rows(count):
    """No two have one name."""
    random, given = Random(1), listed("female") + listed("male")
    families = list(map("".join, itertools.product(listed("stems"), listed("middles"), listed("endings"))))
    yield "full name,email,phone\n"
    for number, choice in enumerate(random.sample(range(len(given) * len(families)), count)):
        first, last = given[choice % len(given)], families[choice // len(given)]
        phone = f"+1 {201 + number // 10_000} 555 {number % 10_000:04}"
        yield f"{first} {last},{first.lower()}.{last.lower()}@firm{number % 1000}.example,{phone}\n"


def measured(source, out, deal):
    """Memory is the most that all the job's processes held together, with shared pages counted once."""
    command = [sys.executable, "-m", "scrubgate", "scrub", source, out, "--deal", deal, *FLAGS]
    started, peak, shares = time.monotonic(), 0, {}
    with psutil.Popen(command, stdout=subprocess.PIPE) as job:
        while job.poll() is None:
            with contextlib.suppress(psutil.Error):
                held = [(each, each.memory_full_info().pss) for each in (job, *job.children(recursive=True))]
                if (total := sum(size for _, size in held)) > peak:
                    peak = total
                    shares = {
                        " ".join(each.cmdline()[1:4]): size >> 20 for each, size in held if size > 200 << 20
                    }
            time.sleep(1)
        result = json.load(job.stdout)
    return {
        "seconds": round(time.monotonic() - started),
        "peak_gb": round(peak / 1e9, 2),
        "mb_at_the_peak": shares,
        **{name: result[name] for name in ("linkage", "held")},
        "phases": result["seconds"],
    }


def main(folder, count):
    folder.mkdir()
    with (folder / "all.csv").open("w") as table:
        table.writelines(rows(count))
    with (folder / "all.csv").open() as table:
        (folder / "refresh.csv").write_text("".join(itertools.islice(table, 1001)))
    for name in ("all", "refresh"):
        print(name, measured(folder / f"{name}.csv", folder / name, folder / "deal"), flush=True)
    print("map_mb", sum(path.stat().st_size for path in (folder / "deal").rglob("*.part")) // 10**6)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
