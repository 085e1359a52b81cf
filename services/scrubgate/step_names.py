"""The steps of a job, as its driver, its launcher and its orchestrator all know them."""

from enum import StrEnum

MOST_SHARDS = 10_000
BADLY_CUT = "badly_cut"  # In the freeze's result.


class Step(StrEnum):
    """A job runs whole, or in the four other steps, in this order."""

    WHOLE = "whole"
    SURVEY = "survey"
    FREEZE = "freeze"
    REWRITE = "rewrite"
    REPORT = "report"
