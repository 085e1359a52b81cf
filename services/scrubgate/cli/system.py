"""Which commands run on a system that cannot confine a service."""

import platform

from scrubgate.errors import UsageProblem

USE_DOCKER = (
    "run the Docker Compose stack on a Linux machine, and send it jobs with `scrubgate submit` "
    "(see docs/other-systems.md)"
)

_ANYWHERE = {"verify", "reconcile", "keygen", "doctor"}
# These start no service, but lock and open files as only Unix does.
_ON_UNIX = {
    *("submit", "held", "certs", "models", "lookup", "log", "rewrap"),
    *("corpus", "corpus.scrub", "corpus.audit"),
    *("scrub", "audit"),  # In a cluster only, which --launcher sees to.
}


class NeedsLinux(UsageProblem):
    def __init__(self) -> None:
        system = platform.system().replace("Darwin", "macOS")
        super().__init__(f"This needs Linux's confinement, which {system} lacks: {USE_DOCKER}.")


def is_linux() -> bool:
    return platform.system() == "Linux"


def require_linux() -> None:
    if not is_linux():
        raise NeedsLinux


def runs_here(module: str) -> bool:
    """Asked before a command's module is imported, which may itself fail."""
    command = module.removeprefix(f"{__package__}.")
    return is_linux() or command in _ANYWHERE or (command in _ON_UNIX and platform.system() != "Windows")
