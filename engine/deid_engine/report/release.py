"""What follows from a signed report and its release."""

import math

from deid_engine.report.schema import Report

PART2, CONSUMER_HEALTH = "part2", "consumer_health"
CONSENTS = {PART2: "substance-use treatment records (42 CFR Part 2)", CONSUMER_HEALTH: "consumer health data"}


def consents_needed(report: Report) -> list[str]:
    """Health data that is de-identified under a HIPAA profile is outside the consumer health laws."""
    privacy = report["privacy"]
    phi = privacy.get("phi", {})
    has_health = phi.get("over") or any(shipped.get("health") for shipped in privacy["sensitive"].values())
    applies = {
        PART2: phi.get("part2Over"),
        CONSUMER_HEALTH: has_health and not report["profile"]["id"].startswith("hipaa"),
    }
    return [consent for consent, is_needed in applies.items() if is_needed]


def percent(bound: float) -> str:
    return f"{round(bound * 100, 4):g}%"


def rounded(bound: float) -> float:
    """Upwards, so that it is still a bound."""
    return math.ceil(round(bound * 1e8, 3)) / 1e8


def stated(bound: Report) -> str:
    """A release's `missBound` in words."""
    misses, windows = sum(bound["misses"].values()), bound["n"]
    found = f"{misses or 'no'} miss{'es' * (misses > 1)} in {windows:,} window{'s' * (windows != 1)}"
    if bound["census"]:
        return f"{found}, which is all of the text"
    return f"{found}, so at most {percent(bound['upper'])} of the text's windows have one (95% confidence)"
