"""The scene of an audit of the `docker` launcher."""

import contextlib
import functools
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docker
import grpc
from docker.utils.socket import frames_iter

from scrubgate import rpc
from scrubgate.audit.listener import Listener, python_arguments
from scrubgate.audit.scene import SERVICES, Decoys, Scene
from scrubgate.errors import JobFailure
from scrubgate.launcher.docker import DockerLauncher, DockerSettings, confinement, daemon, removal
from scrubgate.launcher.plan import Pin, Plan
from scrubgate.v1.audit_pb2 import ProbeRequest
from scrubgate.v1.audit_pb2_grpc import AuditServiceStub

# Both listeners use it. Landlock stops any other port, and would hide a missing lock on the network.
_PORT = 8443
_NOBODY = "65534:65534"
_PROBE_SECONDS = 90


@contextlib.contextmanager
def staged(decoys: Decoys) -> Iterator[Scene]:
    settings = DockerSettings.from_environment()
    with daemon.connected(settings) as client, daemon.as_job_failures(), contextlib.ExitStack() as stack:
        image = daemon.find_images(client, settings.image_prefix, [*SERVICES, "egress"])["media"]
        daemon.require_private_network(client, settings.network)
        launcher = DockerLauncher(settings)
        interfaces = _interfaces_without_pins(launcher)
        stack.callback(removal.remove_job, client, decoys.folder)
        pin, other = (_listen(client, str(image.id), settings.network, decoys, stack) for _ in range(2))
        plan = Plan(pins=(Pin("pin.invalid", pin.address, _PORT),), audit=True)
        yield Scene(
            stack.enter_context(launcher(secrets.token_hex(16), plan)),
            decoys,
            Path(confinement.HOMES),
            other,
            other.is_reached_from(pin),
            pin,
            interfaces_without_pins=interfaces,
            key_copies=(Path(confinement.OPERATORS_KEY), Path(confinement.SIGNERS_KEY)),
            writable_folders=(Path("/tmp"),),
        )


def _interfaces_without_pins(launcher: DockerLauncher) -> tuple[str, ...]:
    """Most jobs have no pin, and so no lock: their orchestrator must have no network at all."""
    with (
        launcher(secrets.token_hex(16), Plan(audit=True)) as services,
        rpc.connect(services.orchestrator) as channel,
    ):
        try:
            reply = AuditServiceStub(channel).Probe(ProbeRequest(), timeout=_PROBE_SECONDS)
        except grpc.RpcError as error:
            raise JobFailure(
                f"The orchestrator answers no probe ({error.code().name}): run `make images` again."
            ) from None
    return tuple(reply.at_start.interfaces)


def _listen(
    client: docker.DockerClient, image: str, network: str, decoys: Decoys, stack: contextlib.ExitStack
) -> Listener:
    """On the network that a job's container would be on, if it had one."""
    container = client.containers.create(
        image,
        entrypoint=["python", *python_arguments("", _PORT)],
        network=network,
        labels={confinement.FOLDER_LABEL: str(decoys.folder)},
        user=_NOBODY,
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        read_only=True,
        use_config_proxy=False,
        stdin_open=True,  # Like a service, it ends and is removed when we do.
        auto_remove=True,
    )
    stream: Any = container.attach_socket(params={"stdin": 1, "stdout": 1, "stream": 1})
    stack.callback(stream.close)
    container.start()
    container.reload()
    [attachment] = container.attrs["NetworkSettings"]["Networks"].values()
    output = (data for _, data in frames_iter(stream, tty=False))  # type: ignore[no-untyped-call]
    return Listener(attachment["IPAddress"], functools.partial(os.write, stream.fileno()), output)
