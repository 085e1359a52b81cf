"""One audit, from the start of the services to the list of checks."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple

import grpc

from scrubgate import rpc
from scrubgate.audit import protections, tries
from scrubgate.audit.scene import SUBJECTS, Decoys, Scene, Subject, decoys
from scrubgate.audit.verdicts import Check, Status, Verdict
from scrubgate.v1.audit_pb2 import ProbeRequest, StartingFacts
from scrubgate.v1.audit_pb2_grpc import AuditServiceStub

_PROBE_SECONDS = 90


class Audit(NamedTuple):
    checks: list[Check]
    image_digests: Mapping[str, str]

    @property
    def gaps(self) -> list[Check]:
        return [check for check in self.checks if check.status.is_gap]


def run_audit(staged: Callable[[Decoys], AbstractContextManager[Scene]]) -> Audit:
    verdicts: dict[str, dict[str, Verdict]] = {}
    starts: dict[str, StartingFacts] = {}
    with decoys() as made, staged(made) as scene, rpc.connect(scene.services.orchestrator) as channel:
        # One at a time, so that what reaches a listener has one possible sender.
        for subject in SUBJECTS:
            verdicts[subject.name] = _probe(AuditServiceStub(channel), subject, scene, starts)
    if scene.in_containers:
        for service in starts:
            verdicts[service] |= protections.of_container(service, scene, starts)
    checks = [Check(subject, name, *each) for subject in verdicts for name, each in verdicts[subject].items()]
    return Audit(checks, scene.services.image_digests)


def _probe(
    orchestrator: AuditServiceStub, subject: Subject, scene: Scene, starts: dict[str, StartingFacts]
) -> dict[str, Verdict]:
    is_orchestrator = subject.service == "orchestrator"
    planned = tries.tries_of(subject, scene)
    request = ProbeRequest(
        relay_to="" if is_orchestrator else subject.service,
        in_child=subject.is_child,
        as_program=subject.is_program,
        attempts=[attempt for each in planned.values() for attempt in each.attempts],
    )
    try:
        reply = orchestrator.Probe(request, timeout=_PROBE_SECONDS)
    except grpc.RpcError as error:
        return dict.fromkeys(planned, Verdict(Status.NOT_RUN, f"no answer ({error.code().name})"))
    if not subject.is_child:
        starts[subject.service] = reply.at_start
    verdicts = tries.judge(subject, scene, planned, reply.errors)
    verdicts |= protections.of_process(subject, scene, reply.process)
    if is_orchestrator:
        verdicts["pinned_egress"] = protections.of_egress(scene, verdicts)
    return verdicts
