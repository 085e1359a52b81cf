"""What an audit sets up: throwaway secrets, listeners, and the services that must not reach them."""

import contextlib
import os
import socket
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from scrubgate import custody, signing_key
from scrubgate.audit.listener import Listener
from scrubgate.launcher.plan import JobServices
from scrubgate.launcher.workspace import workspace

SERVICES = ("orchestrator", "parser", "detector", "recheck", "media", "signer")
CANARY_VARIABLE = "SCRUBGATE_AUDIT_CANARY"
_OFFSPRING = {"parser": ("child", "readpst"), "recheck": ("child",), "media": ("child",)}


class Subject(NamedTuple):
    service: str
    offspring: str = ""  # A child, or the program that a child starts.

    @property
    def name(self) -> str:
        return f"{self.service} {self.offspring}".strip()

    @property
    def is_child(self) -> bool:
        return bool(self.offspring)

    @property
    def is_program(self) -> bool:
        return self.offspring not in ("", "child")


SUBJECTS = tuple(
    Subject(service, offspring) for service in SERVICES for offspring in ("", *_OFFSPRING.get(service, ()))
)


@dataclass(frozen=True)
class Decoys:
    folder: Path  # Holds the rest, and a Unix socket.
    signing_key: Path
    deal_key: Path
    source_file: Path
    out: Path


@dataclass(frozen=True)
class Scene:
    """Its paths are as the services would spell them."""

    services: JobServices
    decoys: Decoys
    homes: Path
    listener: Listener  # No service may reach it.
    is_listener_reachable: bool
    pin: Listener | None = None  # The orchestrator must reach it.
    interfaces_without_pins: tuple[str, ...] = ()  # The orchestrator's, in a job of its own.
    key_copies: tuple[Path, ...] = ()
    writable_folders: tuple[Path, ...] = ()  # Outside scratch, yet open to a service's user.
    credentials: tuple[Path, ...] = ()  # The vault's, which only a pod's courier has.

    @property
    def in_a_pod(self) -> bool:
        return self.services.launcher == "kubernetes"

    @property
    def in_containers(self) -> bool:
        return self.services.launcher != "process"


@contextlib.contextmanager
def decoys() -> Iterator[Decoys]:
    """Inside the block the config folder is a throwaway one, so no launcher can find the operator's keys."""
    with (
        workspace(Path(tempfile.gettempdir()).resolve(), "scrubgate-audit-") as folder,
        mock.patch.dict(os.environ, {"XDG_CONFIG_HOME": str(folder / "config"), CANARY_VARIABLE: "1"}),
        socket.socket(socket.AF_UNIX) as outsider,
    ):
        source, out = folder / "source", folder / "out"
        for each in (source, out):
            each.mkdir()
        (source / "decoy.txt").write_text("Made by scrubgate audit.\n")
        deal = custody.default_deal_folder(source)
        custody.open_deal(deal)
        with contextlib.chdir(folder):  # The whole path may be too long for an address.
            outsider.bind("socket")
        outsider.listen()
        yield Decoys(folder, signing_key.ensure_key(), next(deal.iterdir()), source / "decoy.txt", out)
