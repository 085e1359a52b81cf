"""Fresh fake values that go through the real scrub and the real gates before any data moves."""

from scrubgate.orchestrator.canaries.media import run_media_canaries
from scrubgate.orchestrator.canaries.owner import run_owner_canary
from scrubgate.orchestrator.canaries.trial import run_canaries, run_format_canaries

__all__ = ["run_canaries", "run_format_canaries", "run_media_canaries", "run_owner_canary"]
