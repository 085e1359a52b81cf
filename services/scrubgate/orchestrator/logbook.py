"""What a scrub notes from phase to phase for its reports."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from deid_engine.report.facts import CanaryCount
from deid_engine.report.manifest import ManifestEntry
from scrubgate.orchestrator.canaries.trial import added
from scrubgate.orchestrator.credentials import Credential


@dataclass(repr=False)
class Logbook:
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # By phase.
    canaries: dict[str, CanaryCount] = field(default_factory=dict)
    credentials: set[Credential] = field(default_factory=set)
    shipped: list[ManifestEntry] = field(default_factory=list)

    @contextlib.contextmanager
    def timed(self, phase: str) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.seconds[phase] += time.monotonic() - started

    def add(self, other: "Logbook") -> None:
        """Another step's, in a sharded job."""
        self.started = min(self.started, other.started)
        for phase, spent in other.seconds.items():
            self.seconds[phase] += spent
        self.canaries = added(self.canaries, other.canaries) if self.canaries else other.canaries
        self.credentials |= other.credentials
        self.shipped += other.shipped
