import gzip
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from scrubgate.corpus.lines import read_lines
from scrubgate.corpus.scrubbing.batches import Counts, batches_of
from scrubgate.corpus.scrubbing.scrubber import Scrubber
from scrubgate.corpus.scrubbing.workers import scrub_batches

LONGEST_LINE = 16 << 20

_GZIP_LEVEL = 3  # The default would take longer than the scrub.


def summary_path(output_path: Path) -> Path:
    return output_path.with_name(f"{output_path.name}.summary.json")


def scrub_file(
    input_path: str | os.PathLike[str],
    output_path: str | os.PathLike[str],
    *,
    scrubber: Scrubber | None = None,
    drop_on_doubt: bool = True,
    workers: int = 1,
) -> dict[str, Any]:
    """Scrubs a JSON Lines file, and returns the summary that it also writes to OUTPUT.summary.json.

    The output is gzipped if its name ends in `.gz`, and appears whole or not at all. Raises ValueError for
    an output that would replace the input or for a damaged gzip, and OSError for a file that cannot be used.
    More than one worker means so many forked processes, and the same output.
    """
    source, output = Path(input_path), Path(output_path)
    _check_paths(source, output)
    batches, total = batches_of(read_lines(source, LONGEST_LINE)), Counts()
    with _whole(summary_path(output)) as sidecar, _whole(output) as file:
        is_gzip = output.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) if is_gzip else nullcontext(file) as sink:
            for lines, counts in scrub_batches(batches, scrubber or Scrubber(), drop_on_doubt, workers):
                sink.write(lines)
                total.add(counts)
        summary = total.summary()
        sidecar.write(json.dumps(summary, indent=2).encode() + b"\n")
        summary_path(output).unlink(missing_ok=True)  # An earlier summary must never describe this output.
    return summary


def _check_paths(source: Path, output: Path) -> None:
    if not output.parent.is_dir() or output.is_dir():
        raise ValueError(f"The output {output} must be a file in a folder that exists.")
    for path in filter(Path.exists, (output, summary_path(output))):
        if path.samefile(source):
            raise ValueError(f"Writing {path} would replace the input: choose another output.")
        if not path.is_file():
            raise ValueError(f"{path} is not a regular file: choose another output.")


@contextmanager
def _whole(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".scrubgate-{secrets.token_hex(8)}.partial")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
