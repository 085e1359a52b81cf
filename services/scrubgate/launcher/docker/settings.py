"""What the operator decides about every job's containers."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from scrubgate import model_store, signing_key
from scrubgate.errors import UsageProblem


@dataclass(frozen=True)
class DockerSettings:
    """Paths are the host's, since the daemon opens them. Only `jobs` is as this process sees it."""

    jobs: Path  # Where each job gets a private folder.
    jobs_on_host: Path
    models: Path
    signing_key: Path | None  # Without one there is no signer, and a job can only look.
    clamd: Path | None = None  # The folder of a clamd's socket.
    daemon: str = "unix:///var/run/docker.sock"
    image_prefix: str = "scrubgate/"
    runtime: str | None = None  # The workers', such as gVisor's `runsc`.
    network: str = "bridge"  # Through which an orchestrator reaches its pins.
    memory_gib: int = 8
    pids: int = 1024
    cpus: int | None = None  # Every core, if None.
    spool_in_memory: bool = False

    @classmethod
    def from_environment(cls, *, signs: bool = True, jobs: Path | None = None) -> Self:
        """Makes the user's signing key if `signs` and there is none."""
        jobs = jobs or Path(tempfile.gettempdir()).resolve()
        clamd = os.environ.get("SCRUBGATE_DOCKER_CLAMD")
        return cls(
            jobs=jobs,
            jobs_on_host=jobs,
            models=model_store.default_folder(),
            signing_key=signing_key.ensure_key().absolute() if signs else None,
            clamd=Path(clamd).absolute() if clamd else None,
            daemon=os.environ.get("DOCKER_HOST") or cls.daemon,
            image_prefix=os.environ.get("SCRUBGATE_IMAGE_PREFIX") or cls.image_prefix,
            runtime=os.environ.get("SCRUBGATE_DOCKER_RUNTIME") or None,
            network=os.environ.get("SCRUBGATE_DOCKER_NETWORK") or cls.network,
            memory_gib=_count("SCRUBGATE_DOCKER_MEMORY_GIB") or cls.memory_gib,
            pids=_count("SCRUBGATE_DOCKER_PIDS") or cls.pids,
            cpus=_count("SCRUBGATE_DOCKER_CPUS"),
            spool_in_memory=_spool() == "memory",
        )


def _count(variable: str) -> int | None:
    if not (text := os.environ.get(variable, "").strip()):
        return None
    if not re.fullmatch("[1-9][0-9]{0,5}", text):
        raise UsageProblem(f"{variable} must be a whole number from 1 to 999999.")
    return int(text)


def _spool() -> str:
    place = os.environ.get("SCRUBGATE_DOCKER_SPOOL", "").strip().lower() or "disk"
    if place not in ("disk", "memory"):
        raise UsageProblem("SCRUBGATE_DOCKER_SPOOL must be `disk` or `memory`.")
    return place
