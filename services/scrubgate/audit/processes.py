"""The scene of an audit of the `process` launcher."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator

from scrubgate.audit.listener import Listener, python_arguments
from scrubgate.audit.scene import Decoys, Scene
from scrubgate.launcher import process
from scrubgate.launcher.plan import Plan

_LOOPBACK = "127.0.0.1"


@contextlib.contextmanager
def staged(decoys: Decoys) -> Iterator[Scene]:
    command = [sys.executable, *python_arguments(_LOOPBACK, 0)]
    with (
        process.launch_on(decoys.source_file.parent, decoys.out, Plan(audit=True)) as services,
        subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        ) as program,
    ):
        assert program.stdin and program.stdout
        listener = Listener(_LOOPBACK, program.stdin.write, program.stdout)
        yield Scene(
            services, decoys, services.orchestrator.parent, listener, listener.is_reached_from(listener)
        )
