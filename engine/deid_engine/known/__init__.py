"""A value found anywhere in a job is removed everywhere in it."""

from deid_engine.known.collector import Collector
from deid_engine.known.lessons import Lessons
from deid_engine.known.matcher import KnownValues

__all__ = ["Collector", "KnownValues", "Lessons"]
