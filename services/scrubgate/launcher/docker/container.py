"""One container's start: its lifeline, its gate, and why it ended if it did."""

import contextlib
import os
import time
from typing import Any, NoReturn

import docker
from docker.errors import APIError

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.docker.confinement import HOMES, OPERATORS_KEY, SIGNERS_KEY, USERS

_LIMITS = {"mem_limit": "Memory", "pids_limit": "PidsLimit", "nano_cpus": "NanoCpus"}
_KILLED = 137
_ENDING_SECONDS = 30


class JobContainer:
    def __init__(
        self,
        client: docker.DockerClient,
        service: str,
        options: dict[str, Any],
        closing: contextlib.ExitStack,
    ) -> None:
        self.service = service
        self._client = client
        self._created = int(time.time())
        self._container = client.containers.create(**options)
        self.id = str(self._container.id)
        # The daemon drops, with only a warning, a limit that the kernel cannot enforce.
        granted = self._container.attrs["HostConfig"]
        if any(options.get(option) and not granted[limit] for option, limit in _LIMITS.items()):
            raise JobFailure(
                "Docker cannot limit memory, processes and CPU here: enable those cgroup controllers."
            )
        self._lifeline: Any = self._container.attach_socket(params={"stdin": 1, "stream": 1})
        closing.callback(self._lifeline.close)
        self._stderr: Any = self._container.attach(stdout=False, stderr=True, stream=True)
        self._listening = closing.enter_context(contextlib.ExitStack())
        self._listening.callback(self._stderr.close)

    @property
    def socket_folder(self) -> str:
        """On the host."""
        sources = {mount["Destination"]: mount["Source"] for mount in self._container.attrs["Mounts"]}
        return str(sources[f"{HOMES}/{self.service}"])

    def start_at_gate(self) -> None:
        self._container.start()

    def run_to_end(self) -> tuple[int | None, str]:
        self._container.start()
        return self._ending()

    def copy_key_for_signer(self) -> None:
        """The operator's file is 0600, so its owner copies it into the signer's memory. We never read it."""
        status, owner = self._shell(f"stat -c %u {OPERATORS_KEY}")
        if status == 0:
            copy = f"umask 337 && cat {OPERATORS_KEY} > {SIGNERS_KEY}"
            status, _ = self._shell(copy, user=f"{int(owner)}:{USERS['signer']}")
        if status == 1:
            raise JobFailure("The signing key is not a file that its owner can read.")
        if status != 0:
            self._fail()

    def open_gate(self) -> None:
        """Returns once the service has bound its socket, and opened it to its caller."""
        with contextlib.suppress(BrokenPipeError):
            os.write(self._lifeline.fileno(), b"\n")
        socket = f"{HOMES}/{self.service}/socket"
        status, _ = self._shell(
            f"until [ -S {socket} ] && [ $(stat -c %a {socket}) = 666 ]; do sleep 0.1; done"
        )
        if status != 0:
            self._fail()
        self._listening.close()  # From here on, what it says could quote a file.

    def _shell(self, script: str, user: str = "") -> tuple[int | None, bytes]:
        try:
            result: Any = self._container.exec_run(["sh", "-c", script], user=user, stderr=False)
        except APIError:  # It has ended.
            return None, b""
        return result.exit_code, result.output

    def _fail(self) -> NoReturn:
        status, last_words = self._ending()
        if status == os.EX_CONFIG:
            raise JobFailure(last_words)
        if status == _KILLED:
            last_words = "killed, perhaps for want of memory"
        raise TransientFailure(f"The {self.service} service could not start ({last_words}).")

    def _ending(self) -> tuple[int | None, str]:
        """From the daemon's events, since the container is removed as it ends. It has seen no file yet."""
        filters = {"container": self.id, "event": "die"}
        until = int(time.time()) + _ENDING_SECONDS
        events: Any = self._client.events(self._created, until, filters, decode=True)
        with contextlib.closing(events):
            event = next(events, None)
        if event is None:
            return None, "no answer"
        status = int(event["Actor"]["Attributes"]["exitCode"])
        said = b"".join(self._stderr).decode(errors="replace").strip().splitlines()
        return status, said[-1] if said else f"status {status}"
