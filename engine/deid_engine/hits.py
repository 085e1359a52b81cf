from enum import StrEnum
from typing import NamedTuple

from deid_engine.kinds import Kind


class Detector(StrEnum):
    """Who found a value. Reports use these aliases and never a vendor's name."""

    RULES = "detector_a"
    LIBRARIES = "detector_b"
    SPAN_MODEL = "detector_c"
    NAME_MODEL = "ner-a"
    SMALL_MODEL = "ner-b"
    STRUCTURE = "structure"  # A column, a header or the policy says what the value is.
    KNOWN = "known"  # Found elsewhere in the job.
    OWNER = "owner"  # One of the owner's terms.


class Hit(NamedTuple):
    """One detector's claim on `text[start:end]`, in code points."""

    start: int
    end: int
    kind: Kind
    value: str  # What the stand-in is keyed on: decoded, so not always the slice.
    detector: Detector = Detector.RULES
    score: float = 1.0
    rule: str = ""

    def __repr__(self) -> str:
        return f"Hit({self.start}, {self.end}, {self.kind}, {self.detector}:{self.rule}, {self.score})"
