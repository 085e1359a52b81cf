"""What an audit can say about one check of one service."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    DENIED = "denied"  # A try failed, as it must.
    ON = "on"  # A protection is in force.
    ALLOWED = "allowed"  # The service needs this for its work.
    UNPINNED = "unpinned"  # The `process` launcher does not limit whom the orchestrator calls.
    CLUSTER = "cluster"  # A pod cannot ask for this, or cannot see it.
    GAP = "gap"
    NOT_RUN = "not_run"

    @property
    def is_gap(self) -> bool:
        return self in (Status.GAP, Status.NOT_RUN)


class Verdict(NamedTuple):
    status: Status
    detail: str = ""


class Check(NamedTuple):
    service: str
    name: str
    status: Status
    detail: str
