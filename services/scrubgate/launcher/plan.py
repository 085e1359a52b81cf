"""What every launcher is asked for, and what it gives back."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from scrubgate.step_names import Step


class Pin(NamedTuple):
    """One place that the orchestrator, or a pull's fetcher, may reach."""

    host: str
    address: str  # IPv4, resolved before the job starts.
    port: int


@dataclass(frozen=True)
class Plan:
    """All that differs between two jobs' services. Nothing in it names an image, a mount or a command."""

    models: tuple[str, ...] = ()  # The detector's, by alias.
    pins: tuple[Pin, ...] = ()
    audit: bool = False  # The services answer probes.
    fetches: bool = False  # The job is a pull, and its only service is the fetcher.

    @property
    def front(self) -> str:
        """The service that the caller talks to, and that the pins are for."""
        return "fetcher" if self.fetches else "orchestrator"


@dataclass(frozen=True)
class JobServices:
    """One job's running services."""

    launcher: str
    orchestrator: Path  # Its home, for `rpc.connect`. In a pull, the fetcher's.
    image_digests: Mapping[str, str] = field(default_factory=dict)  # `sha256:...`, by service.
    egress_pinned: bool = False
    scans_for_malware: bool = False


# Takes a job id of 32 hex digits. The services and all that they wrote are gone when the block ends.
Launcher = Callable[[str, Plan], AbstractContextManager[JobServices]]


@dataclass(frozen=True)
class Stage:
    """One step of a job, whose work order waits in the vault."""

    job_id: str
    step: Step
    shards: int  # Each may be run again, on other services.
    plan: Plan
    key: bytes = field(repr=False)  # Opens this job's work order, and no other.


# Returns once every shard has succeeded. If the event is set, it stops them and raises TransientFailure.
StageRunner = Callable[[Stage, threading.Event], None]
