"""One probe of an audit, in a service, in a child or in the place of its program."""

import os
from collections.abc import Callable, Collection, Iterator

from scrubgate.sandbox import attempts, facts, program
from scrubgate.sandbox.child import Task
from scrubgate.v1.audit_pb2 import ProbeRequest, ProbeResponse

IN_CHILD, AS_PROGRAM = "probe", "probe_as_program"


def answer(request: ProbeRequest) -> ProbeResponse:
    return ProbeResponse(process=facts.of_process(), errors=attempts.errors_of(request.attempts))


def _answer_in_child(requests: Iterator[ProbeRequest], send: Callable[[ProbeResponse], None]) -> None:
    send(answer(next(requests)))


def _answer_as_program(requests: Iterator[ProbeRequest], send: Callable[[ProbeResponse], None]) -> None:
    """From a process that is confined as a child's program is when it starts."""
    request, child = next(requests), os.getpid()
    reading, writing = os.pipe()
    if os.fork() == 0:
        try:
            program.confine(child)
            os.write(writing, answer(request).SerializeToString())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as reply:
        send(ProbeResponse.FromString(reply.read()))


def tasks_like(real: Collection[Task]) -> dict[str, Task]:
    """The probes, with all that the service's real tasks are allowed."""
    probes = {
        IN_CHILD: Task(
            _answer_in_child,
            ProbeRequest,
            read=[path for task in real for path in task.read],
            memory_bytes=max(task.memory_bytes for task in real),
            cores=max(task.cores for task in real),
        )
    }
    for task in real:
        if task.program:
            probes[AS_PROGRAM] = task._replace(run=_answer_as_program, request_type=ProbeRequest)
    return probes
