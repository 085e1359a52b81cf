"""What every launcher is asked for, and what it gives back."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Pin(NamedTuple):
    """One place that the orchestrator may reach."""

    host: str
    address: str  # IPv4, resolved before the job starts.
    port: int


@dataclass(frozen=True)
class Plan:
    """All that differs between two jobs' services. Nothing in it names an image, a mount or a command."""

    models: tuple[str, ...] = ()  # The detector's, by alias.
    pins: tuple[Pin, ...] = ()
    audit: bool = False  # The services answer probes.


@dataclass(frozen=True)
class JobServices:
    """One job's running services."""

    launcher: str
    orchestrator: Path  # Its home, for `rpc.connect`.
    image_digests: Mapping[str, str] = field(default_factory=dict)  # `sha256:...`, by service.
    egress_pinned: bool = False
    scans_for_malware: bool = False


# Takes a job id of 32 hex digits. The services and all that they wrote are gone when the block ends.
Launcher = Callable[[str, Plan], AbstractContextManager[JobServices]]
