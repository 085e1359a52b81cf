"""The four steps of a sharded job. Each may run twice, and then replaces what it handed over."""

from collections.abc import Callable

from deid_engine.identity.map import IdentityMap
from scrubgate.orchestrator.shards.freeze import freeze
from scrubgate.orchestrator.shards.handover import Handover, NewScrub
from scrubgate.orchestrator.shards.report import report
from scrubgate.orchestrator.shards.rewrite import rewrite
from scrubgate.orchestrator.shards.survey import survey
from scrubgate.orchestrator.shelf import Shelf
from scrubgate.step_names import Step
from scrubgate.v1.orchestrator_pb2 import Share

_STEPS: dict[str, Callable[[Handover, IdentityMap, NewScrub], dict[str, object] | None]] = {
    Step.SURVEY: survey,
    Step.FREEZE: freeze,
    Step.REWRITE: rewrite,
    Step.REPORT: report,
}


def run_step(share: Share, shelf: Shelf, identity: IdentityMap, new_scrub: NewScrub) -> dict[str, object]:
    return _STEPS[share.step](Handover(share, shelf), identity, new_scrub) or {}
