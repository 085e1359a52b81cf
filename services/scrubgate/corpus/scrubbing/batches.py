"""Scrubs lines a batch at a time, and counts what became of them."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from scrubgate.corpus.lines import json_line
from scrubgate.corpus.scrubbing.scrubber import TOO_DEEP, Result, Scrubber

Batch = dict[int, bytes | None]  # Lines by number. None stands for one that is too long.

_BYTES_IN_A_BATCH = 1 << 18
_BYTES_OF_ANY_ROW = 100
_REASONS = ("doubt", "malformed", TOO_DEEP, "too_long")


def _finite(number: str) -> float | None:
    return value if math.isfinite(value := float(number)) else None


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


@dataclass
class Counts:
    written: int = 0
    unresolved: int = 0
    matches: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    first_dropped: dict[str, int] = field(default_factory=dict)

    def add(self, later: "Counts") -> None:
        self.written += later.written
        self.unresolved += later.unresolved
        self.matches += later.matches
        self.dropped += later.dropped
        for reason, number in later.first_dropped.items():
            self.first_dropped.setdefault(reason, number)

    def summary(self) -> dict[str, Any]:
        return {
            "version": 1,
            "input_rows": self.written + self.dropped.total(),
            "output_rows": self.written,
            "dropped_rows": self.dropped.total(),
            "dropped_by_reason": {reason: self.dropped[reason] for reason in _REASONS},
            "first_dropped_line": self.first_dropped,
            "unresolved": self.unresolved,
            "match_counts": dict(sorted(self.matches.items())),
        }


def batches_of(lines: Iterable[tuple[int, bytes | None]]) -> Iterator[Batch]:
    batch: Batch = {}
    size = 0
    for number, line in lines:
        batch[number] = line
        size += len(line or b"") + _BYTES_OF_ANY_ROW
        if size > _BYTES_IN_A_BATCH:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def scrub_batch(batch: Batch, scrubber: Scrubber, drop_on_doubt: bool) -> tuple[bytes, Counts]:
    rows = list(map(_parsed, batch.values()))
    scrubber._expect(rows)
    lines, counts = [], Counts()
    for number, row in zip(batch, rows, strict=True):
        result = row if isinstance(row, Result) else scrubber.scrub_row(row, drop_on_doubt=drop_on_doubt)
        for label, count in result.match_counts.items():
            counts.matches[label] += count
        if result.dropped_reason is None:
            lines.append(json_line(result.scrubbed))
            counts.unresolved += result.unresolved
        else:
            reason = "doubt" if result.unresolved else result.dropped_reason
            counts.dropped[reason] += 1
            counts.first_dropped.setdefault(reason, number)
    counts.written = len(lines)
    return b"".join(lines), counts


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
