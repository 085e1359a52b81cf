"""The audit's side of a listener that it started."""

import contextlib
import inspect
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from scrubgate.audit import listener_program
from scrubgate.errors import JobFailure

_LOOPBACK = "127.0.0.1"


def python_arguments(address: str, port: int) -> list[str]:
    return ["-I", "-c", inspect.getsource(listener_program), address, str(port)]


class Listener:
    def __init__(self, address: str, write: Callable[[bytes], object], output: Iterable[bytes]) -> None:
        self.address = address
        self._write = write
        self._output = iter(output)
        self.tcp_port, self.udp_port = self._ask("ports")

    def arrivals(self) -> set[str]:
        """Which of `tcp` and `udp` came since the last call."""
        return set(self._ask("arrivals"))

    def is_reached_from(self, other: "Listener") -> bool:
        """Without this, a silent listener would show nothing."""
        other._ask("knock", self.address, self.tcp_port, self.udp_port)
        return self.arrivals() == {"tcp", "udp"}

    def _ask(self, *order: str | int) -> Any:
        self._write(json.dumps(order).encode() + b"\n")
        answer = b""
        for piece in self._output:
            if (answer := answer + piece).endswith(b"\n"):
                return json.loads(answer)
        raise JobFailure("The audit's own listener stopped.")


@contextlib.contextmanager
def on_loopback() -> Iterator[Listener]:
    command = [sys.executable, *python_arguments(_LOOPBACK, 0)]
    with subprocess.Popen(
        command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    ) as program:
        assert program.stdin and program.stdout
        yield Listener(_LOOPBACK, program.stdin.write, program.stdout)
