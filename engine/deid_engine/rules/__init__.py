"""Detector A: the patterns in `data/patterns_*.json`, their validators, and the pass that runs them."""

from deid_engine.rules.ruleset import RuleSet

__all__ = ["RuleSet"]
