"""A job as steps that share nothing but a vault, so that any machine can run any of them."""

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
