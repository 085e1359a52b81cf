"""Times the steps of a sharded job on a table of people who are all different.

python -m tests.benchmarks.freeze PEOPLE [SHARDS]
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.big_deal import rows
from tests.benchmarks.throughput import timed_job


def main(count, shards="2"):
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "people.csv"), Path(folder, "out")
        source.write_text("".join(rows(int(count))))
        report, wall, peak = timed_job(source, "--detectors", "rules", "--shards", shards, out=out)
        known = json.loads((out / "forensics.json").read_bytes())["known_values"]
    print(
        f"{report['source']['bytes'] / 1e6:.1f} MB, {known:,} known values, {wall:.1f} s, {peak / 1e9:.2f} GB"
    )
    print("Seconds, summed over the shards:", report["seconds"])


if __name__ == "__main__":
    main(*sys.argv[1:])
