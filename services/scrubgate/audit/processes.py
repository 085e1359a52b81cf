"""The scene of an audit of the `process` launcher."""

import contextlib
from collections.abc import Iterator

from scrubgate.audit.listener import on_loopback
from scrubgate.audit.scene import Decoys, Scene
from scrubgate.launcher import process
from scrubgate.launcher.plan import Plan


@contextlib.contextmanager
def staged(decoys: Decoys) -> Iterator[Scene]:
    with (
        process.launch_on(decoys.source_file.parent, decoys.out, Plan(audit=True)) as services,
        on_loopback() as listener,
    ):
        yield Scene(
            services, decoys, services.orchestrator.parent, listener, listener.is_reached_from(listener)
        )
