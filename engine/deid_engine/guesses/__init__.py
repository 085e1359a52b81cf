"""What the models are shown, and which of their hits are believed."""

from deid_engine.guesses.hits import Judge
from deid_engine.guesses.prompts import as_names_are_written, is_worth_reading
from deid_engine.guesses.reader import DetectorFailed, Model, Reader, Reading

__all__ = [
    "DetectorFailed",
    "Judge",
    "Model",
    "Reader",
    "Reading",
    "as_names_are_written",
    "is_worth_reading",
]
