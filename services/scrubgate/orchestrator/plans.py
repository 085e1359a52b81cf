"""What planning gives the later steps: a batch's changes, and an item's outcome."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from deid_engine.ensemble import Span
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.sampling.draws import Draws
from scrubgate.orchestrator.tally import Tally
from scrubgate.orchestrator.unchanged import left_as_written
from scrubgate.v1.common_pb2 import SegmentBatch
from scrubgate.wire import Segment, unpack

SENSITIVE_SOURCES = (f"{Detector.RULES}:sensitive",)


class Change(NamedTuple):
    span: Span
    replacement: str


class Planned(NamedTuple):
    """A batch's changes in order, as parallel columns."""

    batch: SegmentBatch
    texts: list[str]
    segments: list[int]
    spans: list[Span]
    replacements: list[str]

    def __repr__(self) -> str:
        return f"Planned({len(self.spans)} changes)"

    def by_segment(self) -> Iterator[tuple[Segment, list[Change]]]:
        changes: list[list[Change]] = [[] for _ in self.texts]
        for segment, span, replacement in zip(self.segments, self.spans, self.replacements, strict=True):
            changes[segment].append(Change(span, replacement))
        return zip(unpack(self.batch), changes, strict=True)

    def removals(self) -> Iterator[tuple[str, str, Span]]:
        """Each span after its text and that text's label."""
        labels, hints = [hint.label for hint in self.batch.hint_table], self.batch.hints[:]
        own_labels = map(labels.__getitem__, map(hints.__getitem__, self.segments))
        return zip(map(self.texts.__getitem__, self.segments), own_labels, self.spans, strict=True)

    def without(self, lines: Mapping[int, list[tuple[int, int]]]) -> "Planned":
        """With these lines of these segments deleted."""
        planned = Planned(self.batch, self.texts, [], [], [])
        for index, (_, changes) in enumerate(self.by_segment()):
            for span, replacement in without_lines(changes, lines.get(index, [])):
                planned.segments.append(index)
                planned.spans.append(span)
                planned.replacements.append(replacement)
        return planned

    def left_as_written(self) -> Iterator[str]:
        for segment, span, replacement in zip(self.segments, self.spans, self.replacements, strict=True):
            if (text := self.texts[segment]).startswith(replacement, span.start):
                yield from left_as_written(text, [(span, replacement)])


@dataclass(repr=False)
class Outcome:
    """What was done to one item, its parts included."""

    tally: Tally = field(default_factory=Tally)
    lookalikes: Lookalikes = field(default_factory=Lookalikes)
    disputed: set[str] = field(default_factory=set)  # Replacements, for the desk to look at.
    draws: Draws = field(default_factory=Draws)

    def add(self, other: "Outcome") -> None:
        self.tally.add(other.tally)
        self.lookalikes.update(other.lookalikes)
        self.disputed |= other.disputed
        self.draws.add(other.draws)


def without_lines(changes: list[Change], lines: list[tuple[int, int]]) -> list[Change]:
    """A value that runs out of a deleted line goes with it."""
    deletions = [Change(Span(start, end, Kind.ID, "", SENSITIVE_SOURCES), "") for start, end in lines]
    merged: list[Change] = []
    for change in sorted([*deletions, *changes], key=lambda change: change.span.start):
        if merged and change.span.start < (last := merged[-1].span).end:
            merged[-1] = Change(
                Span(last.start, max(last.end, change.span.end), Kind.ID, "", SENSITIVE_SOURCES), ""
            )
        else:
            merged.append(change)
    return merged
