"""The contract between the service and each of its three media."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from scrubgate.v1.common_pb2 import PlacedText
from scrubgate.v1.media_pb2 import MediaFacts, MediaSettings
from scrubgate.wire import Segment


@dataclass(repr=False)
class Reading:
    segments: list[Segment] = field(default_factory=list)  # None is longer than MAX_SEGMENT_CHARS.
    # Where each segment's characters are, as JSON can hold it. It comes back in `Marked`.
    layout: Any = None
    facts: MediaFacts = field(default_factory=MediaFacts)
    texts: list[PlacedText] = field(default_factory=list)


class Edit(NamedTuple):
    segment: int
    start: int
    end: int
    replacement: str


class Marked(NamedTuple):
    """One reading, and what must go of it."""

    layout: Any
    edits: list[Edit]


class Medium(Protocol):
    """A module. It is imported, and warmed, in the fork server when the first such file comes."""

    def warm(self) -> None:
        """Load what every child would, without starting a thread."""

    def read(self, file: Path, settings: MediaSettings) -> Reading: ...

    def clean(self, file: Path, out: Path, rounds: Sequence[Marked], settings: MediaSettings) -> Reading:
        """Write `out` from the original, without what any round marks, and read `out`.

        The reading has each edit's replacement where its value was, so that no label meets a new neighbour.
        """

    def show(self, values: Mapping[str, str]) -> bytes:
        """A canary. A picture gets a name, email, phone and ssn, a sound a phone, and a video all four."""
