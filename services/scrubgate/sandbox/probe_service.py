"""Answers an audit's probes. Only a service that was started for an audit offers this."""

from collections.abc import Callable

import grpc

from scrubgate.sandbox import facts, probe
from scrubgate.sandbox.nursery import Nursery
from scrubgate.v1.audit_pb2 import ProbeRequest, ProbeResponse
from scrubgate.v1.audit_pb2_grpc import AuditServiceServicer, AuditServiceStub

_PROBE_SECONDS = 60


class Prober(AuditServiceServicer):
    def __init__(self, nursery: Nursery | None, connect_to_sibling: Callable[[str], grpc.Channel]) -> None:
        self._nursery = nursery
        self._connect_to_sibling = connect_to_sibling

    def Probe(self, request: ProbeRequest, context: grpc.ServicerContext) -> ProbeResponse:
        if sibling := request.relay_to:
            if not sibling.isalpha():
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "not a service's name")
            request.ClearField("relay_to")
            with self._connect_to_sibling(sibling) as channel:
                try:
                    return AuditServiceStub(channel).Probe(request, timeout=_PROBE_SECONDS)
                except grpc.RpcError as error:
                    context.abort(error.code(), "the sibling did not answer")
        if not request.in_child:
            response = probe.answer(request)
            response.at_start.CopyFrom(facts.at_start())
            return response
        task = probe.AS_PROGRAM if request.as_program else probe.IN_CHILD
        if self._nursery is None or task not in self._nursery.task_names:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "this service has no such child")
        [reply] = self._nursery.run(task, [request], _PROBE_SECONDS)
        return ProbeResponse.FromString(reply)
