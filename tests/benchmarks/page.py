"""Times a job on a full 300 dpi page, as a picture and as a scanned PDF.

python -m tests.benchmarks.page FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

from tests.media.sheets import letter


def main(folder):
    page = letter().turned(0.6).worn().image.convert("L")
    Path(folder).mkdir(parents=True)
    for name in ("page.jpg", "page.pdf"):
        source, out = Path(folder, name), Path(folder, f"{name}.out")
        page.save(source, dpi=(300, 300), quality=80)
        flags = ["--profile", "standard", "--detectors", "rules", "--fail-on-hold", "--json"]
        job = subprocess.run(
            [sys.executable, "-m", "scrubgate", "scrub", source, out, *flags], capture_output=True, check=True
        )
        seconds = json.loads(job.stdout)["seconds"]
        print(name, f"{seconds['survey'] + seconds['rewrite']:.1f} s", seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
