"""The signed report: its facts, closed schema, envelope and manifest."""

from deid_engine.report.payload import build

__all__ = ["build"]
