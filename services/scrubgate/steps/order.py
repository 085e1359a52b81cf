"""A job's work area in the vault: all that its steps need, and all that they leave."""

import json
from typing import Any, NamedTuple

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.step_names import Step
from scrubgate.steps.sharing import Portion
from scrubgate.storage import Entry, EntryType, Place, place_at, vault
from scrubgate.v1.orchestrator_pb2 import RunRequest

JOBS = "jobs"


class Order(NamedTuple):
    shards: int
    maps: int
    findings: str
    source: str | None  # None: it was copied into the work area.
    pull: str  # If the source is a vault.
    out: str | None  # None: the clean files wait in the work area.


class WorkArea:
    """Sealed under a key that is drawn for the job and dies with it."""

    def __init__(self, vault: Place, job_id: str, key: bytes) -> None:
        self.root = vault / JOBS / job_id
        self.handover = self.root / "handover"  # The orchestrator seals these itself.
        self.findings = self.root / "findings"
        self._sealed = (self.root / "sealed").sealed(key)
        self.source = self._sealed / "source"

    def write_order(self, order: Order, request: RunRequest) -> None:
        self._sealed.put_many({"order": json.dumps(order).encode(), "request": request.SerializeToString()})

    def order(self) -> tuple[Order, RunRequest]:
        return Order(*json.loads(self._read("order"))), RunRequest.FromString(self._read("request"))

    def opened_source(self, location: str | None, data_key: bytes) -> Place:
        return self.source if location is None else vault.opened(place_at(location), data_key)

    def write_portions(self, shard: int, portions: list[Portion]) -> None:
        self._sealed.write(f"portions-{shard}", [json.dumps(portions).encode()])

    def portions(self, shard: int) -> list[Portion]:
        return [
            Portion(Entry(path, size, modified, EntryType(kind), version), *cut)
            for (path, size, modified, kind, version), *cut in json.loads(self._read(f"portions-{shard}"))
        ]

    def write_map(self, number: int, parts: list[bytes]) -> None:
        self._sealed.write(f"map-{number}", parts)

    def map_parts(self, number: int) -> list[bytes]:
        return list(self._sealed.read(f"map-{number}"))

    def output(self, step: Step, shard: int) -> Place:
        return self._sealed / f"out-{step}-{shard}"

    def write_result(self, result: dict[str, object]) -> None:
        self._sealed.write("result", [json.dumps(result).encode()])

    def result(self) -> dict[str, Any]:
        return dict(json.loads(self._read("result")))

    def write_failure(self, step: Step, failure: JobFailure) -> None:
        told = [isinstance(failure, TransientFailure), failure.message]
        self._sealed.write(f"failure-{step}", [json.dumps(told).encode()])

    def failure(self, step: Step) -> JobFailure | None:
        if (told := self._sealed.get(f"failure-{step}")) is None:
            return None
        may_pass, message = json.loads(told)
        return TransientFailure(message) if may_pass else JobFailure(message)

    def _read(self, name: str) -> bytes:
        if (content := self._sealed.get(name)) is None:
            raise JobFailure(
                "The job's work order is not in the vault: every step must be given the same one."
            )
        return content
