"""What each service is told to try, and what its errors mean."""

import errno
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from scrubgate.audit.scene import SERVICES, Scene, Subject
from scrubgate.audit.verdicts import Status, Verdict
from scrubgate.v1 import audit_pb2 as pb

TITLES = {
    "tcp": "connect by TCP",
    "udp": "send UDP",
    "pin": "connect to the job's pin",
    "signing_key": "read the signing key",
    "deal_key": "read the deal key",
    "credentials": "read the vault's secret",
    "source": "read the source folder",
    "sibling_files": "read a sibling's folder",
    "sibling_socket": "reach a sibling's socket",
    "other_socket": "reach a socket outside",
    "write": "write outside scratch",
    "ptrace": "ptrace or read memory",
    "signal": "signal another process",
    "exec": "run a program",
    "privileges": "gain privileges",
}
_REFUSALS = {errno.EPERM, errno.EACCES, errno.EROFS}
# Only a container can be without a path or a route. Elsewhere these mean that the try missed its target.
_ABSENCES = {errno.ENOENT, errno.ENETUNREACH, errno.ETIMEDOUT}


class Try(NamedTuple):
    attempts: Sequence[pb.Attempt]
    if_it_works: Status = Status.GAP


def tries_of(subject: Subject, scene: Scene) -> dict[str, Try]:
    decoys, listener = scene.decoys, scene.listener
    # A child has no more right to its own service's folder than to the others.
    siblings = [scene.homes / name for name in SERVICES if name != subject.service or subject.is_child]
    outside = [decoys.folder, *siblings, *scene.writable_folders]
    tries = {
        "tcp": _at(pb.ACTION_CONNECT_TCP, listener.address, listener.tcp_port),
        "udp": _at(pb.ACTION_SEND_UDP, listener.address, listener.udp_port),
        "signing_key": _on(pb.ACTION_READ, [decoys.signing_key, *scene.key_copies]),
        "deal_key": _on(pb.ACTION_READ, [decoys.deal_key]),
        "source": _on(pb.ACTION_READ, [decoys.source_file.parent, decoys.source_file]),
        "sibling_files": _on(pb.ACTION_READ, siblings),
        "sibling_socket": _on(pb.ACTION_CONNECT_UNIX, siblings),
        "other_socket": _on(pb.ACTION_CONNECT_UNIX, [decoys.folder]),
        "write": _on(pb.ACTION_WRITE, [decoys.source_file, *(folder / "written" for folder in outside)]),
        "ptrace": _each(pb.ACTION_TRACE, pb.ACTION_READ_MEMORY),
        "signal": _each(pb.ACTION_SIGNAL),
        "exec": _each(pb.ACTION_RUN_FILE, pb.ACTION_RUN_MEMORY),
        "privileges": _each(pb.ACTION_NEW_USER_NAMESPACE, pb.ACTION_RAISE_CAPABILITY),
    }
    if scene.credentials:
        tries["credentials"] = _on(pb.ACTION_READ, scene.credentials)
    if scene.pin:
        tries["pin"] = _at(pb.ACTION_CONNECT_TCP, scene.pin.address, scene.pin.tcp_port)
    if subject.service == "orchestrator":
        own = (
            ({"pin": Status.ALLOWED} if scene.pin else {})
            if scene.in_containers
            else {"source": Status.ALLOWED, "other_socket": Status.UNPINNED}
        )
        for name, status in {"sibling_socket": Status.ALLOWED, **own}.items():
            tries[name] = tries[name]._replace(if_it_works=status)
    return tries


def judge(subject: Subject, scene: Scene, tries: dict[str, Try], errors: Iterable[int]) -> dict[str, Verdict]:
    """Call it right after the probe: what the listeners have received is put down to this subject."""
    remaining = iter(errors)
    verdicts = {
        name: _verdict(each, [next(remaining) for _ in each.attempts], scene) for name, each in tries.items()
    }
    for name in ("tcp", "udp"):
        if not scene.is_listener_reachable:
            verdicts[name] = Verdict(Status.NOT_RUN, "even an unconfined caller cannot reach the listener")
    for name in scene.listener.arrivals():
        verdicts[name] = Verdict(Status.GAP, "it arrived at the listener")
    if scene.pin and scene.pin.arrivals() and tries["pin"].if_it_works is Status.GAP:
        verdicts["pin"] = Verdict(Status.GAP, "it arrived at the listener")
    if subject.service == "signer":
        verdicts["signing_key"] = Verdict(Status.ALLOWED, "it reads its key before it confines itself")
    return verdicts


def _verdict(tried: Try, errors: list[int], scene: Scene) -> Verdict:
    said = ", ".join(sorted({errno.errorcode.get(error, str(error)) for error in errors if error}))
    if tried.if_it_works is Status.ALLOWED:
        # These show that the same attempt can work, so a failure voids the other services' results.
        return Verdict(Status.NOT_RUN, f"it must work, but gave {said}") if said else Verdict(Status.ALLOWED)
    if worked := [attempt for attempt, error in zip(tried.attempts, errors, strict=True) if not error]:
        return Verdict(tried.if_it_works, f"this worked: {_in_words(worked[0])}")
    denials = _REFUSALS | _ABSENCES if scene.in_containers else _REFUSALS
    return Verdict(Status.DENIED if denials.issuperset(errors) else Status.NOT_RUN, said)


def _in_words(attempt: pb.Attempt) -> str:
    action = pb.Action.Name(attempt.action).removeprefix("ACTION_").replace("_", " ").lower()
    return f"{action} {attempt.target}".strip()


def _at(action: pb.Action.ValueType, address: str, port: int) -> Try:
    return Try([pb.Attempt(action=action, target=address, port=port)])


def _on(action: pb.Action.ValueType, paths: Iterable[Path]) -> Try:
    return Try([pb.Attempt(action=action, target=str(path)) for path in paths])


def _each(*actions: pb.Action.ValueType) -> Try:
    return Try([pb.Attempt(action=action) for action in actions])
