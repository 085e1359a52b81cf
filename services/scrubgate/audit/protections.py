"""Judges each protection on its own. Layers overlap, so a try would not notice that one is missing."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from scrubgate.audit.scene import CANARY_VARIABLE, SERVICES, Scene, Subject
from scrubgate.audit.verdicts import Status, Verdict
from scrubgate.sandbox.capabilities import READ_ANY_FILE
from scrubgate.v1.audit_pb2 import ProcessFacts, StartingFacts

OWN_TITLES = {
    "no_new_privs": "no_new_privs",
    "seccomp": "seccomp filter",
    "landlock": "Landlock",
    "rlimits": "resource limits",
    "capabilities": "no capabilities",
    "environment": "clean environment",
    "descriptors": "no inherited descriptor",
}
LAUNCHER_TITLES = {
    "container_no_new_privs": "no-new-privileges",
    "container_seccomp": "seccomp allowlist",
    "container_filter": "runtime's seccomp filter",
    "container_capabilities": "empty bounding set",
    "user": "own user, not root",
    "read_only_root": "read-only root",
    "noexec_tmpfs": "noexec tmpfs",
    "mounts": "only its own mounts",
    "pids_limit": "pids limit",
    "memory_limit": "memory limit",
    "cpu_limit": "CPU limit",
    "no_network": "no network interface",
    "pinned_egress": "pinned egress",
}

# Stated here again, and not imported: an audit that took the sandbox's figures would agree with any.
_SERVICE_LIMITS = {"core": 0, "nofile": 1024}
_CHILD_LIMITS = {**_SERVICE_LIMITS, "fsize": 8 << 30, "cpu": 900}
_CHILD_MEMORY = {"parser": 3 << 30, "recheck": 3 << 30, "media": 6 << 30}
_CHILD_DESCRIPTORS = 5  # Three on /dev/null, its requests and its replies.
_ORCHESTRATORS_CALLS = {"socket(unix)", "connect", "utimensat"}
_KERNEL_FOLDERS = ("/proc", "/sys", "/dev")
_COMMON_MOUNTS = (
    *("/", "/tmp", "/scratch"),
    *("/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/sbin/docker-init", "/usr/sbin/docker-init"),
)
_LEFT_TO_THE_CLUSTER = {
    "container_seccomp": "the allowlist must be on the node, and named in jobs.seccompProfile",
    "noexec_tmpfs": "an emptyDir cannot be noexec; see `exec`",
    "pids_limit": "the kubelet's podPidsLimit sets it, out of a container's sight",
    "no_network": "a pod's containers share the courier's network; see `tcp` and `udp`",
}


def of_process(subject: Subject, scene: Scene, facts: ProcessFacts) -> dict[str, Verdict]:
    is_orchestrator = subject.service == "orchestrator"
    needed_calls = _ORCHESTRATORS_CALLS | ({"socket(tcp)"} if scene.pin else set())
    open_calls = [call for call in facts.unfiltered_calls if not (is_orchestrator and call in needed_calls)]
    limits = {**_CHILD_LIMITS, "as": _CHILD_MEMORY[subject.service]} if subject.is_child else _SERVICE_LIMITS
    loose = [name for name, most in limits.items() if facts.limits.get(name, most + 1) > most]
    verdicts = {
        "no_new_privs": _on_if(facts.no_new_privs, "not set"),
        "seccomp": _on_unless("not filtered", open_calls),
        "landlock": _on_if(not facts.lists_outside, "it can list the folder around its scratch"),
        "rlimits": _on_unless("too high", loose),
        "capabilities": _on_if(not facts.capabilities, f"it may hold {facts.capabilities:#x}"),
        "environment": _on_if(CANARY_VARIABLE not in facts.variable_names, "it has the caller's variables"),
    }
    if is_orchestrator and not scene.in_containers and facts.capabilities == READ_ANY_FILE:
        verdicts["capabilities"] = Verdict(Status.ALLOWED, "CAP_DAC_READ_SEARCH, to read root's SOURCE")
    if subject.is_program and open_calls == ["execve"]:
        verdicts["seccomp"] = Verdict(
            Status.ALLOWED, "execve, which Landlock limits to itself and its loader"
        )
    # The probe in a program's place is never started as one, which is what closes a program's descriptors.
    if subject.is_child and not subject.is_program:
        count = facts.open_descriptors
        verdicts["descriptors"] = _on_if(count <= _CHILD_DESCRIPTORS, f"{count} are open")
    return verdicts


def of_container(service: str, scene: Scene, all_facts: Mapping[str, StartingFacts]) -> dict[str, Verdict]:
    facts = all_facts[service]
    same_user = [name for name, other in all_facts.items() if other.user_id == facts.user_id]
    mounts = {mount.path: mount for mount in facts.mounts if not _is_under(mount.path, _KERNEL_FOLDERS)}
    in_memory = [mount for mount in mounts.values() if mount.type == "tmpfs" and "rw" in mount.options]
    runnable = [mount.path for mount in in_memory if "noexec" not in mount.options]
    own = _own_mounts(service, scene)
    is_pinned = service == "orchestrator" and scene.pin
    interfaces = scene.interfaces_without_pins if is_pinned else facts.interfaces
    verdicts = {
        "container_no_new_privs": _on_if(facts.no_new_privs, "not set before the service set it"),
        "container_seccomp": _on_if(facts.has_allowlist, "a call that is not on the list went through"),
        "container_capabilities": _on_if(
            not facts.capability_bounding_set, f"it is {facts.capability_bounding_set:#x}"
        ),
        "user": _on_if(
            facts.user_id != 0 and same_user == [service], f"user {facts.user_id} runs {', '.join(same_user)}"
        ),
        "read_only_root": _on_if("ro" in mounts["/"].options, "it is writable"),
        # The orchestrator's home is a folder of the host's, whose TMPDIR may be a tmpfs too.
        "noexec_tmpfs": _on_unless(
            "not a noexec tmpfs",
            [path for path in runnable if not _is_under(path, [scene.homes])]
            + ([] if "/tmp" in (mount.path for mount in in_memory) else ["/tmp"]),
        ),
        "mounts": _on_unless(
            "it also has",
            [path for path in mounts if path not in _COMMON_MOUNTS and not _is_under(path, own)],
        ),
        **{
            f"{name}_limit": _on_if(name in facts.cgroup_limits, "none") for name in ("pids", "memory", "cpu")
        },
        "no_network": _on_unless("it has", interfaces),
    }
    if scene.in_a_pod:
        verdicts["container_filter"] = _on_if(facts.has_filter, "it started without one")
        for name, why in _LEFT_TO_THE_CLUSTER.items():
            if verdicts[name].status is Status.GAP:
                verdicts[name] = Verdict(Status.CLUSTER, why)
    return verdicts


def of_egress(scene: Scene, tried: Mapping[str, Verdict]) -> Verdict:
    """From the orchestrator's tries. The pin and the other listener differ only in their address."""
    if scene.in_a_pod:
        return Verdict(
            Status.CLUSTER, "only the courier has sockets; a NetworkPolicy pins them, untried here"
        )
    if not scene.pin:
        return Verdict(Status.UNPINNED, "nothing limits which Unix sockets it connects to")
    if tried["tcp"].status is Status.GAP:
        return Verdict(Status.GAP, "a host that is not pinned answered")
    if (tried["pin"].status, tried["tcp"].status) != (Status.ALLOWED, Status.DENIED):
        return Verdict(Status.NOT_RUN, "a listener could not be reached")
    return Verdict(Status.ON)


def _own_mounts(service: str, scene: Scene) -> list[Path]:
    if scene.in_a_pod and service in ("recheck", "media"):
        return [scene.homes / service, Path("/models")]
    match service:
        case "orchestrator":
            return [scene.homes / name for name in (*SERVICES, "clamd")]
        case "signer":
            return [scene.homes / service, *(copy.parent for copy in scene.key_copies)]
        case "recheck" | "media":
            return [scene.homes / service, Path("/models/speech")]
    return [scene.homes / service]


def _is_under(path: str, folders: Iterable[str | Path]) -> bool:
    return any(map(Path(path).is_relative_to, folders))


def _on_if(is_in_force: bool, otherwise: str) -> Verdict:
    return Verdict(Status.ON) if is_in_force else Verdict(Status.GAP, otherwise)


def _on_unless(words: str, faults: Iterable[str]) -> Verdict:
    listed = ", ".join(faults)
    return _on_if(not listed, f"{words}: {listed}")
