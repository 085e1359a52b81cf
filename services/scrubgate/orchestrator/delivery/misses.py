"""A release knows only its own sample. The deal may since have found a miss that is in this copy too."""

import re
from collections.abc import Iterable
from itertools import islice

from deid_engine.kinds import Kind
from deid_engine.lexicon import fused
from deid_engine.report.schema import Report
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import residual_hits
from scrubgate.orchestrator.items import GateHit
from scrubgate.v1.common_pb2 import ROLE_PATH
from scrubgate.v1.orchestrator_pb2 import DeliveryOrder
from scrubgate.wire import Hint, Segment, pack

_NAMES_AT_ONCE = 1000
# The detector reads through these, and the orchestrator decodes nothing.
_ESCAPE = re.compile(r"[%=][\dA-Fa-f]{2}|&#?\w+;|\\.|=\r?\n|[^\0-\x7f]")


def forbid(context: Context, order: DeliveryOrder, release: Report) -> None:
    """Before the detector is configured, so that it seeks them as the next scrub will."""
    forbidden = release["gate"]["forbidden"]
    values = tuple(value for value, severity in order.marked_misses.items() if severity in forbidden)
    context.claim = context.claim.model_copy(update={"marked_misses": values})


def refuse_a_miss(context: Context, hit: GateHit) -> None:
    """The rules have hits too, such as shifted dates."""
    if hit.kind == Kind.ID and context.claim.marked_misses:
        shown = hit.reading.text[hit.start : hit.end]
        if _ESCAPE.search(shown) or fused(shown) in map(fused, context.claim.marked_misses):
            raise JobFailure(
                "This copy shows a value that a review of the deal has marked as a miss: "
                "scrub the source again, and review the new copy."
            )


def check_paths(context: Context, paths: Iterable[str]) -> None:
    names = iter({name for path in paths for name in path.split("/")} if context.claim.marked_misses else ())
    while some := [Segment(name, Hint(ROLE_PATH)) for name in islice(names, _NAMES_AT_ONCE)]:
        for hit in residual_hits(context, pack(some), some):
            refuse_a_miss(context, hit)
