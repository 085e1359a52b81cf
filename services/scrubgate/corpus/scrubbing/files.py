import gzip
import json
import math
import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from scrubgate.corpus.lines import json_line, read_lines
from scrubgate.corpus.scrubbing.scrubber import TOO_DEEP, Result, Scrubber

LONGEST_LINE = 16 << 20

_BYTES_IN_A_BATCH = 1 << 18
_BYTES_OF_ANY_ROW = 100
_GZIP_LEVEL = 3  # The default would take longer than the scrub.
_REASONS = ("doubt", "malformed", TOO_DEEP, "too_long")


def _finite(number: str) -> float | None:
    return value if math.isfinite(value := float(number)) else None


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def summary_path(output_path: Path) -> Path:
    return output_path.with_name(f"{output_path.name}.summary.json")


def scrub_file(
    input_path: str | os.PathLike[str],
    output_path: str | os.PathLike[str],
    *,
    scrubber: Scrubber | None = None,
    drop_on_doubt: bool = True,
) -> dict[str, Any]:
    """Scrubs a JSON Lines file, and returns the summary that it also writes to OUTPUT.summary.json.

    The output is gzipped if its name ends in `.gz`, and appears whole or not at all. Raises ValueError for
    an output that would replace the input or for a damaged gzip, and OSError for a file that cannot be used.
    """
    source, output = Path(input_path), Path(output_path)
    _check_paths(source, output)
    with _whole(summary_path(output)) as sidecar, _whole(output) as file:
        is_gzip = output.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) if is_gzip else nullcontext(file) as sink:
            summary = _scrub_lines(source, sink.write, scrubber or Scrubber(), drop_on_doubt)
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


def _scrub_lines(
    source: Path, write: Callable[[bytes], object], scrubber: Scrubber, drop_on_doubt: bool
) -> dict[str, Any]:
    matches: Counter[str] = Counter()
    dropped = dict.fromkeys(_REASONS, 0)
    first_dropped: dict[str, int] = {}
    written = unresolved = 0
    for number, result in _results(source, scrubber, drop_on_doubt):
        for label, count in result.match_counts.items():
            matches[label] += count
        if result.dropped_reason is None:
            write(json_line(result.scrubbed))
            written += 1
            unresolved += result.unresolved
        else:
            reason = "doubt" if result.unresolved else result.dropped_reason
            dropped[reason] += 1
            first_dropped.setdefault(reason, number)
    return {
        "version": 1,
        "input_rows": written + sum(dropped.values()),
        "output_rows": written,
        "dropped_rows": sum(dropped.values()),
        "dropped_by_reason": dropped,
        "first_dropped_line": first_dropped,
        "unresolved": unresolved,
        "match_counts": dict(sorted(matches.items())),
    }


def _results(source: Path, scrubber: Scrubber, drop_on_doubt: bool) -> Iterator[tuple[int, Result]]:
    for batch in _batches(source):
        scrubber._expect(batch.values())
        for number, row in batch.items():
            is_refused = isinstance(row, Result)
            yield number, row if is_refused else scrubber.scrub_row(row, drop_on_doubt=drop_on_doubt)


def _batches(source: Path) -> Iterator[dict[int, Any]]:
    """Rows by line number."""
    batch, size = {}, 0
    for number, line in read_lines(source, LONGEST_LINE):
        batch[number] = _parsed(line)
        size += len(line or b"") + _BYTES_OF_ANY_ROW
        if size > _BYTES_IN_A_BATCH:
            yield batch
            batch, size = {}, 0
    yield batch


def _parsed(line: bytes | None) -> Any:
    """The row, or the Result of dropping the line."""
    if line is None:
        return Result(None, {}, 0, "too_long")
    try:
        return _DECODER.decode(line.decode())
    except ValueError:
        return Result(None, {}, 0, "malformed")
    except RecursionError:
        return Result(None, {}, 0, TOO_DEEP)
