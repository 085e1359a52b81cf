"""One probe of an audit, in a service or in a child."""

from collections.abc import Callable, Iterator

from scrubgate.sandbox import attempts, facts
from scrubgate.sandbox.child import Task
from scrubgate.v1.audit_pb2 import ProbeRequest, ProbeResponse


def answer(request: ProbeRequest) -> ProbeResponse:
    return ProbeResponse(process=facts.of_process(), errors=attempts.errors_of(request.attempts))


def _answer_in_child(requests: Iterator[ProbeRequest], send: Callable[[ProbeResponse], None]) -> None:
    send(answer(next(requests)))


TASK_NAME = "probe"
TASK = Task(_answer_in_child, ProbeRequest)
