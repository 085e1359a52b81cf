"""Everything that a job's container is given and denied, as arguments of the SDK's `containers.create`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from docker.models.images import Image
from docker.types import Mount

from scrubgate import model_store
from scrubgate.launcher.docker.settings import DockerSettings
from scrubgate.launcher.plan import Plan

USERS = {
    "orchestrator": 10001,
    "parser": 10002,
    "detector": 10003,
    "recheck": 10004,
    "media": 10005,
    "signer": 10006,
    "fetcher": 10010,
    "egress": 0,  # Docker gives a capability to no other user.
}
JOB_LABEL = "scrubgate.job"
SERVICE_LABEL = "scrubgate.service"
FOLDER_LABEL = "scrubgate.folder"
HOMES = "/run/scrubgate"
OPERATORS_KEY = "/run/operator/signing.key"
SIGNERS_KEY = "/run/secrets/signing.key"
MODELS = "/models"
HEARING = ("recheck", "media")  # These get the speech model, where the host has it.

_OPEN_FILES = ("parser", "recheck", "media")
_SMALL = ("signer", "egress")
_SMALL_MEMORY_BYTES = 512 << 20
_NO_PROGRAMS = "noexec,nosuid,nodev"
# The service starts once the launcher writes a line, and never if the launcher dies first.
_GATE = ["sh", "-c", 'read -r _ && exec "$@"', "gate"]


@dataclass(frozen=True)
class Job:
    id: str
    plan: Plan
    folder: Path  # On the host.
    images: Mapping[str, Image]
    # Filled as they are created, since each container is made from those before it.
    socket_folders: dict[str, str] = field(default_factory=dict)  # The workers' volumes, on the host.
    container_ids: dict[str, str] = field(default_factory=dict)

    @property
    def labels(self) -> dict[str, str]:
        return {JOB_LABEL: self.id, FOLDER_LABEL: str(self.folder)}


def options_for(service: str, job: Job, settings: DockerSettings) -> dict[str, Any]:
    options = _locked(service, settings) | {
        "image": job.images[service].id,  # A tag could move after the report has named the digest.
        "labels": job.labels | {SERVICE_LABEL: service},
        "hostname": service,
    }
    if service == "egress":
        return options | {
            "cap_add": ["NET_ADMIN"],
            "hostname": None,
            "network_mode": f"container:{job.container_ids[job.plan.front]}",
            "command": sorted({f"{pin.address}:{pin.port}" for pin in job.plan.pins}),
        }
    options["environment"] = _environment(job, settings)
    options["entrypoint"] = [*_GATE, *job.images[service].attrs["Config"]["Entrypoint"]]
    if service == job.plan.front:
        _equip_front(options, job, settings)
    else:
        _equip_worker(options, service, job, settings)
    return options


def _locked(service: str, settings: DockerSettings) -> dict[str, Any]:
    memory = _SMALL_MEMORY_BYTES if service in _SMALL else settings.memory_gib << 30
    return {
        "user": f"{USERS[service]}:{USERS[service]}",  # No two services own each other's files.
        "cap_drop": ["ALL"],  # Even root would have no privilege.
        "security_opt": [
            "no-new-privileges",  # A setuid program gives nothing.
            f"seccomp={(files(__package__) / 'seccomp.json').read_text()}",  # Less kernel to attack.
        ],
        "read_only": True,  # A service that is taken over cannot change its code.
        "tmpfs": {"/tmp": f"size=16m,{_NO_PROGRAMS}"},  # Nor run what it writes.
        "mounts": [],
        "network_mode": "none",  # An `internal` network would still reach the host.
        "ipc_mode": "none",  # No /dev/shm.
        "pids_limit": settings.pids,  # A fork bomb stops here.
        "mem_limit": memory,  # A file that swells costs one job, and not the machine.
        "memswap_limit": memory,  # The same figure means no swap, so no text or key is paged out.
        "nano_cpus": _cpus(settings) * 10**9,
        "log_config": {"type": "none"},  # A traceback could quote a file, and logs outlive the job.
        "use_config_proxy": False,  # The operator's proxy settings may hold a password.
        "init": True,  # Process 1 would ignore signals, and leave orphans unreaped.
        "stdin_open": True,  # The lifeline: the service exits when the launcher's end closes,
        "auto_remove": True,  # and the daemon then removes the container with its volumes.
    }


def _cpus(settings: DockerSettings) -> int:
    cores = os.cpu_count() or 1
    return min(settings.cpus or cores, cores)


def _environment(job: Job, settings: DockerSettings) -> dict[str, str]:
    environment = {"SCRUBGATE_LIFELINE": "stdin", "SCRUBGATE_SCRATCH": "/scratch"}
    if settings.cpus:  # torch would start a thread for each of the machine's cores.
        environment["OMP_NUM_THREADS"] = str(_cpus(settings))
    if job.plan.audit:
        environment["SCRUBGATE_AUDIT"] = "1"
    return environment


def _equip_front(options: dict[str, Any], job: Job, settings: DockerSettings) -> None:
    options["mounts"] += [
        Mount(f"{HOMES}/{job.plan.front}", str(job.folder / job.plan.front), "bind"),
        _volume("/scratch", job),
        # By path: the daemon would keep a volume that a second container mounts by name.
        *(_read_only(f"{HOMES}/{name}", folder) for name, folder in job.socket_folders.items()),
    ]
    if settings.clamd and not job.plan.fetches:
        options["mounts"].append(_read_only(f"{HOMES}/clamd", settings.clamd))
    if pins := job.plan.pins:
        options["network_mode"] = settings.network
        options["extra_hosts"] = sorted({f"{pin.host}:{pin.address}" for pin in pins})
        options["environment"]["SCRUBGATE_PINNED_PORTS"] = ",".join(sorted({str(pin.port) for pin in pins}))


def _equip_worker(options: dict[str, Any], service: str, job: Job, settings: DockerSettings) -> None:
    # Not the orchestrator's: gVisor has a network stack of its own, which would pass the lock by.
    options["runtime"] = settings.runtime
    options["mounts"].append(_volume(f"{HOMES}/{service}", job))
    owned = f"uid={USERS[service]},gid={USERS[service]},{_NO_PROGRAMS}"
    if service in _OPEN_FILES and not settings.spool_in_memory:
        options["mounts"].append(_volume("/scratch", job))
    else:
        options["tmpfs"]["/scratch"] = f"size={options['mem_limit']},mode=700,{owned}"
    if service == "detector":
        options["mounts"] += _model_mounts(job.plan.models, settings)
        options["command"] = [MODELS, *job.plan.models]
    if service in HEARING:
        options["mounts"] += _model_mounts([model_store.SPEECH], settings)
        options["command"] = [MODELS]
    if service == "signer" and settings.signing_key:
        options["mounts"].append(_read_only(OPERATORS_KEY, settings.signing_key))
        options["tmpfs"][str(Path(SIGNERS_KEY).parent)] = f"size=1m,mode=770,{owned}"
        options["command"] = [SIGNERS_KEY]


def without_models(options: dict[str, Any]) -> dict[str, Any]:
    mounts = [mount for mount in options["mounts"] if not Path(mount["Target"]).is_relative_to(MODELS)]
    return options | {"mounts": mounts}


def _model_mounts(aliases: Iterable[str], settings: DockerSettings) -> list[Mount]:
    """File by file: each may be a link into a cache, and the folder's own mode need not admit us."""
    return [
        _read_only(f"{MODELS}/{name}", settings.models / name) for name in model_store.file_names(aliases)
    ]


def _volume(target: str, job: Job) -> Mount:
    """Nameless, so that it goes with its container. It takes its owner from the image."""
    return Mount(target, "", labels=job.labels)


def _read_only(target: str, source: Path | str) -> Mount:
    return Mount(target, str(source), "bind", read_only=True)
