"""The `docker` launcher: a fresh set of locked containers for each job."""

from scrubgate.launcher.docker.launcher import DockerLauncher
from scrubgate.launcher.docker.settings import DockerSettings

__all__ = ["DockerLauncher", "DockerSettings"]
